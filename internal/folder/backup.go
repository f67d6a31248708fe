package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// unfinishedDir holds a backup's workspaces until one rename makes it the folder's own. While it is
// there, Check refuses the folder.
const unfinishedDir = "unfinished-backup"

func (f Folder) checkFinished() error {
	if _, err := os.Stat(filepath.Join(f.Path, unfinishedDir)); err == nil {
		return fmt.Errorf("%s is a backup that has not finished: unless it is still being written, delete it and use another", f.Path)
	}
	return nil
}

// A Backup is a data folder that is being written. Nothing can use it before Finish.
type Backup struct {
	to   Folder
	made []string // the folders that were made for it, innermost first
}

// CheckBackup refuses a place that is not new or empty, or that lies inside the data folder.
func (f Folder) CheckBackup(path string) error {
	if err := (Folder{Path: path}).checkFinished(); err != nil {
		return err
	}
	if entries, err := os.ReadDir(path); len(entries) > 0 || err != nil && exists(path) {
		return inTheWay(path)
	}
	data, err := os.Stat(f.Path)
	if err != nil {
		return nil // nothing lies inside it, and nothing is there to back up
	}
	// The system resolves the links on the way up, and its own rules tell whether two names are one folder.
	_, dir := missing(path)
	for below := fs.FileInfo(nil); ; dir += string(filepath.Separator) + ".." {
		info, err := os.Stat(dir)
		if err != nil || os.SameFile(info, below) {
			return nil
		}
		if below = info; os.SameFile(info, data) {
			return fmt.Errorf("%s lies inside the data folder, and would be lost with it: back up to another place", path)
		}
	}
}

func inTheWay(path string) error {
	return fmt.Errorf("%s is in the way: back up to a folder that is new or empty", path)
}

// missing returns the folders of a path that are not there, innermost first, and the nearest that is.
func missing(path string) (absent []string, present string) {
	for ; filepath.Dir(path) != path; path = filepath.Dir(path) {
		if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		absent = append(absent, path)
	}
	return absent, path
}

// BeginBackup claims a place that CheckBackup has accepted. The caller must Finish or Discard it.
func BeginBackup(path string) (*Backup, error) {
	b := &Backup{to: Folder{Path: path}}
	b.made, _ = missing(path)
	if err := os.MkdirAll(path, privateDir); err != nil {
		return nil, fmt.Errorf("creating the backup: %w", err)
	}
	// Of two backups to one place, only one makes this, unless the other has already finished.
	if err := os.Mkdir(b.unfinished(), privateDir); errors.Is(err, fs.ErrExist) {
		return nil, inTheWay(path)
	} else if err != nil {
		return nil, fmt.Errorf("creating the backup: %w", err)
	}
	entries, err := os.ReadDir(path)
	if err == nil && len(entries) > 1 {
		err = inTheWay(path)
	}
	if err == nil {
		err = os.Chmod(path, privateDir)
	}
	if err == nil {
		err = syncDir(path)
	}
	if err != nil {
		return nil, errors.Join(err, os.Remove(b.unfinished()))
	}
	return b, nil
}

func (b *Backup) unfinished() string { return filepath.Join(b.to.Path, unfinishedDir) }

// Add makes the folder for a workspace.
func (b *Backup) Add(name string) (Workspace, error) {
	path := filepath.Join(b.unfinished(), name)
	return Workspace(path), os.Mkdir(path, privateDir)
}

// PutCheckpoint ends a workspace of the backup, whose ledger is whole.
func (*Backup) PutCheckpoint(w Workspace, signed []byte) error {
	return replace(w.CheckpointName(), signed, true)
}

// PutKey copies the signing key of a folder.
func (b *Backup) PutKey(from Folder) error {
	key, err := os.ReadFile(from.KeyPath())
	if err != nil {
		return fmt.Errorf("reading the signing key: %w", err)
	}
	return replace(b.to.KeyPath(), key, true)
}

// Finish makes the backup a data folder, durably.
func (b *Backup) Finish() error {
	err := errors.Join(b.to.putSettings(), syncDir(b.unfinished()))
	for _, dir := range b.made {
		err = errors.Join(err, syncDir(filepath.Dir(dir)))
	}
	if err != nil {
		return err
	}
	// The commit point.
	if err := os.Rename(b.unfinished(), filepath.Join(b.to.Path, "workspaces")); err != nil {
		return err
	}
	return syncDir(b.to.Path)
}

// Discard removes what was written. The mark of an unfinished backup goes last.
func (b *Backup) Discard() {
	if !exists(b.unfinished()) { // it is whole, though its last sync failed
		return
	}
	for _, name := range []string{b.to.KeyPath(), filepath.Join(b.to.Path, settingsFile)} {
		_, _ = os.Remove(name), os.Remove(name+".new")
	}
	_ = os.RemoveAll(b.unfinished()) // what is left says that it is unfinished
	for _, dir := range b.made {
		_ = os.Remove(dir)
	}
}
