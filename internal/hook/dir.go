package hook

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/writ-ledger/writ/internal/limit"
)

// A Dir is the hook's part of a data folder:
//
//	hook/installed.json   what is installed, with the secrets that it needs
//	hook/paused/<hash>    a policy that a mandate file has paused, and which file that was
//	hook/pending/<hash>   the decision of a call whose tool has not answered yet
type Dir struct{ Data string }

func (d Dir) path(names ...string) string {
	return filepath.Join(d.Data, "hook", filepath.Join(names...))
}

// hashed returns the path of a file in the folder kind, named after what may be any text.
func (d Dir) hashed(kind string, parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return d.path(kind, hex.EncodeToString(sum[:16]))
}

// mkdir never makes the data folder itself.
func (d Dir) mkdir(names ...string) error {
	for i := range len(names) + 1 {
		if err := os.Mkdir(d.path(names[:i]...), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// note writes a file whose path came from hashed. It does not wait for the disk.
func (d Dir) note(path, text string) error {
	err := os.WriteFile(path, []byte(text), 0o600)
	if errors.Is(err, fs.ErrNotExist) && d.mkdir(filepath.Base(filepath.Dir(path))) == nil {
		err = os.WriteFile(path, []byte(text), 0o600)
	}
	return err
}

// lock keeps other processes from installing, and from pausing or resuming by a file.
func (d Dir) lock(ctx context.Context) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, limit.HookMaxWait)
	defer cancel()
	lock := flock.New(d.path(".lock"))
	if err = d.mkdir(); err == nil {
		_, err = lock.TryLockContext(ctx, 2*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", d.path(), err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// replace gives path this content, whole or not at all. It keeps the mode of a file that is there,
// and writes through a symbolic link. A new file is for its owner alone.
func replace(path string, data []byte) error {
	path = target(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	if old, missing := os.Stat(path); missing == nil {
		err = file.Chmod(old.Mode().Perm())
	}
	if err == nil {
		_, err = file.Write(data)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

const linksMaxCount = 40 // in a row, as on Linux

// target follows links, also to a file that does not exist yet.
func target(path string) string {
	for range linksMaxCount {
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
			path = filepath.Join(dir, filepath.Base(path))
		}
		next, err := os.Readlink(path)
		if err != nil {
			break
		} else if !filepath.IsAbs(next) {
			next = filepath.Join(filepath.Dir(path), next)
		}
		path = next
	}
	return path
}
