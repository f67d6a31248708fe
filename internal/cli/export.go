package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/sheaf"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

func (a *app) exportCommand() *cobra.Command {
	var out, since string
	var r workspace.ExportRequest
	cmd := command("export", "Write evidence that verifies offline: the whole log, or a window of it", func([]string) error {
		if since != "" {
			_, kept, err := a.keptCheckpoint(since)
			if r.Since = int(kept.Size); err != nil {
				return err
			}
		}
		defer a.interruptible()()
		s, err := a.export(filepath.Clean(a.path(out)), r)
		if a.bar.clear(); err != nil {
			return err
		}
		return a.showOwn(s, func() {
			a.out.say("Exported %s, with %s, to %s.", count(s.Events, "event"), count(s.Decisions, "decision"), out)
			if s.Window != (vault.Window{}) && s.Decisions == 0 {
				a.out.say("No call was sealed in this window. Imported calls are sealed when they are imported, whatever their own times.")
			}
			a.out.say("To read it, open %s.", filepath.Join(out, sheaf.Report))
		})
	})
	flags := cmd.Flags()
	flags.StringVar(&out, "out", "", "a `folder` that is new or empty")
	flags.StringVar(&r.From, "from", "", "the window's start: a `time`, a date (midnight UTC) or an age such as 30d")
	flags.StringVar(&r.To, "to", "", "the `time` just before which it ends")
	flags.StringVar(&r.AgentID, "agent", "", "keep only this `agent`'s arguments, and report on its calls alone")
	flags.BoolVar(&r.NoPayloads, "no-payloads", false, "leave out every argument")
	flags.BoolVar(&r.CSV, "csv", false, "add "+sheaf.CSV+", for a spreadsheet")
	flags.BoolVar(&r.OCSF, "ocsf", false, "add "+sheaf.OCSF+", for a SIEM")
	flags.StringVar(&since, "since", "", "prove that the window's log extends this `checkpoint`, which the auditor has kept")
	_ = cmd.MarkFlagRequired("out")
	return cmd
}

const incomplete = "incomplete"

// export receives the files in a folder that says it is incomplete, and moves them out once they are all on
// the disk. The manifest moves last, and without it a folder does not verify.
func (a *app) export(out string, r workspace.ExportRequest) (summary *vault.Summary, err error) {
	entries, err := os.ReadDir(out)
	isNew := errors.Is(err, fs.ErrNotExist)
	if len(entries) > 0 || err != nil && !isNew {
		return nil, fmt.Errorf("%s is in the way: export to a folder that is new or empty", out)
	}
	c, err := a.api()
	if err != nil {
		return nil, err
	}
	var names []string
	staging := filepath.Join(out, incomplete)
	defer func() {
		if names == nil { // a refusal has left no folder behind
			return
		}
		_ = os.RemoveAll(staging)
		for i := 0; err != nil && i < len(names); i++ {
			_ = os.Remove(filepath.Join(out, names[i]))
		}
		if err != nil && isNew {
			_ = os.Remove(out)
		}
	}()
	if err := c.Export(a.ctx, r, func(name string, content io.Reader) error {
		if !slices.Contains(sheaf.Names, name) {
			return errors.New("it holds a file that this version of Writ does not know")
		}
		if names == nil {
			if err := errors.Join(os.MkdirAll(out, 0o700), os.Mkdir(staging, 0o700)); err != nil { // it will hold arguments
				return err
			}
		}
		if names = append(names, name); a.server != "" { // in process, the workspace tells its progress
			content = io.TeeReader(content, &meter{&a.bar, workspace.Progress{Stage: name, Total: -1}})
		}
		return keepFile(filepath.Join(staging, name), content)
	}); err != nil {
		return nil, err
	}
	listing, err := os.ReadFile(filepath.Join(staging, sheaf.Manifest))
	if err == nil {
		err = json.Unmarshal(listing, &summary)
	}
	for i := 0; err == nil && i < len(names); i++ {
		err = os.Rename(filepath.Join(staging, names[i]), filepath.Join(out, names[i]))
	}
	return summary, err
}

// keepFile writes a new file, and waits for the disk.
func keepFile(path string, content io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(struct{ io.Writer }{file}, sheaf.BufferBytes) // parts come in small reads
	_, err = buffered.ReadFrom(content)
	return errors.Join(err, buffered.Flush(), file.Sync(), file.Close())
}
