package witness

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/pause"
	"github.com/writ-ledger/writ/vault"
)

// A Watch keeps each new checkpoint of one log as a file, named by its size.
type Watch struct {
	Client *client.Client
	Key    string
	Dir    string

	kept     []byte // the latest that is proven
	size     int64
	unproven map[int64][]byte // later ones, by size, for which the server has given no proof
}

// A Sighting is a checkpoint that extends all before it.
type Sighting struct {
	Origin string `json:"origin"`
	Size   int64  `json:"size"`
	Before int64  `json:"before"` // the size of the one that was kept, or 0
	File   string `json:"file"`
}

var keptName = lazy.Regexp(`^\d{19}\.checkpoint$`)

// Latest returns the name of the largest checkpoint in a watch's folder, or "".
func Latest(dir string) (name string, err error) {
	entries, err := os.ReadDir(dir)
	for _, e := range entries {
		if keptName().MatchString(e.Name()) {
			name = e.Name()
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return name, err
}

const unprovenPrefix = "unproven-"

// Resume reads what an earlier run has kept. It must come before the first Look.
func (w *Watch) Resume() error {
	w.unproven = map[int64][]byte{}
	name, err := Latest(w.Dir)
	if name == "" || err != nil {
		return err
	}
	if w.kept, w.size, err = w.read(name); err != nil {
		return err
	}
	names, _ := fs.Glob(os.DirFS(w.Dir), unprovenPrefix+"*.checkpoint") // the pattern is sound
	for _, name := range names {
		signed, size, err := w.read(name)
		if w.unproven[size] = signed; err != nil {
			return err
		}
	}
	return nil
}

func (w *Watch) read(name string) (signed []byte, size int64, err error) {
	if signed, err = os.ReadFile(filepath.Join(w.Dir, name)); err != nil {
		return nil, 0, err
	}
	kept, err := vault.PeekCheckpoint(signed)
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", filepath.Join(w.Dir, name), err)
	}
	return signed, kept.Size, nil
}

var errOtherLog = errors.New("the watch cannot begin, so check that the key is this log's")

// Look asks once. A checkpoint that fails is kept apart, as evidence.
func (w *Watch) Look(ctx context.Context) (*Sighting, error) {
	ctx, cancel := context.WithTimeout(ctx, limit.WatchMaxWait)
	defer cancel()
	kept := slices.Collect(maps.Values(w.unproven))
	if w.kept != nil {
		kept = append(kept, w.kept)
	}
	signed, now, err := Check(ctx, w.Client, w.Key, kept...)
	switch conflict := fault.Of(err) == fault.BrokenEvidence; {
	case conflict && w.kept != nil:
		path := filepath.Join(w.Dir, fmt.Sprintf("conflict-%.6x.checkpoint", sha256.Sum256(signed)))
		if unkept := folder.WriteFile(path, signed); unkept != nil {
			return nil, fmt.Errorf("%w; and it could not be kept: %w", err, unkept)
		}
		return nil, fmt.Errorf("%w. It is kept as %s, and the last good one as %s", err, path, w.path("", w.size))
	case conflict:
		return nil, fmt.Errorf("%w: %s", errOtherLog, err.Error())
	case err != nil && now.Size > w.size: // it binds the server all the same
		w.unproven[now.Size] = signed
		return nil, errors.Join(err, folder.WriteFile(w.path(unprovenPrefix, now.Size), signed))
	case err != nil:
		return nil, err
	}
	seen := &Sighting{now.Origin, now.Size, w.size, w.path("", now.Size)}
	if now.Size > w.size {
		if err := folder.WriteFile(seen.File, signed); err != nil {
			return nil, err
		}
		w.kept, w.size = signed, now.Size
	}
	for size := range w.unproven {
		if err := os.Rename(w.path(unprovenPrefix, size), w.path("", size)); err != nil {
			return nil, err
		}
		delete(w.unproven, size)
	}
	return seen, nil
}

func (w *Watch) path(prefix string, size int64) string {
	return filepath.Join(w.Dir, fmt.Sprintf("%s%019d.checkpoint", prefix, size))
}

// Run looks until ctx ends. It rides out a server that is away, but not for ever: silence would hide a fork
// as well as a lie would. tell hears of the first checkpoint, of each new one, and of each failure.
func (w *Watch) Run(ctx context.Context, every, patience time.Duration, tell func(*Sighting, error)) error {
	for heard, first := time.Now(), true; ; pause.For(ctx, every) {
		seen, err := w.Look(ctx)
		refusal, refused := errors.AsType[*client.Error](err)
		switch {
		case fault.Of(err) == fault.BrokenEvidence || errors.Is(err, errOtherLog):
			return err
		case ctx.Err() != nil:
			return nil
		case err == nil:
			if heard = time.Now(); first || seen.Size > seen.Before {
				tell(seen, nil)
			}
			first = false
		case refused && (refusal.Failure.Error.Code == fault.Unauthenticated || refusal.Failure.Error.Code == fault.Forbidden):
			return err
		case time.Since(heard) >= patience:
			return fault.Unavailable.Errorf("the log has not been checked for %s, so a fork could go unseen: %s", patience, err.Error())
		default:
			tell(nil, err)
		}
	}
}
