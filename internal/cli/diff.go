package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) diffCommand() *cobra.Command {
	var tools string
	cmd := command("diff FILE [FILE]", "Say what a draft changes in the version in force, or the second file in the first", func(args []string) error {
		drafts, toolFile, err := a.drafts(args, tools)
		if err != nil {
			return err
		}
		request := workspace.DiffRequest{ValidateRequest: workspace.ValidateRequest{Draft: drafts[len(drafts)-1], Tools: toolFile}}
		if len(drafts) > 1 {
			request.Before = &drafts[0]
		}
		return post(a, "diff", request, func(c *workspace.Compared) {
			switch a.warn(c.Warnings); {
			case request.Before != nil:
				a.out.say("%s, from %s to %s", bold(c.PolicyID), drafts[0].Name, drafts[1].Name)
			case c.Against == 0:
				a.out.say("%s, of which no version is in force", bold(c.PolicyID))
			default:
				a.out.say("%s, against version %s", bold(c.PolicyID), c.Against)
			}
			if a.out.diff(c.Diff); len(c.Diff) == 0 {
				a.out.say("Nothing changes.")
			}
		})
	})
	addToolsFlag(cmd, &tools)
	return cmd
}

var signs = map[string]string{"added": "+", "removed": "-", "changed": "~", "renamed": "~"}

func (p *printer) diff(differences []evaluator.Difference) {
	for _, d := range differences {
		effect := yellow(d.Effect)
		switch d.Effect {
		case "stricter":
			effect = red(d.Effect)
		case "neither":
			effect = dim(d.Effect)
		}
		p.say("  %s %s: %s", signs[d.Kind], effect, d.Summary)
		for _, e := range []*evaluator.Example{d.Looser, d.Stricter} {
			if e == nil {
				continue
			}
			where := ""
			if e.Masked {
				where = ", by this rule alone"
			}
			if len(e.Calls) == 1 && where == "" {
				p.say("      %s → %s: %s", e.Before, e.After, describeStep(&e.Calls[0], false))
				continue
			}
			p.say("      %s → %s, for the last of these calls%s:", e.Before, e.After, where)
			p.calls("        ", e.Calls, false)
		}
	}
}

func (p *printer) calls(indent string, steps []evaluator.Step, verdicts bool) {
	if len(steps) == 0 {
		p.say(indent+"%s", dim("(left out, for their size)"))
	}
	sessions := slices.ContainsFunc(steps, func(s evaluator.Step) bool { return sessionOf(&s) != sessionOf(&steps[0]) })
	for i := range steps {
		if text := describeStep(&steps[i], sessions); verdicts {
			p.say(indent+"%s  %s", steps[i].Decision, text)
		} else {
			p.say(indent+"%s", text)
		}
	}
}

func parsed(json []byte) *value.Value {
	v, _ := value.Parse(json, limit.DocumentMaxLevels) // the reply has been read as JSON
	return &v
}

func flow(json []byte) string { return source.Flow(parsed(json)) }

func sessionOf(s *evaluator.Step) string {
	return cmp.Or(parsed(s.Call).Get("session"), new(value.Value)).Text
}

func describeStep(s *evaluator.Step, session bool) string {
	call := parsed(s.Call)
	var words []string
	take := func(key string) (text string) {
		if v := call.Get(key); v != nil {
			if text = v.Text; v.Is(value.Object) {
				text = source.Flow(v)
			}
		}
		call.Delete(key)
		return text
	}
	add := func(given bool, format string, args ...any) {
		if given {
			words = append(words, strings.TrimSpace(fmt.Sprintf(format, args...)))
		}
	}
	seconds := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) + " s" }
	add(s.At > 0, "at %s:", seconds(s.At))
	add(s.Repeat > 1, "%d ×", s.Repeat)
	add(true, "%s", take("agent"))
	add(len(s.Departments) > 0, "(%s)", strings.Join(s.Departments, ", "))
	add(s.Unset, "(not set by an admin)")
	add(true, "%s %s", take("tool"), take("arguments"))
	if !session {
		call.Delete("session")
	}
	add(len(call.Items) > 0, "with %s", source.Flow(call))
	add(s.Case != nil, "in the case %s", flow(s.Case))
	add(s.Guards != nil, "where a model answers %s", flow(s.Guards))
	add(s.BreakGlass != "", "under break-glass")
	add(s.Every > 0, "every %s", seconds(s.Every))
	return strings.Join(words, " ")
}
