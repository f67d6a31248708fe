// Package folder lays out a data folder, which any number of processes may share:
//
//	writ.json                       the layout's version
//	signing.key                     unless it is kept elsewhere
//	workspaces/<name>/ledger.db     the only truth
//	workspaces/<name>/backends.json if the ledger or the projection is kept elsewhere
//	workspaces/<name>/checkpoint    the last head that was seen, to notice a ledger that went back
//	workspaces/<name>/cache/        the snapshot, the projection, the topic's index; rebuilt when deleted
package folder

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/internal/disk"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/vault"
)

// A Folder is a data folder, which need not exist yet.
type Folder struct {
	Path       string
	SigningKey string // the key's file; empty for the folder's own
}

type settings struct {
	Version int `json:"v"`
}

const (
	layoutVersion = 1
	settingsFile  = "writ.json"
	privateDir    = 0o700
	nameMaxBytes  = 64
)

var workspaceName = lazy.Regexp(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

// CheckName refuses a name that could not serve as a file name or a topic everywhere.
func CheckName(workspace string) error {
	if len(workspace) > nameMaxBytes || !workspaceName().MatchString(workspace) {
		return fault.NoWorkspace.Errorf("%s cannot name a workspace: use up to %d letters, digits, dots, dashes and underscores", value.Quote(workspace), nameMaxBytes)
	}
	return nil
}

// Check refuses a folder that this build cannot use. One that does not exist yet is fine.
func (f Folder) Check() error {
	if err := f.checkFinished(); err != nil {
		return err
	}
	path := filepath.Join(f.Path, settingsFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return disk.Advise(err)
	}
	var found settings
	if err := json.Unmarshal(data, &found); err != nil {
		return fmt.Errorf("%s is damaged (%w): copy it from a backup, or from another folder of the same version of Writ", path, err)
	}
	if found.Version != layoutVersion {
		return fmt.Errorf("the data folder %s has layout %d, which this version of Writ cannot use: upgrade it", f.Path, found.Version)
	}
	return nil
}

func (f Folder) putSettings() error {
	data, _ := json.Marshal(settings{layoutVersion})
	return replace(filepath.Join(f.Path, settingsFile), append(data, '\n'), true)
}

// Workspaces returns the names of the workspaces in the folder, sorted.
func (f Folder) Workspaces() ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(f.Path, "workspaces"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, disk.Advise(err)
	}
	var names []string
	for _, entry := range entries {
		if CheckName(entry.Name()) == nil && f.Workspace(entry.Name()).Exists() {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// Create makes what a workspace needs and the folder lacks. It makes a signing key only for a
// folder with no workspace: otherwise the key is lost, and a new one would hide that.
func (f Folder) Create(workspace string) (madeKey bool, err error) {
	if err := cmp.Or(CheckName(workspace), f.Check()); err != nil {
		return false, err
	}
	if err := os.MkdirAll(filepath.Join(f.Path, "workspaces"), privateDir); err != nil {
		return false, fmt.Errorf("creating the data folder: %w", disk.Advise(err))
	}
	err = locked(f.Path, func() error {
		if !exists(filepath.Join(f.Path, settingsFile)) {
			if err := f.putSettings(); err != nil {
				return err
			}
		}
		others, err := f.Workspaces()
		if err != nil {
			return err
		}
		if madeKey = len(others) == 0 && !exists(f.KeyPath()); madeKey {
			key, err := vault.GenerateKey()
			if err == nil {
				err = replace(f.KeyPath(), []byte(key+"\n"), true)
			}
			if err != nil {
				return fmt.Errorf("creating the signing key: %w", err)
			}
		}
		if _, err := f.Signer(); err != nil {
			return err
		}
		if err := os.MkdirAll(string(f.Workspace(workspace)), privateDir); err != nil {
			return err
		}
		return errors.Join(syncDir(filepath.Join(f.Path, "workspaces")), syncDir(f.Path), syncDir(filepath.Dir(f.Path)))
	})
	return madeKey, err
}
