package workspace

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/folder"
	ledgersqlite "github.com/writ-ledger/writ/ledger/sqlite"
	"github.com/writ-ledger/writ/projector"
	projectionsqlite "github.com/writ-ledger/writ/projector/sqlite"
)

var benchData = flag.String("data", "", "keep the ledgers of BenchmarkReads in this `folder`, and use them again")

const benchPolicy = `{id: desk, rules: [
  {id: big, type: argument, tool: refund, decision: block, conditions: {operator: AND, rules: [{field: amount, operator: ">", value: 970}]}},
  {id: ask, type: action_type, action_types: [wire], decision: escalate},
  {id: pace, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: [refund], max_count: 9999, window_seconds: 86400, scope: agent}}]}`

// crowded returns a workspace in which 1,000 agents have made calls over a period that ends now, in
// sessions of 10. Of the calls, 2% are blocked, 0.9% escalated, and 2% have a finding of a shadow.
func crowded(b *testing.B, calls int, period time.Duration) *process {
	ctx, s := b.Context(), &site{folder: folder.Folder{Path: filepath.Join(cmp.Or(*benchData, b.TempDir()), fmt.Sprint(calls, "-", period))}}
	shelf := s.folder.Workspace("shop")
	must(s.folder.Create("shop"))
	p := &process{ctx: ctx, Workspace: Open(Config{
		Name: "shop", Log: must(ledgersqlite.Open(ctx, shelf.Ledger())), Signer: must(s.folder.Signer()), Shelf: shelf, Clock: s.now, Logger: slog.New(slog.DiscardHandler),
		OpenStore: func(ctx context.Context) (projector.Store, error) {
			return projectionsqlite.Open(ctx, must(shelf.Projection()))
		},
	})}
	b.Cleanup(func() { must(0, p.Close()) })
	if must(p.Begin(ctx)) {
		p.register(owner, refundSchema)
		p.ratify(benchPolicy)
		p.ratify(inShadow(capOf(970)))
		const batchCalls = 50
		random, sessions := rand.New(rand.NewPCG(1, 2)), [20]int{}
		for n := 0; n < calls; {
			var batch []*events.Call
			for ; len(batch) < batchCalls; n++ {
				open, tool := random.IntN(len(sessions)), "refund"
				if sessions[open] == 0 || random.IntN(10) == 0 {
					sessions[open] = random.IntN(1e12)
				}
				if kind := random.IntN(1000); kind < 9 {
					tool = "wire"
				} else if kind < 333 {
					tool = fmt.Sprint("tool_", kind%20)
				}
				batch = append(batch, must(events.ParseCall(fmt.Appendf(nil, `{"agent":"agent-%d","session":"s-%d","tool":%q,"arguments":{"amount":%d,"card":"%d"}}`,
					sessions[open]%1000, sessions[open], tool, random.IntN(1000), n))))
			}
			p.all(batch...)
			s.pass(period / time.Duration(calls/batchCalls))
		}
	}
	s.elapsed.Store(int64(period))
	must(p.Project(ctx, owner, false))
	return p
}

type benchRead struct {
	name string
	run  func() (rows int)
}

func benchReads(p *process) (reads []benchRead) {
	add := func(name string, run func() int) { reads = append(reads, benchRead{name, run}) }
	for _, last := range []string{"24h", "7d", "30d"} {
		add("activity "+last, func() int { return len(must(p.Activity(p.ctx, owner, ActivityQuery{last})).Agents) })
	}
	list := func(name string, f DecisionFilter) {
		add("decisions "+name, func() int { return len(must(p.Decisions(p.ctx, owner, f)).Decisions) })
	}
	early := Window{To: events.TimeOf(opening.Add(p.Clock().Sub(opening) / 2)).String()}
	old := must(p.Decisions(p.ctx, owner, DecisionFilter{Window: early})).Decisions[0]
	agent, cursor := old.AgentID, cursorAt(old.Time, old.Seq)
	list("all", DecisionFilter{})
	list("to", DecisionFilter{Window: early})
	list("cursor", DecisionFilter{Cursor: cursor})
	list("to+cursor", DecisionFilter{Window: Window{To: "1s"}, Cursor: cursor})
	list("id", DecisionFilter{DecisionID: old.DecisionID})
	list("agent", DecisionFilter{AgentID: agent})
	list("session", DecisionFilter{SessionID: old.SessionID})
	list("action", DecisionFilter{ActionType: "wire"})
	list("decision", DecisionFilter{Decision: "escalate"})
	list("policy", DecisionFilter{PolicyID: "desk"})
	list("rule", DecisionFilter{RuleID: "ask"})
	list("shadow", DecisionFilter{Shadow: true})
	list("policy+rule+cursor", DecisionFilter{PolicyID: "desk", RuleID: "big", Cursor: cursor})
	list("agent+decision", DecisionFilter{AgentID: agent, Decision: "block"})
	list("agent+rule", DecisionFilter{AgentID: agent, RuleID: "big"})
	list("no id", DecisionFilter{DecisionID: "none"})
	list("no agent", DecisionFilter{AgentID: "none"})
	list("no session", DecisionFilter{SessionID: "none"})
	list("no action", DecisionFilter{ActionType: "none"})
	list("no policy", DecisionFilter{PolicyID: "none"})
	list("no rule", DecisionFilter{RuleID: "pace"})
	list("no shadow+policy", DecisionFilter{Shadow: true, PolicyID: "desk"})
	list("no agent+action", DecisionFilter{AgentID: agent, ActionType: "none"})
	list("no agent+rule", DecisionFilter{AgentID: agent, RuleID: "pace"})
	list("no action+decision", DecisionFilter{ActionType: "refund", Decision: "escalate"})
	list("no rule+decision", DecisionFilter{RuleID: "big", Decision: "allow"})
	list("no rule+action", DecisionFilter{RuleID: "big", ActionType: "tool_1"})
	add("receipt", func() int { must(p.Receipt(p.ctx, owner, old.DecisionID)); return 1 })
	for name, f := range map[string]EscalationFilter{"pending": {}, "all": {Status: "all"}, "no status": {Status: "rejected"}, "no agent": {AgentID: "none"}} {
		add("escalations "+name, func() int { return len(must(p.Escalations(p.ctx, owner, f)).Escalations) })
	}
	id := must(p.Decisions(p.ctx, owner, DecisionFilter{Decision: "escalate"})).Decisions[0].EscalationID
	add("escalation", func() int { must(p.Escalation(p.ctx, owner, id)); return 1 })
	add("escalation's session", func() int { return len(must(p.EscalationSession(p.ctx, owner, id)).Decisions) })
	add("agents", func() int { return len(must(p.Agents(p.ctx, owner)).Agents) })
	add("status", func() int { must(p.Status(p.ctx, owner)); return 1 })
	add("budgets", func() int { return len(must(p.Budgets(p.ctx, owner)).Budgets) })
	add("calls in history", func() int { return int(callsIn(p.ctx, p.store, projector.Filter{From: old.Time})) })
	slices.SortStableFunc(reads, func(x, y benchRead) int { return cmp.Compare(x.name, y.name) })
	return reads
}

// An operation is one read of 10,000 calls and the same read of 1,000,000. The figures are medians.
func BenchmarkReads(b *testing.B) {
	for name, period := range map[string]time.Duration{"hour": 59 * time.Minute, "month": 30 * 24 * time.Hour} {
		b.Run(name, func(b *testing.B) {
			small, large := benchReads(crowded(b, 10_000, period)), benchReads(crowded(b, 1_000_000, period))
			for i := range small {
				b.Run(small[i].name, func(b *testing.B) {
					var times [2][]time.Duration
					var rows [2]int
					for b.Loop() {
						for size, read := range []benchRead{small[i], large[i]} {
							start := time.Now()
							rows[size] = read.run()
							times[size] = append(times[size], time.Since(start))
						}
					}
					for size, name := range []string{"10k", "1M"} {
						slices.Sort(times[size])
						b.ReportMetric(float64(times[size][len(times[size])/2].Microseconds()), "µs/"+name)
						b.ReportMetric(float64(rows[size]), "rows/"+name)
					}
				})
			}
		})
	}
}
