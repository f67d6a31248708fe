package cli

import (
	"archive/zip"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/replay"
	"github.com/writ-ledger/writ/internal/sheaf"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

func (a *app) verifyExport(name string, r workspace.VerifyRequest) error {
	folder, strays, done, err := a.openExport(name)
	if err != nil {
		return broken(name, err)
	}
	defer done()
	v := &workspace.Verified{Passed: true}
	var kept []vault.Kept
	if since, err := vault.PeekCheckpoint([]byte(r.Since)); err == nil {
		kept, v.Since = []vault.Kept{{Name: "the checkpoint given", Signed: []byte(r.Since)}}, since.Size
	}
	defer a.bar.clear()
	v.Summary, err = vault.VerifyExport(meteredFS{folder, &a.bar}, r.Key, kept...)
	switch w := v.Window; {
	case errors.Is(err, vault.ErrNoProof):
		return usagef("%s has no proof for that checkpoint, which lies outside its window: ask for one that `writ export --since` has made with it", label(name))
	case err != nil:
		return broken(name, err)
	case r.Replay && (w.First > 0 || v.PayloadsLeftOut > 0):
		return usagef("%s verifies, but cannot be replayed: that takes the log from its start with every argument, so export without --from, --agent and --no-payloads", label(name))
	case r.Replay:
		if err := v.Replay(a.ctx, replay.Export(folder), a.bar.show); err != nil {
			return err
		}
	}
	if a.bar.clear(); v.Window != (vault.Window{}) {
		v.WindowCovered = new(v.Closed() && !beginsLate(&v.Summary))
	}
	for _, stray := range strays {
		a.err.say("%s: %s is no part of the export, and nothing vouches for it.", yellow("warning"), stray)
	}
	if _, err := fs.Stat(folder, sheaf.Report); err != nil {
		a.err.say("%s: %s has been taken out of this export.", yellow("warning"), sheaf.Report)
	}
	return cmp.Or(a.showOwn(v, func() { a.showVerified(v) }), verdict(v))
}

func isArchive(name string) bool { return strings.EqualFold(filepath.Ext(name), ".zip") }

// openExport takes a folder or an archive. Unless it fails, the caller must call done.
func (a *app) openExport(name string) (export fs.FS, strays []string, done func(), err error) {
	export, done = os.DirFS(a.path(name)), func() {}
	if !a.isFolder(name) {
		archive, err := zip.OpenReader(a.path(name))
		if err != nil {
			return nil, nil, nil, err
		}
		export, done = archive, func() { _ = archive.Close() } // it was only read
	}
	if export, strays, err = exportIn(export); err != nil {
		done()
	}
	return export, strays, done, err
}

// exportIn looks inside the one folder that archivers wrap around the files, and names what else stands beside them.
func exportIn(folder fs.FS) (export fs.FS, strays []string, err error) {
	entries, err := fs.ReadDir(folder, ".") // it refuses an archive that has two files of one name
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name()[0] == '.' || e.Name() == "__MACOSX" })
	if err == nil && len(entries) == 1 && entries[0].IsDir() && entries[0].Name() != incomplete {
		if folder, err = fs.Sub(folder, entries[0].Name()); err == nil {
			return exportIn(folder)
		}
	}
	for _, e := range entries {
		if name := e.Name(); !slices.Contains(sheaf.Names, name[strings.LastIndex(name, `\`)+1:]) { // as Windows tools write a zip
			strays = append(strays, e.Name())
		}
	}
	return folder, strays, err
}

// A meteredFS shows how much of an export's lines has been read.
type meteredFS struct {
	fs.FS
	bar *bar
}

func (m meteredFS) Open(name string) (fs.File, error) {
	file, err := m.FS.Open(name)
	if err != nil || name != sheaf.Events {
		return file, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return meteredFile{file, io.TeeReader(file, &meter{m.bar, workspace.Progress{Stage: "verifying", Total: info.Size()}})}, nil
}

func (m meteredFS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(m.FS, name) }

type meteredFile struct {
	fs.File
	content io.Reader
}

func (f meteredFile) Read(p []byte) (int, error) { return f.content.Read(p) }
