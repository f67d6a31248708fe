package console

import (
	"cmp"
	"errors"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/workspace"
)

var statuses = form.Options("pending", "Waiting", "approved", "Approved", "used", "Used", "rejected", "Rejected", "expired", "Expired")

func escalations(v *visit) error {
	filter := workspace.EscalationFilter{Status: cmp.Or(v.get("status"), statuses[0].Value), Limit: pageRows, Cursor: v.get("cursor")}
	page, err := v.workspace.Escalations(v.ctx, v.caller, filter)
	if err != nil {
		return err
	}
	return v.show("escalations", data{"Title": "Escalations", "Page": page, "Filter": filter, "Statuses": statuses})
}

const leadUpCalls = 5

func escalation(v *visit) error {
	e, err := v.workspace.Escalation(v.ctx, v.caller, v.PathValue("id"))
	if err != nil {
		return err
	}
	d := data{
		"Title": "Escalation", "Escalation": e,
		"Reason": v.field(form.Control{Name: "reason", Label: "Your reason", Type: form.Area, Required: true, Hint: "It is sealed with your answer."}),
	}
	// An approver can answer while the projection is down.
	if before, err := v.workspace.EscalationSession(v.ctx, v.caller, e.EscalationID); err != nil {
		d["Unread"] = err.Error()
	} else {
		calls := before.Decisions
		d["Moments"], d["More"] = timeline(calls[:min(len(calls), leadUpCalls)]), len(calls) > leadUpCalls
	}
	return v.show("escalation", d)
}

func resolve(v *visit) error {
	r := workspace.Resolution{Resolution: v.get("resolution"), Reason: v.get("reason")}
	done, err := v.workspace.Resolve(v.ctx, v.caller, v.PathValue("id"), r)
	switch {
	case errors.Is(err, fault.Malformed), errors.Is(err, fault.TooLarge):
		return v.refuse("reason", err, escalation)
	case err != nil:
		return v.refuse(noField, err, escalation)
	}
	return v.goTo(link("escalations/"+done.EscalationID, "done", r.Resolution))
}
