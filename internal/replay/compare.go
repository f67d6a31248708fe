package replay

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

// imported reports whether a call is sealed as an import is: with nothing of a decision but its verdict.
func imported(action *events.ActionProposed, d *events.DecisionMade) bool {
	return action.Import != "" && action.Position > 0 && action.OccurredAt != nil &&
		d.PolicySet == "" && d.Semantics == 0 && len(d.Findings)+len(d.Limits) == 0 && d.Annex.Empty()
}

// doubt says what a gate would have refused about a call before any rule was read, or "". It gives the call
// what its line leaves to the payload.
func (r *replay) doubt(first, second *events.Event, action *events.ActionProposed, recorded *events.DecisionMade) string {
	tree, err := action.Tree()
	if err != nil || !tree.Is(value.Object) {
		return "its payload is not a call"
	}
	text := func(key string) string {
		if member := tree.Get(key); member.Is(value.String) {
			return member.Text
		}
		return ""
	}
	action.OnEscalate = text("on_escalate")
	switch {
	case action.Import != "":
		return "it is marked as imported, and is not sealed as an import is"
	case text("agent_id") != action.AgentID || text("action_type") != action.ActionType || text("session_id") != action.SessionID || text("request_id") != action.RequestID:
		return "its line names another agent, tool, session or request than its payload"
	case first.Time != second.Time || action.OccurredAt != nil:
		return "its action and its decision do not share one time"
	case !r.state.Explains(&action.Call):
		return "it claims to have lost an argument that no mandate in force redacts"
	case recorded.Approval != nil && recorded.Approval.By == action.By && strings.HasPrefix(action.By, "key:"):
		return "the key that approved it also made it"
	}
	return ""
}

// differ says how a recorded decision departs from the one that was due, or "". Prose is not compared,
// since another build may word it differently.
func differ(recorded, due *events.DecisionMade) string {
	switch {
	case recorded.Decision != due.Decision:
		return fmt.Sprintf("it was recorded as %s, and the policies give %s: %s", recorded.Decision, due.Decision, due.Reasoning)
	case recorded.WentAhead != due.WentAhead:
		return "it misstates whether the call went ahead"
	case recorded.PolicySet != due.PolicySet || recorded.Semantics != due.Semantics:
		return otherPolicies
	case !slices.EqualFunc(recorded.Findings, due.Findings, sameFinding):
		return "other rules fire than those that it names"
	case !sameJSON(recorded.Limits, due.Limits):
		return "its collective limits stood otherwise than it says"
	case (recorded.ToolSchema == nil) != (due.ToolSchema == nil) || due.ToolSchema != nil && *recorded.ToolSchema != *due.ToolSchema:
		return "it names another schema than the tool had"
	case !sameJSON(recorded.Facts, due.Facts):
		return "its contracts saw other facts than it says"
	case !sameJSON(recorded.Guards, due.Guards):
		return "it does not hold an answer for exactly the guards that were due"
	case recorded.Annex.Empty() && due.Annex.Empty():
	case !sameJSON([]events.Annex{bare(recorded.Annex)}, []events.Annex{bare(due.Annex)}):
		return "its escalation, approval, shadow findings or evidence are not those that were due"
	}
	return ""
}

// differInPart is differ for a call that lacks a needed argument. stands tells the findings that do not rest on one.
func differInPart(recorded, due *events.DecisionMade, stands func(events.Finding) bool) string {
	if recorded.PolicySet != due.PolicySet || recorded.Semantics != due.Semantics {
		return otherPolicies
	}
	for _, f := range due.Findings {
		unasked := func(a events.GuardAnswer) bool {
			return a.Cause == events.NotAsked && a.PolicyID == f.PolicyID && a.RuleID == f.RuleID
		}
		if recorded.Decision == events.Block && slices.ContainsFunc(due.Guards, unasked) {
			continue // what was lost may have blocked the call first
		}
		if stands(f) && !slices.ContainsFunc(recorded.Findings, func(named events.Finding) bool { return sameFinding(named, f) }) {
			return fmt.Sprintf("it does not name %s/%s, which fires on what was kept: %s", f.PolicyID, f.RuleID, f.Reason)
		}
	}
	if recorded.WentAhead != recorded.GoesAhead(recorded.Decision) || slices.ContainsFunc(recorded.Findings, func(f events.Finding) bool { return f.Decision < recorded.Decision }) {
		return "its verdict is not that of its findings"
	}
	return ""
}

const otherPolicies = "it names other policies or semantics than those in force"

func sameFinding(a, b events.Finding) bool {
	a.Reason = b.Reason
	return a == b
}

// sameJSON goes by what would be sealed, where 1.0 and 1, or no list and an empty one, are alike.
func sameJSON[T any](a, b []T) bool {
	if len(a)+len(b) == 0 {
		return true
	}
	first, errFirst := json.Marshal(a)
	second, errSecond := json.Marshal(b)
	return errFirst == nil && errSecond == nil && bytes.Equal(first, second)
}

// bare returns a copy without prose.
func bare(a events.Annex) events.Annex {
	unreasoned := func(findings []events.Finding) []events.Finding {
		findings = slices.Clone(findings)
		for i := range findings {
			findings[i].Reason = ""
		}
		return findings
	}
	if a.Shadow = unreasoned(a.Shadow); a.Approval != nil {
		a.Approval = new(*a.Approval)
		a.Approval.Waived = unreasoned(a.Approval.Waived)
	}
	if a.Evidence != nil {
		a.Evidence = new(*a.Evidence)
		a.Evidence.Items = slices.Clone(a.Evidence.Items)
		for i := range a.Evidence.Items {
			a.Evidence.Items[i].Why = ""
		}
	}
	return a
}
