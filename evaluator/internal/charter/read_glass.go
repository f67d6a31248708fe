package charter

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

func (r *fileReader) breakGlass(v *value.Value) {
	if v == nil || v.Is(value.Null) {
		r.noGlass = true
		return
	}
	g := &BreakGlass{Enabled: r.flag(v.Get("enabled"))}
	// While it is off, any key may be left out. Those that are there are still checked.
	block := func(v *value.Value, what, always, ifEnabled string) bool {
		if g.Enabled {
			always, ifEnabled = always+" "+ifEnabled, ""
		}
		return r.mapping(v, what, "incomplete_break_glass", always, ifEnabled)
	}
	if !block(v, "break_glass", "enabled", "expires_after attestation temporary_grants notifications evidence") {
		return
	}
	g.Seconds, g.Tools = r.expiry(v.Get("expires_after")), r.each(v.Get("temporary_grants"), r.tool)
	g.Notifications = r.notifications(v.Get("notifications"))
	if attestation := v.Get("attestation"); block(attestation, "attestation", "", "approver_role requires_reason") {
		approver := attestation.Get("approver_role")
		g.ApproverRole, g.RequiresReason = r.name(approver), r.flag(attestation.Get("requires_reason"))
		if g.ApproverRole != "" && len(r.roles) == 1 && r.roles[g.ApproverRole] {
			r.Errorf(approver, "approver_is_requester", "every agent has the role %s, so each request would come from the role that approves it: name another, which a person's key may hold", approver.Show())
		}
	}
	if evidence := v.Get("evidence"); block(evidence, "the evidence of break_glass", "", "required") {
		g.Evidence = r.evidence(evidence.Get("required"), ToolCall)
	}
	r.form.BreakGlass, r.noGlass = g, !g.Enabled && v.Get("enabled").Is(value.Bool)
}

func (r *fileReader) expiry(v *value.Value) (seconds int64) {
	if !r.usable(v) {
		return 0
	}
	wait, err := time.ParseDuration(strings.TrimSpace(v.Text))
	if err != nil || wait <= 0 || wait%time.Second != 0 {
		r.Errorf(v, "bad_duration", "expires_after must be whole seconds above zero, written with a unit as in 15m or 900s, not %s", v.Show())
	} else if wait > limit.BreakGlassMaxWait {
		r.Errorf(v, "expiry_too_long", "expires_after is %s, and a grant may last at most %dm", v.Show(), limit.BreakGlassMaxWait/time.Minute)
	}
	return int64(wait / time.Second)
}

// notifications has one entry for each target, so that nobody is told twice.
func (r *fileReader) notifications(list *value.Value) (all []Notification) {
	byTarget := map[string][]string{}
	for _, v := range r.items(list) {
		r.mapping(v, "a notification", "incomplete_notification", "target on_events", "")
		target := r.address(v.Get("target"))
		byTarget[target] = append(byTarget[target], r.each(v.Get("on_events"), r.glassEvent)...)
	}
	for _, target := range slices.Sorted(maps.Keys(byTarget)) {
		slices.Sort(byTarget[target])
		all = append(all, Notification{Target: target, Events: slices.Compact(byTarget[target])})
	}
	return all
}

func (r *fileReader) glassEvent(v *value.Value) string {
	word := strings.TrimPrefix(value.Fold(v.Text), "breakglass.")
	if at := max(slices.Index(eventWords, word), slices.Index(pastWords, word)); at >= 0 {
		return eventWords[at]
	}
	return r.word(v, "unknown_event", eventWords...)
}
