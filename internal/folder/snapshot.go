package folder

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/limit"
)

// A snapshot's file is a header, and then pages and documents in the order in which they were put. Only
// the header is ever overwritten, so a process that has the file open keeps its pages whatever others
// add, and whoever replaces the file. No write waits for the disk: what is torn fails its hash or its
// signature.
type snapshots struct {
	Workspace
	file atomic.Pointer[os.File] // that the last Open or Put used
	torn bool                    // the last Put failed
}

type header struct {
	At, Length int64 // of the latest document
	Whole      int64 // the file's size when it was written whole
}

const (
	headerBytes = 24

	// The file is written anew once it has grown by this much more than twice its whole size.
	wasteMinBytes = 4 * limit.MiB
)

func (h header) encode() []byte {
	data, _ := binary.Append(nil, binary.BigEndian, h) // its size is fixed
	return data
}

// Snapshots implements gate.Shelf.
func (w Workspace) Snapshots() keyed.Store { return &snapshots{Workspace: w} }

func (s *snapshots) path() string { return filepath.Join(string(s.Workspace), "cache", "snapshot") }

func (s *snapshots) use(file *os.File) {
	if old := s.file.Swap(file); old != nil {
		_ = old.Close() // it was only read
	}
}

func (s *snapshots) Open() []byte {
	file, err := open(s.path())
	if s.use(file); err != nil {
		return nil
	}
	h, size, err := readHeader(file)
	if err != nil || h.At < 0 || h.Length < 0 || h.Length > size-h.At {
		s.Close()
		return nil
	}
	document := make([]byte, h.Length)
	if _, err := file.ReadAt(document, h.At); err != nil {
		s.Close()
		return nil
	}
	return document
}

// readHeader takes the size last, so that it covers what the header leads to.
func readHeader(file *os.File) (h header, size int64, err error) {
	data := make([]byte, headerBytes)
	if _, err := file.ReadAt(data, 0); err != nil {
		return h, 0, err
	}
	_, _ = binary.Decode(data, binary.BigEndian, &h) // it has the right size
	info, err := file.Stat()
	if err != nil {
		return h, 0, err
	}
	return h, info.Size(), nil
}

func (s *snapshots) ReadAt(page []byte, at int64) (int, error) { return s.file.Load().ReadAt(page, at) }

// current reports whether the file in use is still the one at the path, and whether any is.
func (s *snapshots) current() (same, exists bool) {
	there, err := os.Stat(s.path())
	if err != nil {
		return false, false
	}
	ours, err := s.file.Load().Stat()
	return err == nil && os.SameFile(ours, there), true
}

func (s *snapshots) Put(yield bool, save func(*keyed.Writer) ([]byte, error)) error {
	path, err := s.cache("snapshot")
	if err != nil {
		return err
	}
	// The lock is its own: save waits for the gate, which may be waiting to put the index.
	return holding(path+".lock", func() (err error) {
		same, exists := s.current()
		if yield && exists && !same && s.file.Load() != nil {
			return nil
		}
		if h, size, failure := readHeader(s.file.Load()); same && !s.torn && failure == nil && size < 3*h.Whole+wasteMinBytes {
			err = s.add(h, size, save)
		} else {
			err = s.rewrite(save)
		}
		s.torn = err != nil
		return err
	})
}

func (s *snapshots) add(h header, size int64, save func(*keyed.Writer) ([]byte, error)) error {
	file, err := os.OpenFile(s.path(), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	w := &keyed.Writer{At: size}
	document, err := save(w)
	if err == nil {
		if _, err = file.WriteAt(append(w.Pages, document...), size); err != nil {
			_ = file.Truncate(size) // on a full disk, the ledger needs the space
		}
	}
	if err == nil {
		_, err = file.WriteAt(header{size + int64(len(w.Pages)), int64(len(document)), h.Whole}.encode(), 0)
	}
	return errors.Join(err, file.Close())
}

func (s *snapshots) rewrite(save func(*keyed.Writer) ([]byte, error)) error {
	w := &keyed.Writer{Whole: true, Pages: make([]byte, headerBytes)}
	document, err := save(w)
	if err != nil {
		return err
	}
	s.Close() // a whole save has read every page
	data := slices.Concat(w.Pages, document)
	copy(data, header{int64(len(w.Pages)), int64(len(document)), int64(len(data))}.encode())
	if err := replace(s.path(), data, false); err != nil {
		return err
	}
	file, err := open(s.path())
	s.use(file)
	return err
}

// Drop takes no lock, since a Put may be what found the damage. At worst a good snapshot is lost.
func (s *snapshots) Drop() {
	if same, _ := s.current(); same {
		defer func() { _ = os.Remove(s.path()) }() // if it stays, the next reader passes it over too
	}
	s.Close()
}

func (s *snapshots) Close() { s.use(nil) }
