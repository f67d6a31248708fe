package events

import (
	"bytes"
	"encoding/binary"
	"errors"
)

// A Batch is a run of events that is appended whole or not at all.
//
// Its bytes are "WRIT", then Version, First, Writer, Signature, the number of entries, and each
// entry's Line, Salt and Payload. Numbers are unsigned varints, and each string of bytes follows
// its length. Every version keeps this frame, so that a reader can tell a signed batch from a
// later build, which must stop it, from junk.
type Batch struct {
	Version   int
	First     int64  // the sequence number of its first event
	Writer    string // the address at which its writer takes calls, if any
	Signature []byte
	Entries   []Entry
}

const batchMagic = "WRIT"

// End returns the size of the log once b is in it.
func (b *Batch) End() int64 { return b.First + int64(len(b.Entries)) }

// Size returns a close upper bound on the bytes that e takes in a batch.
func (e *Entry) Size() int {
	return len(e.Line) + len(e.Salt) + len(e.Payload) + 3*binary.MaxVarintLen32
}

// Encode returns the bytes of b.
func (b *Batch) Encode() []byte {
	size := len(batchMagic) + 5*binary.MaxVarintLen64 + len(b.Writer) + len(b.Signature)
	for i := range b.Entries {
		size += b.Entries[i].Size()
	}
	data := append(make([]byte, 0, size), batchMagic...)
	data = binary.AppendUvarint(binary.AppendUvarint(data, uint64(b.Version)), uint64(b.First))
	data = appendField(appendField(data, []byte(b.Writer)), b.Signature)
	data = binary.AppendUvarint(data, uint64(len(b.Entries)))
	for _, e := range b.Entries {
		data = appendField(appendField(appendField(data, e.Line), e.Salt), e.Payload)
	}
	return data
}

func appendField(dst, field []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(field))), field...)
}

// DecodeBatch reads the frame of a batch. The result points into data. Whether the batch counts
// is for the vault to say.
func DecodeBatch(data []byte) (Batch, error) {
	rest, ok := bytes.CutPrefix(data, []byte(batchMagic))
	f := frame{rest, ok}
	b := Batch{Version: int(f.number()), First: f.number(), Writer: string(f.field()), Signature: f.field()}
	const entryMinBytes = 100
	if count := f.number(); f.ok && count > 0 && count <= int64(len(f.rest)/3) {
		b.Entries = make([]Entry, 0, min(int(count), len(f.rest)/entryMinBytes))
		for ; count > 0 && f.ok; count-- {
			b.Entries = append(b.Entries, Entry{f.field(), f.field(), f.field()})
		}
	}
	if !f.ok || len(f.rest) > 0 || len(b.Entries) == 0 {
		return Batch{}, errors.New("the bytes are not a batch")
	}
	return b, nil
}

type frame struct {
	rest []byte
	ok   bool
}

func (f *frame) number() int64 {
	n, width := binary.Uvarint(f.rest)
	if width <= 0 || n >= 1<<62 {
		f.ok = false
		return 0
	}
	f.rest = f.rest[width:]
	return int64(n)
}

func (f *frame) field() []byte {
	n := f.number()
	if f.ok = f.ok && n <= int64(len(f.rest)); !f.ok || n == 0 {
		return nil
	}
	field := f.rest[:n:n]
	f.rest = f.rest[n:]
	return field
}
