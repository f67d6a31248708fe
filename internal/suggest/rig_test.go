package suggest

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/schemas"
)

const toolsFile = `{"tools": [
 {"name": "pay", "inputSchema": {"type": "object", "required": ["amount"], "properties": {"amount": {"type": "number"}, "order_id": {"type": "integer"},
   "currency": {"type": "string", "enum": ["EUR", "JPY", "USD"]}, "speed": {"type": "string"}, "memo": {"type": "string"}, "force": {"type": "boolean"},
   "share": {"type": "number", "maximum": 1}, "lines": {"type": "array", "items": {"type": "object", "properties": {"count": {"type": "integer"}}}}}}},
 {"name": "hand_over", "inputSchema": {"type": "object", "properties": {"why": {"type": "string"}}}},
 {"name": "close_account", "inputSchema": {"type": "object"}}]}`

func registry(t *testing.T) schemas.Registry {
	tools, _, err := schemas.Read("tools.json", []byte(toolsFile), "")
	if err != nil {
		t.Fatal(err)
	}
	all := schemas.Registry{}
	for _, tool := range tools {
		all.Put(tool)
	}
	return all
}

type history []events.Record

// add records a call that went ahead. Its arguments are a format and its values.
func (h *history) add(second int, agent, session, tool, arguments string, values ...any) {
	*h = append(*h, events.Record{
		Call: events.Call{AgentID: agent, SessionID: session, ActionType: tool, Payload: fmt.Appendf(nil, `{"metadata":{"arguments":`+arguments+`}}`, values...)},
		Time: events.TimeOf(time.Date(2026, 1, 5, 0, 0, second, 0, time.UTC)), Decision: events.Allow, WentAhead: true,
	})
}

func (h history) calls(_, _ events.Time) iter.Seq2[*events.Record, error] {
	sorted := slices.SortedStableFunc(slices.Values(h), func(a, b events.Record) int { return cmp.Compare(a.Time, b.Time) })
	return func(yield func(*events.Record, error) bool) {
		for _, r := range sorted {
			if !yield(&r, nil) {
				return
			}
		}
	}
}

// A fit is a draft that has been compiled.
type fit struct {
	*Draft
	t      *testing.T
	policy *evaluator.Policy
}

func (h history) fit(t *testing.T, o Options) fit {
	t.Helper()
	o.ID, o.Verdict, o.Tools = cmp.Or(o.ID, "p"), events.Escalate, registry(t)
	d, err := Learn(o, h.calls(0, 0))
	if err != nil {
		t.Fatal(err)
	}
	p, _, err := evaluator.Compile("p.yaml", []byte(d.YAML(nil)), o.Tools)
	if err != nil {
		t.Fatalf("%v\n%s", err, d.YAML(nil))
	}
	return fit{d, t, p}
}

func (f fit) backtest(h history) *backtest.Report {
	f.t.Helper()
	report, err := backtest.Run(backtest.Options{Drafts: []*evaluator.Policy{f.policy}, Agents: f.options.Roster}, h.calls)
	if err != nil {
		f.t.Fatal(err)
	}
	return report
}

// fired lists the rules that fire on a history.
func (f fit) fired(h history) string {
	f.t.Helper()
	var ids []string
	for _, r := range f.backtest(h).Rules {
		if r.Fired > 0 {
			ids = append(ids, r.RuleID)
		}
	}
	return strings.Join(ids, " ")
}

func (f fit) conditions(id string) string {
	if i := slices.IndexFunc(f.Rules, func(r *Rule) bool { return r.RuleID == id }); i >= 0 {
		return f.Rules[i].conditions
	}
	return ""
}

// shop is a hundred sessions, an hour apart, of two agents. Each has one or two payments, and every fifth a hand-over.
func shop() (h history) {
	for i := range 100 {
		agent, session := fmt.Sprint("till-", i%2), fmt.Sprint("s", i)
		for j := range 1 + i%2 {
			amount, currency := 100+3*i, "EUR"
			if i%4 == 0 {
				amount, currency = 50_000+100*i, "JPY"
			}
			h.add(3600*i+j, agent, session, "pay", `{"amount":%d,"currency":%q,"order_id":%d,"speed":%q,"memo":"no. %d","force":false,"share":0.9,"lines":[{"count":%d}]}`,
				amount, currency, 7000+2*i+j, []string{"slow", "Fast"}[i%2], i, 1+i%3)
		}
		if i%5 == 0 {
			h.add(3600*i+5, agent, session, "hand_over", `{"why":"case %d"}`, i)
		}
	}
	return h
}
