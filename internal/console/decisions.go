package console

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/when"
	"github.com/writ-ledger/writ/internal/workspace"
)

const timeHint = "2026-06-01 14:00, or 7d"

// times reads the fields from and to, and notes beside each what is wrong with it.
func (v *visit) times() (w workspace.Window, err error) {
	for _, name := range []string{"from", "to"} {
		if v.typed(name) != "" {
			if _, wrong := when.Bound(v.typed(name), v.workspace.Clock()); wrong != nil {
				err = errors.Join(err, v.blame(name, fault.Malformed.Errorf("%w", wrong)))
			}
		}
	}
	return workspace.Window{From: v.typed("from"), To: v.typed("to")}, err
}

func decisions(v *visit) error {
	window, err := v.times()
	page := new(workspace.Decisions)
	policy, rule := v.typed("policy"), v.typed("rule")
	if first, rest, found := strings.Cut(rule, "/"); found && policy == "" { // as the table shows it, unless it is a contract's own name
		if _, err := v.workspace.Policy(v.ctx, v.caller, first, workspace.PolicyQuery{}); err == nil {
			policy, rule = first, rest
		}
	}
	if err == nil && v.faults == nil {
		page, err = v.workspace.Decisions(v.ctx, v.caller, workspace.DecisionFilter{
			AgentID: v.get("agent"), SessionID: v.get("session"), ActionType: v.typed("action"), Decision: v.get("decision"),
			PolicyID: policy, RuleID: rule, DecisionID: v.typed("id"), Shadow: v.has("shadow"),
			Window: window, Limit: pageRows, Cursor: v.get("cursor"),
		})
	}
	if errors.Is(err, fault.Malformed) {
		page, err = new(workspace.Decisions), v.blame(noField, err)
	}
	if err != nil {
		return err
	}
	common := v.fields(
		form.Control{Name: "agent", Label: "Agent"},
		form.Control{Name: "action", Label: "Tool"},
		form.Control{Name: "decision", Label: "Verdict", Options: form.Options("", "Any", "allow", "Allow", "escalate", "Escalate", "block", "Block")},
	)
	rare := v.fields(
		form.Control{Name: "from", Label: "From", Hint: timeHint}, form.Control{Name: "to", Label: "Before", Hint: timeHint},
		form.Control{Name: "policy", Label: "Policy"}, form.Control{Name: "rule", Label: "Rule"},
		form.Control{Name: "session", Label: "Session"}, form.Control{Name: "id", Label: "Decision id"},
		form.Control{Name: "shadow", Label: "Findings of", Options: form.Options("", "Enforced versions", "true", "Shadow versions")},
	)
	given := func(c *form.Control) bool { return c.Value != "" }
	return v.show("decisions", data{
		"Title": "Decisions", "Page": page, "Common": common, "Rare": rare, "Refused": v.faults != nil,
		"Narrow": slices.ContainsFunc(rare, given), "Filtered": slices.ContainsFunc(slices.Concat(common, rare), given),
		"Live": v.has("live") && !v.has("cursor"), "Paged": v.has("cursor"),
	})
}

// A moment is a call on a timeline.
type moment struct {
	workspace.Decision
	Gap string // since the call before
}

// timeline takes calls with the newest first, and puts them in their order.
func timeline(calls []workspace.Decision) (moments []moment) {
	var last events.Time
	for _, d := range slices.Backward(calls) {
		m := moment{Decision: d}
		if gap := d.Time.UTC().Sub(last.UTC()); last != 0 && gap < time.Second {
			m.Gap = gap.Round(time.Millisecond).String()
		} else if last != 0 {
			m.Gap = gap.Round(time.Second).String()
		}
		moments, last = append(moments, m), d.Time
	}
	return moments
}

func session(v *visit) error {
	if !v.has("agent") {
		return v.goTo(link("decisions"))
	}
	filter := workspace.DecisionFilter{AgentID: v.get("agent"), SessionID: v.get("session"), Limit: pageRows, Cursor: v.get("cursor")}
	page, err := v.workspace.Decisions(v.ctx, v.caller, filter)
	if err != nil {
		return err
	}
	return v.show("session", data{"Title": "Timeline of " + filter.AgentID, "Filter": filter, "Moments": timeline(page.Decisions), "Earlier": page.NextCursor})
}
