package keyed

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
)

// A reference is a page's offset, its length and its SHA-256.
const refBytes = 8 + 4 + sha256.Size

// A Writer gathers the pages of one save.
type Writer struct {
	At    int64 // where they will stand
	Whole bool  // no earlier page will be there
	Pages []byte
}

// Put adds a page, and returns the reference to it.
func (w *Writer) Put(page []byte) (ref []byte) {
	hash := sha256.Sum256(page)
	ref = binary.BigEndian.AppendUint64(make([]byte, 0, refBytes), uint64(w.At)+uint64(len(w.Pages)))
	w.Pages = append(w.Pages, page...)
	return append(binary.BigEndian.AppendUint32(ref, uint32(len(page))), hash[:]...)
}

// A Reader fetches pages from storage that it does not trust.
type Reader struct {
	From io.ReaderAt
	Err  error // why the first page that could not be had was not
}

// Get returns nil, and sets Err, unless the page is there as it was saved.
func (r *Reader) Get(ref []byte) []byte {
	at, page := int64(binary.BigEndian.Uint64(ref)), make([]byte, binary.BigEndian.Uint32(ref[8:]))
	_, err := r.From.ReadAt(page, at)
	if err == nil && sha256.Sum256(page) != [sha256.Size]byte(ref[12:]) {
		err = errors.New("it is not as it was saved")
	}
	if err != nil {
		r.Err = cmp.Or(r.Err, fmt.Errorf("its page at byte %d: %w", at, err))
		return nil
	}
	return page
}

// A Store keeps pages, and one document that leads to them. Other processes may share it. Nothing in it
// need survive a crash.
type Store interface {
	// Open returns the document, or nil. From then on ReadAt finds its pages, whatever others put.
	Open() []byte
	io.ReaderAt

	// Put has save fill a writer, and keeps those pages with the document that it returns. It asks for
	// all pages when it no longer has those of the last Open or Put, or when too many of them are waste.
	// If others have put a whole one meanwhile, and yield is set, it does nothing.
	Put(yield bool, save func(*Writer) (document []byte, err error)) error

	// Drop throws away what was opened.
	Drop()
	Close()
}
