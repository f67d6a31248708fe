package witness

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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

	kept []byte // the latest
	size int64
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

// Resume reads the latest checkpoint that an earlier run has kept.
func (w *Watch) Resume() error {
	name, err := Latest(w.Dir)
	if name == "" || err != nil {
		return err
	}
	if w.kept, err = os.ReadFile(filepath.Join(w.Dir, name)); err != nil {
		return err
	}
	kept, err := vault.PeekCheckpoint(w.kept)
	if w.size = kept.Size; err != nil {
		return fmt.Errorf("%s: %w", filepath.Join(w.Dir, name), err)
	}
	return nil
}

// Look asks once. A checkpoint that fails is kept apart, as evidence.
func (w *Watch) Look(ctx context.Context) (*Sighting, error) {
	ctx, cancel := context.WithTimeout(ctx, limit.WatchMaxWait)
	defer cancel()
	signed, now, err := Check(ctx, w.Client, w.Key, w.kept)
	if fault.Of(err) == fault.BrokenEvidence && w.kept != nil {
		path := filepath.Join(w.Dir, fmt.Sprintf("conflict-%.6x.checkpoint", sha256.Sum256(signed)))
		if unkept := folder.WriteFile(path, signed); unkept != nil {
			return nil, fmt.Errorf("%w; and it could not be kept: %w", err, unkept)
		}
		return nil, fmt.Errorf("%w. It is kept as %s, and the last good one as %s", err, path, w.path(w.size))
	} else if err != nil {
		return nil, err
	}
	seen := &Sighting{now.Origin, now.Size, w.size, w.path(now.Size)}
	if now.Size > w.size {
		if err := folder.WriteFile(seen.File, signed); err != nil {
			return nil, err
		}
		w.kept, w.size = signed, now.Size
	}
	return seen, nil
}

func (w *Watch) path(size int64) string {
	return filepath.Join(w.Dir, fmt.Sprintf("%019d.checkpoint", size))
}

// Run looks until ctx ends. It rides out a server that is away, but not for ever: silence would hide a fork
// as well as a lie would. tell hears of the first checkpoint, of each new one, and of each failure.
func (w *Watch) Run(ctx context.Context, every, patience time.Duration, tell func(*Sighting, error)) error {
	for heard, first := time.Now(), true; ; pause.For(ctx, every) {
		seen, err := w.Look(ctx)
		refusal, refused := errors.AsType[*client.Error](err)
		switch {
		case fault.Of(err) == fault.BrokenEvidence:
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
