package vault

import (
	"cmp"
	"io"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/report"
)

// An account retells the sealed lines, for people and for other tools. The exporter writes it out, and
// the verifier makes it again and compares. Each part may be nil.
type account struct {
	of        *manifest
	report    *report.Report
	csv, ocsf io.Writer

	action *events.ActionProposed // of the event before
	row    []byte
}

func (t *account) begin() error {
	if t.csv == nil {
		return nil
	}
	_, err := io.WriteString(t.csv, report.CSVHeader)
	return err
}

func (t *account) cite(e *events.Event) {
	if t.report != nil {
		t.report.Cite(e)
	}
}

func (t *account) add(e *events.Event) error {
	action := t.action
	if t.action = nil; t.of.Window.bounds(e) {
		if e.Time < t.of.Window.From {
			t.cite(e)
		}
		return nil
	}
	body, _ := e.Body() // an event of a later build is told by its type
	switch b := body.(type) {
	case *events.ActionProposed:
		t.action = b
	case *events.DecisionMade:
		if action != nil {
			return t.call(e, action, b)
		}
	default:
		if t.report != nil {
			t.report.Add(e)
		}
	}
	return nil
}

func (t *account) call(e *events.Event, action *events.ActionProposed, d *events.DecisionMade) (err error) {
	if t.report != nil {
		t.report.Call(e, action, d)
	}
	if action.AgentID != cmp.Or(t.of.AgentID, action.AgentID) {
		return nil
	}
	if t.csv != nil {
		t.row = report.AppendCSV(t.row[:0], e, action, d)
		_, err = t.csv.Write(t.row)
	}
	if t.ocsf != nil && err == nil {
		t.row = report.AppendOCSF(t.row[:0], t.of.Origin, e, action, d)
		_, err = t.ocsf.Write(t.row)
	}
	return err
}

// writeReport needs a manifest that is complete.
func (t *account) writeReport(w io.Writer, keys Head, c Checkpoint) error {
	m := t.of
	return t.report.WriteHTML(w, report.Scope{
		Workspace: m.Workspace, Origin: m.Origin, Keys: keys.Keys(), From: m.Window.From, To: m.Window.To, Start: m.From, End: m.To, ReachesEnd: !m.Closed(),
		First: m.Window.First, Last: m.Window.First + m.Events - 1, Size: c.Size, Root: c.Root,
		AgentID: m.AgentID, Payloads: !m.NoPayloads, CSV: m.CSV, OCSF: m.OCSF,
	})
}

// holds says whether the export must have e's payload, and whether it may. An outcome's line does not
// name its agent.
func (m *manifest) holds(e *events.Event) (must, may bool) {
	if _, stated := e.StatedPayloadHash(); !stated || m.NoPayloads || m.Window.bounds(e) {
		return false, false
	}
	switch body, _ := e.Body(); b := body.(type) {
	case *events.ActionProposed:
		must = m.AgentID == "" || b.AgentID == m.AgentID
		return must, must
	case *events.CaseSet:
		must = m.AgentID == "" || b.AgentID == m.AgentID
		return must, must
	}
	return m.AgentID == "", true
}
