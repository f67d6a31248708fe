//go:build unix

package sqlite

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

// traffic is made-up calls by 1,000 agents, in sessions of 10, of which 4% have a finding.
type traffic struct {
	random   *rand.Rand
	gap      time.Duration
	size     int64
	agents   [50]int // of the sessions that are open
	sessions [50]int
}

func newTraffic(gap time.Duration) *traffic {
	return &traffic{random: rand.New(rand.NewPCG(1, 2)), gap: gap}
}

func (t *traffic) run(calls int) *projector.Rows {
	rows, line := new(projector.Rows), bytes.Repeat([]byte("x"), 480)
	skewed := func(n int) int { return min(int(t.random.ExpFloat64()*float64(n)/10), n) }
	for range calls {
		call, open := int(t.size/2), t.random.IntN(len(t.agents))
		if t.sessions[open] == 0 || t.random.IntN(10) == 0 {
			t.agents[open], t.sessions[open] = t.random.IntN(1000), call+1
		}
		r := events.Record{Seq: t.size + 1, DecisionID: fmt.Sprintf("%026d", call), Time: ledgertest.Start.Add(time.Duration(call) * t.gap), Decision: events.Allow}
		r.AgentID, r.SessionID = fmt.Sprint("support-agent-", t.agents[open]), fmt.Sprintf("%08x-session", uint32(t.sessions[open])*2654435761)
		r.ActionType, r.Payload = fmt.Sprint("tool_", skewed(40)), line[:200]
		if t.random.IntN(25) == 0 {
			rule := skewed(30)
			r.Decision = events.Verdict(rule % 2)
			r.Findings = []events.Finding{{PolicyID: fmt.Sprint("policy-", rule/3), RuleID: fmt.Sprint("rule-", rule), Decision: r.Decision, Reason: "It is too much."}}
		}
		rows.Calls = append(rows.Calls, r)
		rows.Events = append(rows.Events, events.Event{Seq: t.size, Entry: events.Entry{Line: line}}, events.Event{Seq: t.size + 1, Entry: events.Entry{Line: line}})
		t.size += 2
	}
	return rows
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	ledgertest.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// An operation is one run. Give -benchtime a count, since a run costs more in a larger file.
func BenchmarkWrite(b *testing.B) {
	for _, calls := range []int{10, 1000} {
		b.Run(fmt.Sprint(calls, " calls"), func(b *testing.B) {
			s, err := Open(b.Context(), filepath.Join(b.TempDir(), "projection.db"))
			ledgertest.Must(b, err)
			defer s.Close()
			t, spent := newTraffic(100*time.Millisecond/time.Duration(calls)), time.Duration(0)
			for b.Loop() {
				from, rows, before := t.size, t.run(calls), cpuTime(b)
				ledgertest.Must(b, s.Write(b.Context(), from, rows, vault.Head{Size: t.size}))
				spent += cpuTime(b) - before
			}
			var size float64
			ledgertest.Must(b, s.(*store).db.QueryRow(`SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`).Scan(&size))
			b.ReportMetric(float64(spent)/float64(t.size/2), "cpu-ns/call")
			b.ReportMetric(size/float64(t.size/2), "bytes/call")
		})
	}
}
