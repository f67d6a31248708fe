package squeeze

import (
	"bytes"
	"errors"

	"github.com/klauspost/compress/s2"

	"github.com/writ-ledger/writ/internal/limit"
)

// quickMark comes before a Snappy block.
const quickMark = "SNAP"

// PackQuickly is for what an answer waits for. It takes a fraction of Pack's time, and has no checksum.
func PackQuickly(data []byte) []byte {
	packed := append(make([]byte, 0, len(quickMark)+s2.MaxEncodedLen(len(data))), quickMark...)
	return packed[:len(quickMark)+len(s2.EncodeSnappy(packed[len(quickMark):cap(packed)], data))]
}

// UnpackQuickly returns bytes of their own: those that were packed or, if stored has no mark, a copy of it.
func UnpackQuickly(stored []byte) ([]byte, error) {
	block, packed := bytes.CutPrefix(stored, []byte(quickMark))
	if !packed {
		return bytes.Clone(stored), nil
	}
	if size, err := s2.DecodedLen(block); err != nil || size > limit.BatchMaxBytes {
		return nil, errors.New("the packed bytes give no length within the limit")
	}
	return s2.Decode(nil, block)
}
