package backtest_test

import (
	"reflect"
	"testing"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/sieve"
)

func TestTheSieveNamesWhatADraftCanTouch(t *testing.T) {
	const sized = `{type: metadata, decision: block, action_types: ["Größe_*"], conditions: {field: n, operator: ">", value: 10}}`
	for draft, want := range map[string]sieve.Sieve{
		"{id: p, rules: [" + sized + "," + twoAMinute + "]}":               {Judged: [][]string{{"grösse_", ""}, {"pay"}}, Counted: [][]string{{"pay"}}, Everyone: true},
		"{id: p, agents: [z], departments: [ops], rules: [" + sized + "]}": {Judged: [][]string{{"grösse_", ""}}, Agents: []string{"b", "z"}},
		"{id: p, status: suspended, rules: [" + twoAMinute + "]}":          {Judged: [][]string{{"", ""}, {"pay"}}, Counted: [][]string{{"pay"}}, Everyone: true},
	} {
		o := backtest.Options{Drafts: drafts(t, draft), Agents: map[string][]string{"a": {"hr"}, "b": {"ops"}}}
		if want.Policies = []string{"p"}; !reflect.DeepEqual(o.Sieve(), want) {
			t.Errorf("%s has the sieve %+v", draft, o.Sieve())
		}
	}
}

func TestSettledCallsAreReportedAsIfReplayed(t *testing.T) {
	read := call(0, "b", 1, by("q", events.Escalate))
	read.ActionType = "read"
	o, payments := backtest.Options{Drafts: drafts(t, twoAMinute)}, []events.Record{call(1, "a", 1), call(2, "a", 1), call(3, "a", 1)}
	want := run(t, o, append([]events.Record{read, read}, payments...)...)
	o.Settled = []sieve.Settled{{AgentID: "b", Decision: events.Escalate, Calls: 2, HasFindings: true}}
	if got := run(t, o, payments...); !reflect.DeepEqual(got, want) {
		t.Errorf(" got %+v\nwant %+v", got, want)
	}
}
