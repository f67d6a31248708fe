package simulation

import (
	"bytes"

	"github.com/writ-ledger/writ/internal/keyed"
)

// A folder is what outlasts a process. Machines may share one.
type folder struct {
	keys       []string
	checkpoint []byte
	snapshot   *snapshotFile
	locked     *process // which is putting a snapshot
}

// A snapshotFile stays with those who have it open when it is replaced.
type snapshotFile struct {
	pages, document []byte
	author          *machine
}

// A shelf is one process's gate.Shelf, and its keyed.Store.
type shelf struct {
	*folder
	p    *process
	open *snapshotFile
	torn bool // the last Put failed
}

func (s *shelf) Snapshots() keyed.Store { return s }
func (*shelf) CheckpointName() string   { return "the checkpoint" }

// trouble draws the fate of one access. The rarer the access, the more weight a crash there has.
func (s *shelf) trouble(where string, weight int) error {
	switch w := s.p.w; {
	case w.chance(weight * w.weather.crashes):
		w.crash(s.p, where)
		return errDead
	case w.chance(w.weather.shelves / 2):
		w.note(s.p.name, "shelf: failed")
		return errStorage
	}
	return nil
}

func (s *shelf) Checkpoint() (signed []byte, err error) {
	err = s.p.park(&s.p.loop, nil, func() error {
		signed = s.checkpoint
		return s.trouble("reading", 1)
	})
	return signed, err
}

func (s *shelf) PutCheckpoint(signed []byte, newer func([]byte) bool) error {
	return s.p.park(&s.p.shelver, s.p.atRest, func() error {
		err := s.trouble("before a checkpoint", 4)
		if err == nil && newer(s.checkpoint) {
			s.checkpoint = signed
			s.p.w.note(s.p.name, "shelf: checkpoint kept")
		}
		return err
	})
}

func (s *shelf) Open() []byte {
	if s.open = s.snapshot; s.p.dead {
		return nil
	}
	switch {
	case s.open == nil:
		s.p.w.count("start: without a snapshot")
		return nil
	case s.open.author == s.p.machine:
		s.p.w.count("start: from its own snapshot")
	default:
		s.p.w.count("start: from another's snapshot")
	}
	return s.open.document
}

func (s *shelf) ReadAt(page []byte, at int64) (int, error) {
	if s.open == nil || s.p.dead {
		return 0, errStorage
	}
	s.p.w.count("page: read")
	return bytes.NewReader(s.open.pages).ReadAt(page, at)
}

func (s *shelf) Put(yield bool, save func(*keyed.Writer) ([]byte, error)) error {
	p := s.p
	if err := p.park(&p.shelver, func() bool { return p.atRest() && s.locked == nil }, func() error {
		s.locked = p
		return nil
	}); err != nil {
		return err
	}
	defer s.unlock()
	if yield && s.open != nil && s.snapshot != nil && s.open != s.snapshot {
		return nil
	}
	file, pages := s.open, new(keyed.Writer)
	if pages.Whole = file == nil || file != s.snapshot || s.torn; pages.Whole {
		file = new(snapshotFile)
	}
	pages.At = int64(len(file.pages))
	document, err := save(pages)
	if err == nil {
		err = p.park(&p.shelver, p.atRest, func() error { return s.write(file, append(file.pages, pages.Pages...), document) })
	}
	s.torn = err != nil
	return err
}

func (s *shelf) unlock() {
	if s.locked == s.p {
		s.locked = nil
	}
}

func (s *shelf) write(file *snapshotFile, pages, document []byte) error {
	w := s.p.w
	if err := s.trouble("between checkpoint and snapshot", 10); err != nil {
		return err
	}
	*file = snapshotFile{pages, document, s.p.machine}
	if file == s.open {
		w.note(s.p.name, "shelf: snapshot added to")
	} else {
		w.note(s.p.name, "shelf: snapshot written")
		s.open, s.snapshot = file, file
	}
	err := s.trouble("writing a snapshot", 10)
	if err != nil {
		file.document = document[:len(document)/2]
		w.note(s.p.name, "shelf: snapshot torn")
	}
	return err
}

func (s *shelf) Drop() {
	if !s.p.dead {
		s.p.w.count("start: passed over the snapshot")
		if s.open == s.snapshot {
			s.snapshot = nil
		}
	}
	s.Close()
}

func (s *shelf) Close() { s.open = nil }

// ruinPages is damage that shows only when a call needs a page.
func (w *world) ruinPages(f *folder) {
	if f.snapshot != nil && w.chance(3*w.weather.shelves) {
		clear(f.snapshot.pages)
		w.note("a folder's", "shelf: pages ruined")
	}
}
