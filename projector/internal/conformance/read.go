package conformance

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/projector"
)

func second(n int) events.Time { return ledgertest.Start.Add(time.Duration(n) * time.Second) }

func (s *suite) imported(file, request string, at events.Time) []events.Body {
	call := ledgertest.Call(s, `{"agent":"old","tool":"pay","request_id":"`+request+`"}`, events.Block, events.Finding{PolicyID: "legacy"})
	action, _ := call[0].(*events.ActionProposed)
	action.Import, action.OccurredAt = file, &at
	return call
}

// history seals five calls, known by their request ids. In order of time they are e, a, b, d, c.
//
//	second 1  a, b  events 1 to 4
//	second 2  c     events 5 and 6
//	second 3        events 7 to 10 import d, of second 1, and e, of second −9
//	second 4        event 11 finishes the import
func (s *suite) history() {
	s.w.Seal(slices.Concat(
		ledgertest.Call(s, `{"agent":"ann","tool":"pay","session":"s1","request_id":"a","arguments":{"n":9007199254740993,"f":1.50}}`, events.Allow),
		ledgertest.Call(s, `{"agent":"bob","tool":"Größe","request_id":"b","metadata":{"to":"it's"}}`, events.Block,
			events.Finding{PolicyID: "p", RuleID: "cap", Decision: events.Escalate, Reason: "large"}, events.Finding{PolicyID: "q", RuleID: "ban", Reason: "banned"}),
	)...)
	s.w.Seal(ledgertest.Call(s, `{"agent":"ann","tool":" PAY\t","session":"s2","request_id":"c"}`, events.Escalate,
		events.Finding{PolicyID: "p", RuleID: "cap", Decision: events.Escalate, Reason: "q"})...)
	s.w.Seal(slices.Concat(s.imported("sha256:01", "d", second(1)), s.imported("sha256:01", "e", second(-9)))...)
	s.w.Seal(&events.ImportFinished{Import: "sha256:01", Calls: 2})
}

func (s *suite) expectCalls(f projector.Filter, want string) {
	s.Helper()
	got := ""
	for r, err := range s.store.Calls(s.Context(), f) {
		ledgertest.Must(s, err)
		got += r.RequestID
	}
	if got != want {
		s.Errorf("%+v picks %q, want %q", f, got, want)
	}
}

// A text that looks like the line around it must not move the ends of an authorisation.
func (s *suite) authorisation() {
	const text = `é],"policy_set":"collective_limits":[]}} \`
	decision := &events.DecisionMade{Reasoning: text, Semantics: 1, Authorisation: events.Authorisation{
		PolicySet: "sha256:1", Findings: []events.Finding{{Reason: text}}, ToolSchema: &events.SchemaRef{Name: text},
		Limits: []events.LimitState{{Group: text}, {RuleID: text}},
	}}
	s.w.Seal(&events.ActionProposed{Call: events.Call{Payload: []byte("{}")}}, decision)
	s.project()
	want, err := json.Marshal(decision.Authorisation)
	ledgertest.Must(s, err)
	s.expect("SELECT authorisation FROM receipts", string(want))
}

func (s *suite) views() {
	s.history()
	s.project()
	s.expectEvents()
	e := s.w.Events()
	s.expect("SELECT workspace, seq, time, agent_id, session_id, action_type, decision, went_ahead, imported, arguments FROM decisions WHERE seq <> 6 ORDER BY seq",
		`default|2|2026-05-27T09:00:01.000000Z|ann|s1|pay|allow|1|0|{"n":9007199254740993,"f":1.50}`,
		`default|4|2026-05-27T09:00:01.000000Z|bob||Größe|block|0|0|{"to":"it's"}`,
		`default|8|2026-05-27T09:00:01.000000Z|old||pay|block|0|1|{}`,
		`default|10|2026-05-27T08:59:51.000000Z|old||pay|block|0|1|{}`)
	s.expect("SELECT workspace, seq, decision_id, policy_id, rule_id, decision, reason, shadow FROM findings WHERE seq < 6 ORDER BY policy_id",
		"default|4|"+e[4].ID+"|p|cap|escalate|large|0", "default|4|"+e[4].ID+"|q|ban|block|banned|0")
	const authorisation = `{"policy_set":"","policies_triggered":[{"policy_id":"p","rule_id":"cap","decision":"escalate","reason":"q"}],"tool_schema":null,"collective_limits":[]}`
	s.expect("SELECT workspace, decision_id, authorisation, action_line, action_hash, decision_line, decision_hash FROM receipts WHERE seq = 6",
		fmt.Sprintf("default|%s|%s|%s|%s|%s|%s", e[6].ID, authorisation, e[5].Line, e[5].Hash, e[6].Line, e[6].Hash))

	table, err := s.store.Query(s.Context(), "SELECT seq AS n, 0.5 AS half, agent_id, NULL AS blank FROM decisions WHERE seq = 2")
	want := &projector.Table{Columns: []string{"n", "half", "agent_id", "blank"}, Rows: [][]any{{int64(2), 0.5, "ann", nil}}}
	if !reflect.DeepEqual(table, want) {
		s.Errorf("the table is %#v: %v", table, err)
	}
}

func (s *suite) imports() {
	s.w.Seal(s.imported("sha256:01", "a", second(-2))...)
	s.w.Seal(s.imported("sha256:02", "b", second(-1))...)
	for _, want := range []string{"", "b"} {
		s.project()
		s.expectCalls(projector.Filter{}, want)
		for _, view := range []string{"decisions", "findings", "receipts"} {
			s.expect("SELECT count(*) FROM "+view, fmt.Sprint(len(want)))
		}
		s.expect("SELECT count(*) FROM events", fmt.Sprint(s.w.Head.Size))
		s.w.Seal(&events.ImportFinished{Import: "sha256:02", Calls: 1})
	}
}

func (s *suite) records() {
	s.history()
	s.w.Seal(ledgertest.Call(s, `{"agent":"nul\u0000in it","tool":"2026-05-27","session":"007","arguments":{"nul":"\u0000"}}`, events.Allow)...)
	s.project()
	sealed, count := s.w.Events(), 0
	for r, err := range s.store.Calls(s.Context(), projector.Filter{}) {
		ledgertest.Must(s, err)
		want, err := events.RecordOf(&sealed[r.Seq-1], &sealed[r.Seq])
		if count++; err != nil || !bytes.Equal(r.Payload, want.Payload) || fmt.Sprint(*r) != fmt.Sprint(want) {
			s.Errorf("read %+v\nwant %+v: %v", *r, want, err)
		}
	}
	if count != 6 {
		s.Errorf("%d of 6 calls came back", count)
	}
}

func (s *suite) filters() {
	s.history()
	s.project()
	for _, c := range []struct {
		filter projector.Filter
		want   string
	}{
		{projector.Filter{}, "eabdc"},
		{projector.Filter{NewestFirst: true}, "cdbae"},
		{projector.Filter{Size: 5}, "ab"},
		{projector.Filter{Size: 11}, "abc"},
		{projector.Filter{Size: 12}, "eabdc"},
		{projector.Filter{From: second(1)}, "abdc"},
		{projector.Filter{From: second(1) + 1}, "c"},
		{projector.Filter{To: second(2)}, "eabd"},
		{projector.Filter{From: second(2), To: second(2)}, ""},
		{projector.Filter{DecisionID: s.w.Events()[4].ID}, "b"},
		{projector.Filter{DecisionID: s.w.Events()[3].ID}, ""},
		{projector.Filter{AgentID: "ann"}, "ac"},
		{projector.Filter{AgentID: "ANN"}, ""},
		{projector.Filter{AgentID: "' OR ''='"}, ""},
		{projector.Filter{SessionID: "s2"}, "c"},
		{projector.Filter{ActionType: "Pay"}, "eadc"},
		{projector.Filter{ActionType: "GRÖSSE"}, "b"},
		{projector.Filter{PolicyID: "p"}, "bc"},
		{projector.Filter{PolicyID: "q"}, "b"},
		{projector.Filter{RuleID: "cap"}, "bc"},
		{projector.Filter{RuleID: "p"}, ""},
		{projector.Filter{PolicyID: "q", RuleID: "ban"}, "b"},
		{projector.Filter{PolicyID: "q", RuleID: "cap"}, ""},
		{projector.Filter{Decision: new(events.Block)}, "ebd"},
		{projector.Filter{AgentID: "ann", PolicyID: "p", Decision: new(events.Escalate)}, "c"},
	} {
		s.expectCalls(c.filter, c.want)
	}
}

func (s *suite) paging() {
	s.history()
	s.project()
	for want, newestFirst := range map[string]bool{"eabdc": false, "cdbae": true} {
		f := projector.Filter{NewestFirst: newestFirst}
		for i := range want {
			for r, err := range s.store.Calls(s.Context(), f) {
				ledgertest.Must(s, err)
				f.After = &projector.Cursor{Time: r.Time, Seq: r.Seq}
				break
			}
			s.expectCalls(f, want[i+1:])
		}
	}
}

func (s *suite) refuse(statement, want string) {
	s.Helper()
	table, err := s.store.Query(s.Context(), statement)
	if mistake, ok := errors.AsType[*projector.QueryError](err); !ok || !strings.Contains(mistake.Message, want) {
		s.Errorf("%q gave %v, %v", statement, table, err)
	}
}

func (s *suite) readOnly() {
	s.history()
	s.project()
	for _, statement := range []string{
		"DROP VIEW events", "DROP TABLE events", "DELETE FROM events", "INSERT INTO events (seq) VALUES (99)",
		"CREATE TABLE mine (n INTEGER)", "SELECT 1; DROP VIEW events", "SELECT 1; SELECT 2",
	} {
		s.refuse(statement, "")
	}
	s.expect("SELECT ';' -- a comment; of no weight\n;", ";")
	s.expectEvents()
}

func (s *suite) mistakes() {
	s.refuse("SELECT colour FROM events", "colour")
	s.refuse("SELECT 1 FROM nowhere", "nowhere")
	for _, statement := range []string{"", " ; ", "-- nothing", "SELEC 1", "SELECT 'open"} {
		s.refuse(statement, "")
	}
}
