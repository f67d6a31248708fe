package cli

import (
	"cmp"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/sheaf"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

func (a *app) exportCommand() *cobra.Command {
	var out, since string
	var withoutKey bool
	var agents []string
	var r workspace.ExportRequest
	cmd := command("export", "Write evidence that verifies offline: the whole log, or a window of it", func([]string) error {
		if isArchive(out) {
			return usagef("--out names a folder: zip that afterwards, or fetch an archive from the API's export route")
		}
		if len(agents) > 1 {
			return usagef("an export is of one agent or of all: make one for each")
		}
		if r.AgentID = cmp.Or(agents...); since != "" {
			_, kept, err := a.keptCheckpoint(since)
			if r.Since = int(kept.Size); err != nil {
				return err
			}
		}
		defer a.interruptible()()
		s, err := a.export(filepath.Clean(a.path(out)), r, withoutKey)
		if a.bar.clear(); err != nil {
			return err
		}
		return a.showOwn(s, func() {
			a.out.say("Exported %s, with %s, to %s.", phrase.Count(s.Events, "event"), phrase.Count(s.Decisions, "decision"), out)
			if w := s.Window; w != (vault.Window{}) {
				a.out.say("The window is from %s to %s.", edge(w.From, "", "the log's start"), edge(w.To, "just before ", "the log's end"))
			}
			if s.AgentID != "" {
				a.out.say("The sealed lines are those of every agent, and the rest is about %s alone.", s.AgentID)
			}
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
	flags.StringArrayVar(&agents, "agent", nil, "keep only this `agent`'s arguments, and report on its calls alone")
	flags.BoolVar(&r.NoPayloads, "no-payloads", false, "leave out every argument")
	flags.BoolVar(&r.CSV, "csv", false, "add "+sheaf.CSV+", for a spreadsheet")
	flags.BoolVar(&r.OCSF, "ocsf", false, "add "+sheaf.OCSF+", for a SIEM")
	flags.StringVar(&since, "since", "", "prove that the window's log extends this `checkpoint`, which the auditor has kept")
	flags.BoolVar(&withoutKey, "without-key", false, "the signing key is lost: export the log as far as the kept checkpoint")
	_ = cmd.MarkFlagRequired("out")
	for _, name := range []string{"from", "to", "since"} {
		cmd.MarkFlagsMutuallyExclusive("without-key", name)
	}
	return cmd
}

func edge(t events.Time, prefix, open string) string {
	if t == 0 {
		return open
	}
	return prefix + t.String()
}

// export has the files written to a folder that says it is incomplete, and moves them out once they are all on the disk.
func (a *app) export(out string, r workspace.ExportRequest, withoutKey bool) (summary *vault.Summary, err error) {
	s, err := newStaging(out)
	if err != nil {
		return nil, err
	}
	defer s.clear()
	if withoutKey {
		var name string
		if name, err = a.openHere("export --without-key"); err == nil {
			err = a.node.Salvage(a.ctx, name, vault.Contents{AgentID: r.AgentID, NoPayloads: r.NoPayloads, CSV: r.CSV, OCSF: r.OCSF}, s.create)
		}
	} else if _, err = a.api(); err == nil {
		err = a.client.Export(a.ctx, r, func(name string, content io.Reader) error {
			if a.server != "" { // in process, the workspace tells its progress
				content = io.TeeReader(content, &meter{&a.bar, workspace.Progress{Stage: name, Total: -1}})
			}
			file, err := s.create(name)
			if err == nil {
				_, err = io.Copy(file, content)
			}
			return err
		})
	}
	if err != nil {
		return nil, err
	}
	return s.finish()
}
