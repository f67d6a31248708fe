package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/suggest"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) suggestCommand() *cobra.Command {
	request := workspace.SuggestRequest{Margin: new(int64)}
	var out string
	var force bool
	cmd := command("suggest", "Draft a mandate from what agents have done, with no model", func([]string) error {
		// A draft is there to be edited, and a second run must not undo that.
		if _, err := os.Lstat(a.path(out)); out != "" && !force && err == nil {
			return usagef("%s exists: name another file, or replace it with --force", out)
		}
		raw, s, err := fetchPost[workspace.Suggestion](a, "suggest", request)
		if err != nil {
			return err
		}
		if out != "" {
			if err := os.WriteFile(a.path(out), []byte(s.Source), 0o666); err != nil {
				return fmt.Errorf("writing the draft: %w", err)
			}
		}
		a.show(raw, func() {
			if out != "" {
				a.out.suggestion(s, out)
				return
			}
			_, _ = a.out.Write([]byte(s.Source)) // Write keeps the error
			a.err.suggestion(s, s.PolicyID)
		})
		return nil
	})
	flags := cmd.Flags()
	addWindowFlags(cmd, &request.Window)
	flags.StringArrayVar(&request.Agents, "agent", nil, "draft for the agent with this `id`; repeat the flag for each")
	flags.StringArrayVar(&request.Departments, "department", nil, "draft for the department with this `name`; repeat the flag for each")
	flags.StringVar(&request.PolicyID, "id", "suggested", "the draft's `id`")
	flags.StringVar(&request.Decision, "decision", "escalate", "the `verdict` of its rules: escalate or block")
	offer(cmd, "decision", "escalate", "block")
	flags.Int64Var(request.Margin, "margin", suggest.DefaultMargin, "how far above what was used, in `percent`")
	flags.BoolVar(&request.KeepOutliers, "keep-outliers", false, "learn from runaways and outliers too")
	flags.StringVar(&out, "out", "", "write the draft to this `file`, not to standard output")
	flags.BoolVar(&force, "force", false, "with --out: replace a file that exists")
	return cmd
}

func (p *printer) suggestion(s *workspace.Suggestion, name string) {
	p.say("%s: %s from %s. Over %s it makes %s of %s stricter.", bold(name), phrase.Count(len(s.Rules), "rule"), phrase.Count(s.Learnt, "call"),
		periodOf(s.From, s.To), changed(s.Backtest.Stricter, red), phrase.Count(s.Backtest.Replayed, "call"))
	if len(s.Outliers) > 0 {
		p.say("\n%s", yellow("Not taken for normal:"))
	}
	for _, o := range s.Outliers {
		p.say("  %s", o.Message)
	}
	fired := newTable("RULE", "FIRED")
	for _, r := range s.Rules {
		if r.Fired > 0 {
			fired.add(r.RuleID, r.Fired)
		}
	}
	if len(fired.rows) > 0 {
		p.say("")
		p.table(fired)
	}
	p.notes(append(s.Notes, s.Backtest.Notes...))
}
