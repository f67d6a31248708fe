// Package squeeze compresses what Writ stores.
package squeeze

import (
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/writ-ledger/writ/internal/limit"
)

// Sealed lines repeat their neighbours, so a short window loses nothing.
const windowBytes = 64 * limit.KiB

// The options are sound, so neither constructor fails.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(windowBytes), zstd.WithLowerEncoderMem(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(limit.BatchMaxBytes), zstd.WithDecoderConcurrency(0))
		return d
	})
)

// Pack takes at most limit.BatchMaxBytes, and returns a Zstandard frame with its checksum.
func Pack(data []byte) []byte { return encoder().EncodeAll(data, make([]byte, 0, len(data)/2)) }

// Unpack returns bytes of their own.
func Unpack(frame []byte) ([]byte, error) { return decoder().DecodeAll(frame, nil) }
