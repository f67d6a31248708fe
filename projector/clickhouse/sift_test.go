//go:build stack

package clickhouse

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/sieve"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

type dice struct{ *rand.Rand }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

// newYear lies in the middle of the history, so that it spans partitions and queries.
var newYear = events.TimeOf(time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC))

func (d dice) time() events.Time { return newYear.Add(time.Duration(d.IntN(600)-300) * time.Second) }

func (d dice) call(seq int64) events.Record {
	r := events.Record{Seq: seq, DecisionID: fmt.Sprint("d", seq), Time: d.time(), Decision: events.Allow}
	r.AgentID, r.SessionID = pick(d, "ann", "bob", "cy", "it's"), pick(d, "", "s1", "s2")
	r.ActionType = pick(d, "pay", " PAY\t", "pay_out", "payXout", "Größe", "GRÖSSE", "ΟΔΟΣ", "οδος", "\u212Aey", "100%", "1000", `a\b`, "a\nb", "a\x00b", "a*b", "read")
	if r.Payload = fmt.Appendf(nil, `{"metadata":{"n":%d}}`, d.IntN(20)); d.IntN(30) == 0 {
		r.Payload = []byte(pick(d, "", `{"n":1,"n":2}`))
	}
	verdicts := []events.Verdict{events.Block, events.Escalate, events.Allow}
	for range pick(d, 0, 0, 0, 0, 1, 2) {
		f := events.Finding{PolicyID: pick(d, "p0", "p1", "other", "other"), RuleID: pick(d, "old", "old", evaluator.PausedRuleID), Decision: pick(d, verdicts...)}
		r.Findings, r.Decision = append(r.Findings, f), min(r.Decision, f.Decision)
	}
	if r.Import = pick(d, "", "", "", "finished", "finished", "unfinished"); r.Import != "" || d.IntN(20) == 0 {
		r.Decision = pick(d, verdicts...)
	}
	r.WentAhead = r.Decision == events.Allow || r.Decision == events.Escalate && d.IntN(2) == 0
	return r
}

func (d dice) draft(id string) string {
	actions := func() string {
		return fmt.Sprintf("[%q]", pick(d, "Pay", "pay_*", "pay*", "*sse", "größe", "ΟΔΟΣ", "key", "100%*", `a\*`, "a*b", "*a*y*", "read", "nothing", "*"))
	}
	var rules []string
	for range 1 + d.IntN(2) {
		only := pick(d, "", "", "action_types: "+actions()+", ")
		rules = append(rules, "{decision: "+pick(d, "block", "escalate")+", "+pick(d,
			"type: metadata, action_types: "+actions()+`, conditions: {field: n, operator: ">", value: 12}`,
			fmt.Sprintf("type: sequence, %sconditions: {mode: velocity, match_action_types: %s, max_count: %d, window_seconds: %d, scope: %s}",
				only, actions(), 1+d.IntN(4), 10+d.IntN(100), pick(d, "agent", "session", "department", "workspace")),
		)+"}")
	}
	return fmt.Sprintf("{id: %s, %s%srules: [%s]}", id, pick(d, "", "", "agents: [ann], ", `agents: ["it's"], departments: [ops], `),
		pick(d, "", "", "", "", "", "status: suspended, "), strings.Join(rules, ", "))
}

func TestASiftedBacktestEqualsAFullReplay(t *testing.T) {
	const seed, size = 1, 1500
	s, d := open(t, database(t), "default"), dice{rand.New(rand.NewPCG(seed, seed))}
	rows := projector.Rows{Imports: map[string]int64{"finished": 0}}
	for seq := range int64(size) {
		rows.Calls = append(rows.Calls, d.call(seq))
	}
	ledgertest.Must(t, s.Write(t.Context(), 0, &rows, vault.Head{Size: size}))
	ledgertest.Must(t, s.exec(t.Context(), "SYSTEM STOP MERGES call_rows"))
	ledgertest.Must(t, s.insertCalls(t.Context(), generation(0).of(""), &projector.Rows{Calls: rows.Calls[:size/2]}))
	slices.SortStableFunc(rows.Calls, func(a, b events.Record) int { return cmp.Compare(a.Time, b.Time) })

	var settledCalls, changedCalls int64
	for round := range 150 {
		o := backtest.Options{Workspace: "default", Agents: map[string][]string{"ann": {"hr"}, "bob": {"ops"}, "cy": nil}, Alone: d.IntN(3) == 0}
		o.From, o.To = pick(d, 0, d.time()), pick(d, 0, 0, d.time())
		var texts []string
		for i := range 1 + d.IntN(2) {
			texts = append(texts, d.draft(fmt.Sprint("p", i)))
			draft, _, err := evaluator.Compile("p.yaml", []byte(texts[i]), nil)
			ledgertest.Must(t, err)
			o.Drafts = append(o.Drafts, draft)
		}
		head := pick(d, int64(size), size-100)
		want, err := backtest.Run(o, func(from, to events.Time) iter.Seq2[*events.Record, error] {
			return func(yield func(*events.Record, error) bool) {
				for _, r := range rows.Calls {
					if r.Seq < head && r.Import != "unfinished" && r.Time >= from && (to == 0 || r.Time < to) && !yield(&r, nil) {
						return
					}
				}
			}
		})
		ledgertest.Must(t, err)

		settled, calls, err := s.Sift(t.Context(), projector.Filter{Size: head, From: o.Start(), To: o.To}, o.Sieve())
		ledgertest.Must(t, err)
		for _, group := range settled {
			o.Settled, settledCalls = append(o.Settled, group), settledCalls+group.Calls
		}
		got, err := backtest.Run(o, func(_, _ events.Time) iter.Seq2[*events.Record, error] { return calls })
		if ledgertest.Must(t, err); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d, round %d, alone %t, %q:\n got %+v\nwant %+v", seed, round, o.Alone, texts, got, want)
		}
		changedCalls += want.Stricter + want.Looser
	}
	if settledCalls < 10*size || changedCalls < 10*size {
		t.Errorf("only %d calls were settled and %d changed, which proves little", settledCalls, changedCalls)
	}
}

func TestASieveTooLargeForAStatementIsNotUsed(t *testing.T) {
	s, w := open(t, database(t), "default"), ledgertest.NewWriter(t)
	w.Calls(3)
	project(t, s, w)
	settled, calls, err := s.Sift(t.Context(), projector.Filter{}, sieve.Sieve{Agents: slices.Repeat([]string{"some agent"}, 50_000)})
	ledgertest.Must(t, err)
	count := 0
	for _, err := range calls {
		ledgertest.Must(t, err)
		count++
	}
	if len(settled) != 0 || count != 3 {
		t.Errorf("%d calls came back, and %v were settled", count, settled)
	}
}
