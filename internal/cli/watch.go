package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/witness"
)

func (a *app) watchCommand() *cobra.Command {
	var key, dir string
	var every, patience time.Duration
	var once bool
	cmd := command("watch", "Keep a server's checkpoints, and exit if its log is ever forked or rolled back", func([]string) (err error) {
		if every <= 0 || patience <= 0 {
			return usagef("--every and --patience must be longer than nothing")
		}
		w := &witness.Watch{Dir: a.path(dir)}
		if w.Key, err = a.verifierKey("--key", key); err == nil {
			w.Client, err = a.api()
		}
		if err == nil {
			err = w.Resume()
		}
		if err != nil {
			return err
		}
		defer a.interruptible()()
		if !once {
			err = w.Run(a.ctx, every, patience, a.showSighting)
		} else if seen, failure := w.Look(a.ctx); failure == nil {
			a.showSighting(seen, nil)
		} else {
			err = failure
		}
		if fault.Of(err) == fault.BrokenEvidence && !a.json {
			a.err.say("%s", red("ALARM: do not trust this ledger until what follows has been explained."))
		}
		return err
	})
	cmd.Long = cmd.Short + ".\n\nRun it on a machine that the ledger's keepers cannot change, with --server and an auditor's API key.\n" +
		"Exit status: 1 on a fork or a rollback; 2 if the server refuses the key, or is away for too long."
	flags := cmd.Flags()
	flags.StringVar(&key, "key", "", keyUsage)
	flags.StringVar(&dir, "dir", "", "the `folder` of this log's checkpoints")
	flags.DurationVar(&every, "every", time.Minute, "how often to ask")
	flags.DurationVar(&patience, "patience", time.Hour, "how long the server may give no proof")
	flags.BoolVar(&once, "once", false, "ask once and exit, for a scheduler")
	_, _ = cmd.MarkFlagRequired("key"), cmd.MarkFlagRequired("dir")
	return cmd
}

func (a *app) showSighting(s *witness.Sighting, failure error) {
	if failure != nil {
		a.err.say("%s: %s", yellow("warning"), failure.Error())
		return
	}
	_ = a.showOwn(s, func() { // nothing in it can fail to encode
		switch s.Before {
		case 0:
			a.out.say("%s has %s. Kept as %s, the first in its folder.", s.Origin, phrase.Count(s.Size, "event"), s.File)
		case s.Size:
			a.out.say("%s still has the same %s.", s.Origin, phrase.Count(s.Size, "event"))
		default:
			a.out.say("%s has grown from %s to %s, and nothing was rewritten. Kept as %s.", s.Origin, s.Before, phrase.Count(s.Size, "event"), s.File)
		}
	})
}
