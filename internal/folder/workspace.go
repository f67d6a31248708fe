package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/writ-ledger/writ/internal/disk"
)

// A Workspace is the folder of one workspace. It is the gate's shelf.
type Workspace string

// Workspace returns the folder for a name that CheckName accepts.
func (f Folder) Workspace(name string) Workspace {
	return Workspace(filepath.Join(f.Path, "workspaces", name))
}

// Exists reports whether the workspace has, or once had, a ledger.
func (w Workspace) Exists() bool {
	return exists(w.Ledger()) || exists(w.CheckpointName()) || exists(w.backendsPath())
}

// Ledger returns the path of the embedded ledger.
func (w Workspace) Ledger() string { return filepath.Join(string(w), "ledger.db") }

// Projection returns the path of the embedded projection, having made its folder.
func (w Workspace) Projection() (string, error) { return w.cache("projection.db") }

func (w Workspace) cache(name string) (string, error) {
	dir := filepath.Join(string(w), "cache")
	return filepath.Join(dir, name), disk.Advise(os.MkdirAll(dir, privateDir))
}

// Index returns what is known of the ledger's topic on Kafka, or nil.
func (w Workspace) Index() []byte {
	data, err := read(filepath.Join(string(w), "cache", "index"))
	if err != nil {
		return nil
	}
	return data
}

// PutIndex does not wait for the disk: a torn file fails its signature and is passed over.
func (w Workspace) PutIndex(data []byte) error {
	path, err := w.cache("index")
	if err != nil {
		return err
	}
	return locked(filepath.Dir(path), func() error { return replace(path, data, false) })
}

// CheckpointName returns the path of the kept checkpoint.
func (w Workspace) CheckpointName() string { return filepath.Join(string(w), "checkpoint") }

// Checkpoint returns nil if none has been kept.
func (w Workspace) Checkpoint() ([]byte, error) {
	data, err := read(w.CheckpointName())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, disk.Advise(err)
}

// PutCheckpoint replaces the kept checkpoint if newer says so of it.
func (w Workspace) PutCheckpoint(signed []byte, newer func(kept []byte) bool) error {
	return locked(string(w), func() error {
		kept, err := w.Checkpoint()
		if err != nil || !newer(kept) {
			return err
		}
		return replace(w.CheckpointName(), signed, true)
	})
}
