package report

import (
	"encoding/hex"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/writ-ledger/writ/events"
)

// AppendOCSF appends a call as one line of JSON: an API Activity event of OCSF 1.6.0, with the profile
// security_control. Its activity is Other, since a tool's name does not say whether it reads or writes.
func AppendOCSF(dst []byte, origin string, decided *events.Event, a *events.ActionProposed, d *events.DecisionMade) []byte {
	w := jsonLine(dst)
	w.raw(`{"class_uid":6003,"class_name":"API Activity","category_uid":6,"category_name":"Application Activity",` +
		`"activity_id":99,"activity_name":"Tool call","type_uid":600399,"type_name":"API Activity: Other"`)
	w.number(`,"time":`, happened(decided, a).UTC().UnixMilli())
	w.raw(severity(a, d))
	w.raw(disposition(a, d))
	w.optional(`,"message":`, d.Reasoning, "")

	w.text(`,"actor":{"app_name":`, a.AgentID)
	w.optional(`,"user":{"uid":`, a.By, "}")
	w.optional(`,"session":{"uid":`, a.SessionID, "}")
	w.text(`},"src_endpoint":{"name":`, a.AgentID)
	w.text(`},"api":{"operation":`, a.ActionType)
	w.optional(`,"request":{"uid":`, a.RequestID, "}")
	w.raw("}")
	w.findings(`,"authorizations":`, d.Findings)

	w.text(`,"metadata":{"version":"1.6.0","profiles":["security_control"],"product":{"name":"Writ","vendor_name":"Writ"},"uid":`, decided.ID)
	w.number(`,"sequence":`, decided.Seq)
	w.number(`,"logged_time":`, decided.Time.UTC().UnixMilli())
	w.text(`,"log_name":`, origin)
	w.text(`,"tenant_uid":`, decided.Workspace)
	if d.EscalationID == "" && d.Approval != nil {
		w.optional(`,"correlation_uid":`, d.Approval.EscalationID, "")
	}
	w.optional(`,"correlation_uid":`, d.EscalationID, "")

	w.text(`},"unmapped":{"decision":`, d.Decision.String())
	w = strconv.AppendBool(append(w, `,"went_ahead":`...), d.WentAhead)
	w.optional(`,"policy_set":`, d.PolicySet, "")
	w.optional(`,"on_escalate":`, d.Door, "")
	if d.Joined {
		w.raw(`,"joined":true`)
	}
	if d.Approval != nil {
		w.text(`,"approval_id":`, d.Approval.EscalationID)
		w.text(`,"approved_by":`, d.Approval.By)
	}
	w.optional(`,"break_glass":`, grantOf(d), "")
	w.optional(`,"import":`, a.Import, "")
	w.findings(`,"shadow_findings":`, d.Shadow)
	return append(hex.AppendEncode(append(w, `,"event_hash":"`...), decided.Hash[:]), "\"}}\n"...)
}

func severity(a *events.ActionProposed, d *events.DecisionMade) string {
	switch {
	case a.Import != "":
	case grantOf(d) != "":
		return `,"severity_id":4,"severity":"High"`
	case d.Decision == events.Block:
		return `,"severity_id":3,"severity":"Medium"`
	case d.Decision == events.Escalate:
		return `,"severity_id":2,"severity":"Low"`
	}
	return `,"severity_id":1,"severity":"Informational"`
}

func disposition(a *events.ActionProposed, d *events.DecisionMade) string {
	switch {
	case a.Import != "":
		return `,"action_id":3,"action":"Observed","disposition_id":17,"disposition":"Logged"`
	case d.Decision == events.Block:
		return `,"action_id":2,"action":"Denied","disposition_id":2,"disposition":"Blocked"`
	case handedOver(d):
		return `,"action_id":1,"action":"Allowed","disposition_id":99,"disposition":"Handed to the user"`
	case d.Decision == events.Escalate:
		return `,"action_id":2,"action":"Denied","disposition_id":99,"disposition":"Escalated"`
	case d.Approval != nil:
		return `,"action_id":1,"action":"Allowed","disposition_id":8,"disposition":"Approved"`
	}
	return `,"action_id":1,"action":"Allowed","disposition_id":1,"disposition":"Allowed"`
}

// A jsonLine does its own escaping, since a library may choose other escapes in its next version.
type jsonLine []byte

func (w *jsonLine) raw(s string) { *w = append(*w, s...) }

func (w *jsonLine) number(before string, n int64) {
	*w = strconv.AppendInt(append(*w, before...), n, 10)
}

func (w *jsonLine) text(before, s string) {
	out := append(append(*w, before...), '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case unseen(r):
			for _, unit := range utf16.AppendRune(make([]uint16, 0, 2), r) {
				out = appendHex(append(out, `\u`...), rune(unit))
			}
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	out = append(out, '"')
	*w = out
}

func (w *jsonLine) optional(before, s, after string) {
	if s != "" {
		w.text(before, s)
		w.raw(after)
	}
}

// findings writes OCSF's authorization objects.
func (w *jsonLine) findings(before string, findings []events.Finding) {
	if len(findings) == 0 {
		return
	}
	w.raw(before + "[")
	for i, f := range findings {
		if i > 0 {
			w.raw(",")
		}
		w.text(`{"decision":`, f.Decision.String())
		w.text(`,"policy":{"uid":`, f.PolicyID)
		w.text(`,"name":`, f.RuleID)
		w.optional(`,"desc":`, f.Reason, "")
		w.raw("}}")
	}
	w.raw("]")
}
