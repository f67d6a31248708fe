package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) projectCommand() *cobra.Command {
	var rebuild, follow bool
	var cmd *cobra.Command
	cmd = command("project", "Run the projector alone, until it is interrupted", func([]string) error {
		name, err := a.openHere("project")
		if err != nil {
			return err
		}
		defer a.interruptible()()
		w, err := a.node.Open(a.ctx, name)
		if err != nil {
			return err
		}
		var reached struct {
			Events int64 `json:"events"`
		}
		reached.Events, err = w.Project(a.ctx, workspace.SystemUser(userName()), rebuild)
		if a.bar.clear(); err == nil {
			err = a.showOwn(&reached, func() { a.out.say("The projection shows all %s of the ledger.", phrase.Count(reached.Events, "event")) })
		}
		if err == nil && (follow || !rebuild && !cmd.Flags().Changed("follow")) {
			a.err.say("Following the ledger. Interrupt to stop.")
			<-a.ctx.Done()
		}
		return err
	})
	cmd.Flags().BoolVar(&rebuild, "rebuild", false, "empty the projection, build it again, and exit")
	cmd.Flags().BoolVar(&follow, "follow", false, "whether to go on once it has caught up; the default without --rebuild")
	return cmd
}

func (a *app) migrateCommand() *cobra.Command {
	var to string
	cmd := command("migrate", "Move a workspace to the backends that the flags name, or back", func([]string) error {
		switch {
		case to != "" && to != "embedded" && to != "kafka":
			return usagef("--to is kafka or embedded")
		case to == "kafka" && a.kafka == "", to == "" && a.kafka == "" && a.clickHouse == "":
			return usagef("say where to: give --kafka, --clickhouse or --to embedded")
		}
		name, err := a.openHere("migrate")
		if err != nil {
			return err
		}
		m, err := a.node.Migrate(a.ctx, name, to == "embedded")
		if a.bar.clear(); err != nil {
			return err
		}
		return a.showOwn(m, func() {
			if m.From.Kafka != m.To.Kafka {
				a.out.say("Copied %s. All %s verify in the new ledger, and the old one is left as it was.", phrase.Count(m.Copied, "event"), m.Events)
			} else if !m.Changed {
				a.out.say("There is nothing to move.")
			}
			a.out.say("In this folder, the workspace %s now opens with %s.", name, m.To)
			a.noteOthers(name, "Each moves by itself")
		})
	})
	cmd.Long = cmd.Short + ".\n\nStop every node first. Every sealed byte is kept, and after an interruption it can be run again."
	cmd.Flags().StringVar(&to, "to", "", "embedded, to move back; --kafka then names the source")
	return cmd
}

// noteOthers is for a command on one workspace that could be taken for one on the whole data folder.
func (a *app) noteOthers(name, what string) {
	if a.node == nil {
		return
	}
	all, _ := a.node.Folder.Workspaces() // the command has just read the folder
	if others := slices.DeleteFunc(all, func(other string) bool { return other == name }); len(others) > 0 {
		a.out.notes([]string{fmt.Sprintf("The data folder has other workspaces: %s. %s, with --workspace.", phrase.Shorten(strings.Join(others, ", "), 300), what)})
	}
}

func (a *app) intakeCommand() *cobra.Command {
	var yes bool
	reset := command("reset", "Seal that the topic of actions was made anew, so that it is read from its start", func([]string) error {
		if !yes {
			return usagef("on the same topic as before, this would decide every record again: if it is a new one, give --yes")
		}
		return post(a, "intake/reset", nil, func(*workspace.IntakeReset) { a.out.say("The intake reads its topic from the start.") })
	})
	reset.Flags().BoolVarP(&yes, "yes", "y", false, "the topic is a new one")
	request := workspace.SkipRequest{Through: new(int64)}
	skip := command("skip", "Seal that records were answered before a restore, so that they are not decided again", func([]string) error {
		return post(a, "intake/skip", request, func(s *workspace.Skipped) {
			a.out.say("The intake goes on from offset %s of partition %s.", fmt.Sprint(s.Offset), s.Partition)
		})
	})
	skip.Flags().IntVar(&request.Partition, "partition", 0, "the `number` of a partition of the topic of actions")
	skip.Flags().Int64Var(request.Through, "through", 0, "the `offset` of its last record that has an answer")
	_ = skip.MarkFlagRequired("through") // it has just been defined
	return parent("intake", "Recover from a restore, or from a topic of actions that was made anew", reset, skip)
}

func (a *app) clockCommand() *cobra.Command {
	return parent("clock", "Recover from a clock that ran ahead",
		command("reset", "Seal that the ledger's time is wrong and this machine's is right", func([]string) error {
			return post(a, "clock/reset", nil, func(r *workspace.ClockReset) {
				if r.Changed {
					a.out.say("Event time went back from %s to %s. Every limit keeps what it has counted.", r.From, r.To)
				} else {
					a.out.say("The clock is not behind the ledger, so there is nothing to reset.")
				}
			})
		}))
}
