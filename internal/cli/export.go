package cli

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

func (a *app) exportCommand() *cobra.Command {
	var out string
	cmd := command("export", "Write the whole log as evidence that verifies offline", func([]string) error {
		defer a.interruptible()()
		summary, err := a.export(filepath.Clean(a.path(out)))
		if a.bar.clear(); err != nil {
			return err
		}
		return a.showOwn(summary, func() {
			a.out.say("Exported %s, with %s, to %s.", count(summary.Events, "event"), count(summary.Decisions, "decision"), out)
		})
	})
	cmd.Flags().StringVar(&out, "out", "", "a `folder` that is new or empty")
	_ = cmd.MarkFlagRequired("out")
	return cmd
}

const manifestFile = "manifest.json"

// export unpacks the archive with its manifest last. Without that, a folder does not verify, so one
// that a crash has left half written cannot pass for whole.
func (a *app) export(out string) (summary *vault.Summary, err error) {
	entries, err := os.ReadDir(out)
	isNew := errors.Is(err, fs.ErrNotExist)
	if len(entries) > 0 || err != nil && !isNew {
		return nil, fmt.Errorf("%s is in the way: export to a folder that is new or empty", out)
	}
	c, err := a.api()
	if err == nil {
		_, err = c.Get(a.ctx, "vault/key", nil, nil) // a refusal must leave no folder behind
	}
	if err == nil {
		err = os.MkdirAll(out, 0o700) // it will hold every argument
	}
	if err != nil {
		return nil, err
	}
	var written []string
	defer func() {
		if isNew {
			written = append(written, out)
		}
		for i := 0; err != nil && i < len(written); i++ {
			_ = os.Remove(written[i])
		}
	}()

	archive, discard, err := a.receive(c, out)
	if err != nil {
		return nil, err
	}
	defer discard()
	for _, file := range archive.File {
		if filepath.Base(file.Name) != file.Name || !filepath.IsLocal(file.Name) {
			return nil, errors.New("the archive is not an export: it holds a path")
		}
		written = append(written, filepath.Join(out, file.Name))
		if err := errors.Join(unpack(file, written[len(written)-1]), a.ctx.Err()); err != nil {
			return nil, err
		}
	}
	listing, err := fs.ReadFile(archive, manifestFile)
	if err == nil {
		err = json.Unmarshal(listing, &summary)
	}
	return summary, err
}

func (a *app) receive(c *client.Client, dir string) (archive *zip.Reader, discard func(), err error) {
	file, err := os.CreateTemp(dir, ".incomplete-")
	if err != nil {
		return nil, nil, err
	}
	discard = func() { _, _ = file.Close(), os.Remove(file.Name()) }
	received := &meter{&a.bar, workspace.Progress{Stage: receiving, Total: -1}}
	if err = c.Export(a.ctx, io.MultiWriter(file, received)); err == nil {
		if archive, err = zip.NewReader(file, received.Done); err != nil {
			err = fmt.Errorf("the export did not arrive whole, and the server's log may say why: %w", err)
		}
	}
	if err != nil {
		discard()
		return nil, nil, err
	}
	return archive, discard, nil
}

func unpack(entry *zip.File, path string) error {
	content, err := entry.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
