package folder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/writ-ledger/writ/internal/disk"
	"github.com/writ-ledger/writ/internal/limit"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// read is for a file that other processes replace while they work.
func read(path string) ([]byte, error) {
	file, err := open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// locked runs change while no other process changes the small files in dir.
func locked(dir string, change func() error) error {
	return holding(filepath.Join(dir, ".lock"), change)
}

func holding(path string, change func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit.AppendMaxWait)
	defer cancel()
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", filepath.Dir(path), disk.Advise(err))
	}
	return disk.Advise(errors.Join(change(), lock.Unlock()))
}

// WriteFile durably gives path this content, whole or not at all, having made its folder.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), privateDir); err != nil {
		return err
	}
	return locked(filepath.Dir(path), func() error { return replace(path, data, true) })
}

// replace gives path this content, whole or not at all, readable by its owner alone. The caller
// holds the lock, so one temporary name will do, and a crash leaves no litter to grow.
func replace(path string, data []byte, durably bool) error {
	_ = os.Remove(path + ".new") // a leftover would keep its own mode
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = file.Write(data); err == nil && durably {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name()) // on a full disk, the ledger needs the space
	} else if durably {
		err = syncDir(filepath.Dir(path))
	}
	return err
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	switch {
	case errors.Is(err, fs.ErrPermission): // a parent that may be entered but not read
		return nil
	case err != nil:
		return err
	case runtime.GOOS == "windows": // it cannot sync a folder
		return dir.Close()
	}
	return errors.Join(dir.Sync(), dir.Close())
}
