package compare

import (
	"iter"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/events"
)

// eventsView alone shows the calls of an import that has not finished.
const eventsView = "events"

// Views describes the public views as docs/sql.md does, and shares nothing with the SQL that defines them.
func Views(rows func(view string) iter.Seq2[Row, error]) []Relation {
	view := func(name, columns string, expect func(*Fact) []Row) Relation {
		return Relation{Name: name, Columns: strings.Fields("workspace seq " + columns), Expect: expect, Rows: rows(name)}
	}
	return []Relation{
		view(eventsView, "id time type hash line", eventRows),
		view("decisions", "decision_id time agent_id session_id request_id action_type decision went_ahead imported arguments escalation_id approval_id", decisionRows),
		view("findings", "decision_id policy_id rule_id decision reason shadow", findingRows),
		view("outcomes", "time decision_id status duration_ms result_hash", outcomeRows),
		view("receipts", "decision_id authorisation action_line action_hash decision_line decision_hash", receiptRows),
	}
}

func eventRows(f *Fact) []Row {
	return []Row{{f.Workspace, f.Seq, f.ID, f.Time.String(), f.Type, f.Hash.String(), string(f.Line)}}
}

func decisionRows(f *Fact) []Row {
	if !f.Counted {
		return nil
	}
	r, approval := f.Call, ""
	if r.Approval != nil {
		approval = r.Approval.EscalationID
	}
	arguments, _ := r.Arguments() // the gate has parsed every payload that it sealed
	return []Row{{f.Workspace, f.Seq, f.ID, r.Time.String(), r.AgentID, r.SessionID, r.RequestID, r.ActionType,
		r.Decision.String(), Flag(r.WentAhead), Flag(r.Import != ""), string(arguments), r.EscalationID, approval}}
}

func findingRows(f *Fact) (rows []Row) {
	if !f.Counted {
		return nil
	}
	for shadow, findings := range [][]events.Finding{f.Call.Findings, f.Call.Shadow} {
		for _, found := range findings {
			rows = append(rows, Row{f.Workspace, f.Seq, f.ID, found.PolicyID, found.RuleID, found.Decision.String(), found.Reason, int64(shadow)})
		}
	}
	return rows
}

func outcomeRows(f *Fact) []Row {
	o, ok := f.Body.(*events.OutcomeRecorded)
	if !ok {
		return nil
	}
	var duration any
	if o.DurationMS != nil {
		duration = *o.DurationMS
	}
	return []Row{{f.Workspace, f.Seq, f.Time.String(), o.DecisionID, o.Status, duration, o.ResultHash}}
}

func receiptRows(f *Fact) []Row {
	if !f.Counted {
		return nil
	}
	var line struct {
		Data struct { // as they were sealed, which need not be how this build would write them
			PolicySet  jsontext.Value `json:"policy_set"`
			Findings   jsontext.Value `json:"policies_triggered"`
			ToolSchema jsontext.Value `json:"tool_schema"`
			Limits     jsontext.Value `json:"collective_limits"`
		} `json:"data"`
	}
	_ = json.Unmarshal(f.Line, &line) // its body has just been read
	d := &line.Data
	authorisation := `{"policy_set":` + string(d.PolicySet) + `,"policies_triggered":` + string(d.Findings) +
		`,"tool_schema":` + string(d.ToolSchema) + `,"collective_limits":` + string(d.Limits) + "}"
	return []Row{{f.Workspace, f.Seq, f.ID, authorisation, string(f.Action.Line), f.Action.Hash.String(), string(f.Line), f.Hash.String()}}
}
