package phrase

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/writ-ledger/writ/events"
)

// Title names a policy or its shadow version.
func Title(id string, shadow bool) string {
	if shadow {
		return id + " (shadow)"
	}
	return id
}

// Limit says where a counter stood.
func Limit(l events.LimitState) string {
	used := fmt.Sprintf("%d of %s calls", l.Count, l.Limit)
	if l.Sum != nil {
		used = fmt.Sprintf("a sum of %s of %s", l.Sum, l.Limit)
	}
	span := fmt.Sprintf("%d seconds", l.Window)
	if l.Period != "" {
		span = "the " + l.Period + " until " + Time(l.ResetsAt)
	}
	return fmt.Sprintf("%s/%s: %s in %s, %s left; %s %s, %s", l.PolicyID, l.RuleID, used, span, l.Remaining, l.Scope, l.Group, Count(l.Members, "member"))
}

// Guard says what a model answered.
func Guard(g events.GuardAnswer) string {
	name := Title(g.PolicyID+"/"+g.RuleID, g.Shadow)
	if g.Confidence == nil {
		return fmt.Sprintf("%s: the model is %s (%s)", name, g.Answer, g.Cause)
	}
	return fmt.Sprintf("%s: %s says that the call %s, with a confidence of %s", name, g.Model, g.Answer, g.Confidence)
}

// Item says what a piece of a charter's evidence shows.
func Item(item events.Item) string {
	switch item.Type {
	case events.GateResult:
		return strings.TrimLeft(fmt.Sprintf("%s %s %s: %s", item.ConstraintID, item.Gate, item.Verdict, item.Why), " ")
	case events.SoDCheck:
		if item.RuleID == "" {
			return "separation of duties: " + item.Why
		}
		return fmt.Sprintf("%s %s: %s as %s", item.RuleID, item.Verdict, cmp.Or(item.Actor, "no actor"), strings.Join(item.Roles, " and "))
	case events.Delegation:
		return fmt.Sprintf("%s delegated to %s", item.From, cmp.Or(item.To, "someone whom the charter does not name"))
	}
	return strings.TrimSpace(item.Type + " " + item.GrantID)
}

// Facts says what contracts saw in a call.
func Facts(f events.Facts) string {
	text := fmt.Sprintf("%s: %s; %s", f.PolicyID, cmp.Or(strings.Join(f.Families, ", "), "no family"), cmp.Or(strings.Join(f.Tool, ", "), "no fact holds"))
	if s := f.Session; s != nil {
		text += fmt.Sprintf("; session: calls %d, files_read %d, files_written %d, secrets_read %d, egress_calls %d, commands_run %d",
			s.Calls, s.FilesRead, s.FilesWritten, s.SecretsRead, s.EgressCalls, s.CommandsRun)
	}
	return text
}
