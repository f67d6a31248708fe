package conformance

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/projector"
)

// everything adds to history a row for each other relation.
//
//	event 12         an outcome
//	event 13         a case
//	events 14 and 15 a call of an import that has not finished
func (s *suite) everything() {
	s.history()
	s.w.Seal(&events.OutcomeRecorded{DecisionID: s.w.Events()[2].ID, Status: "ok", DurationMS: new(int64(7))},
		&events.CaseSet{AgentID: "ann", SessionID: "s1", Payload: []byte(`{"tier":1}`)})
	s.w.Seal(s.imported("sha256:02", "f", second(-3))...)
}

func (s *suite) compare(log ledger.Log) *projector.Comparison {
	s.Helper()
	c, err := s.backend.Compare(log)
	ledgertest.Must(s, err)
	return c
}

// describe writes each difference as its view, seq, kind and columns.
func describe(c *projector.Comparison) string {
	var all []string
	for _, d := range c.Differences {
		seq := "-"
		if d.Seq != nil {
			seq = fmt.Sprint(*d.Seq)
		}
		all = append(all, strings.Join(append([]string{d.View, seq, d.Kind}, d.Columns...), " "))
	}
	return strings.Join(all, "; ")
}

func (s *suite) expectSound(log ledger.Log) *projector.Comparison {
	s.Helper()
	c := s.compare(log)
	if c.Total != 0 {
		s.Errorf("a sound store has %d differences: %s", c.Total, describe(c))
	}
	return c
}

func (s *suite) sound() {
	s.everything()
	if c := s.expectSound(ledgertest.NewLog(s.w.Batches...)); c.Events != 0 || len(c.Rows) != 5 {
		s.Errorf("an empty store gave %+v", c)
	}
	const odd = "é\x00\"\\/<\u2028😀\x7f'"
	text, _ := json.Marshal(odd)
	finding := events.Finding{PolicyID: "p", RuleID: "r", Reason: odd}
	call := ledgertest.Call(s, fmt.Sprintf(`{"agent":%s,"tool":"007","session":"1e3","arguments":{%[1]s:[%[1]s,"\ud83d\ude00\/",1E+400,-0.0,{}]}}`, text), events.Block, finding, finding)
	call[1].(*events.DecisionMade).Annex = events.Annex{EscalationID: "E", Approval: &events.Approval{EscalationID: "A"}, Shadow: []events.Finding{finding}}
	s.w.Seal(call...)
	for _, metadata := range []string{`{"arguments":[1]}`, `{"Arguments":{"a":1}}`, `{"arguments\u0000":{"a":1},"arguments":{"a":2}}`} {
		s.w.Seal(ledgertest.Call(s, `{"agent":"a","tool":"t","metadata":`+metadata+`}`, events.Allow)...)
	}
	s.w.Seal(&events.OutcomeRecorded{DecisionID: "D", Status: "error", ResultHash: "00"})
	s.project()
	size := s.w.Head.Size
	s.w.Seal(&events.ImportFinished{Import: "sha256:02", Calls: 1}) // which the store has yet to hear of
	c := s.expectSound(ledgertest.NewLog(s.w.Batches...))
	if want := map[string]int64{"events": size, "decisions": 9, "findings": 8, "outcomes": 2, "receipts": 9}; c.Events != size || !reflect.DeepEqual(c.Rows, want) {
		s.Errorf("compared %v of %d events, want %v", c.Rows, c.Events, want)
	}
}

// A restless log has the ledger and the store move on whenever it is read.
type restless struct {
	ledger.Log
	move func()
}

func (r restless) Read(ctx context.Context, from int64) iter.Seq2[events.Batch, error] {
	r.move()
	return r.Log.Read(ctx, from)
}

func (s *suite) moving() {
	s.everything()
	s.project()
	size, file := s.w.Head.Size, 2
	c := s.expectSound(restless{s.log, func() {
		s.w.Calls(2)
		s.w.Seal(&events.ImportFinished{Import: fmt.Sprintf("sha256:%02d", file), Calls: 1})
		file++
		s.w.Seal(s.imported(fmt.Sprintf("sha256:%02d", file), "", second(-file))...)
		s.project()
	}})
	if c.Events != size || s.w.Head.Size == size {
		s.Errorf("%d events were compared, of %d at first and %d at last", c.Events, size, s.w.Head.Size)
	}
}

func (s *suite) manyDifferences() {
	const calls = limit.ComparisonMaxDifferences + 20
	s.w.Calls(calls)
	s.project()
	ledgertest.Must(s, s.backend.Exec(tampering{both: "UPDATE call_rows SET agent_id = 'x' WHERE 1"}.in(s.dialect)))
	c := s.compare(s.log)
	if c.Total != calls || len(c.Differences) != limit.ComparisonMaxDifferences {
		s.Fatalf("%d differences, of which %d are named", c.Total, len(c.Differences))
	}
	want := projector.Difference{View: "decisions", Seq: new(int64(2)), Kind: "changed", Columns: []string{"agent_id"}, DecisionID: s.w.Events()[2].ID}
	if !reflect.DeepEqual(c.Differences[0], want) {
		s.Errorf("the first is %+v", c.Differences[0])
	}
}

func (s *suite) foreignDiffers() {
	restored := s.w.Fork()
	s.w.Calls(1)
	s.project()
	if got, want := describe(s.compare(ledgertest.NewLog(restored.Batches...))),
		"watermark - changed; events 1 added; events 2 added; decisions 2 added; receipts 2 added"; got != want {
		s.Errorf("after a restore: %s", got)
	}
	restored.Calls(1)
	if got := describe(s.compare(ledgertest.NewLog(restored.Batches...))); !strings.HasPrefix(got, "watermark - changed; events 1 changed id hash line;") {
		s.Errorf("after a fork: %s", got)
	}
}

func (s *suite) damagedLedger() {
	s.w.Calls(1)
	s.project()
	forged := ledgertest.Clone(s.w.Batches)
	forged[1].Signature[0]++
	if c, err := s.backend.Compare(ledgertest.NewLog(forged...)); !errors.Is(err, ledger.ErrDamaged) {
		s.Errorf("a forged ledger gave %+v, %v", c, err)
	}
}
