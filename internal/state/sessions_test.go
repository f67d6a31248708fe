package state

import (
	"fmt"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/limit"
)

// contractsOf lets an agent session write case.most files, and gives the tool open a family.
func contractsOf(id, mode, agents, family string) string {
	return fmt.Sprintf(`{id: %s, mode: %s, agents: %s, tools: {open: %s}, case: {most: 2}, packs: [{name: own, contracts: [{id: c, description: Few files.,
		constraints: [{id: few, rule: session.files_written + tool.new_files <= case.most, on_fail: block, reason: Too many.}]}]}]}`, id, mode, agents, family)
}

func touch(agent, session, tool, file string) *events.Call {
	return must(events.ParseCall(fmt.Appendf(nil, `{"agent":%q,"session":%q,"tool":%q,"arguments":{"file_path":%q}}`, agent, session, tool, file)))
}

func (w *world) write(file string) {
	w.try(touch("a", "s", "Write", file))
	w.commit()
}

// force records a write as another node would, which had the session at hand.
func (w *world) force(file string, verdict events.Verdict) {
	w.add(&events.ActionProposed{Call: *touch("a", "s", "Write", file)}, &events.DecisionMade{Decision: verdict, WentAhead: verdict == events.Allow})
}

func (w *world) expectFiles(want int) {
	w.t.Helper()
	d, ok := decide(w.State, touch("a", "s", "Read", "x"), w.now)
	if !ok || d.Facts[0].Session.FilesWritten != want {
		w.t.Errorf("decided: %t, with %+v; want %d files written", ok, d.Facts, want)
	}
}

func (w *world) guard() {
	w.add(w.ratificationOf(contractsOf("p", "enforce", "[a]", "read")))
	w.commit()
}

const almostIdle = limit.SessionMaxIdle - time.Microsecond

func TestASessionCountsItsCallsFromBeforeTheContract(t *testing.T) {
	w := newWorld(t)
	w.write("forgotten")
	w.pass(limit.SessionMaxIdle)
	for _, file := range []string{"one", "two", "one"} {
		w.write(file)
		w.pass(almostIdle)
	}
	w.guard()
	if _, ok := w.try(touch("a", "s", "Read", "x")); ok {
		t.Error("a call was decided before its session had been read")
	}
	if _, ok := w.try(touch("b", "s", "Read", "x")); !ok {
		t.Error("an agent that the mandate does not govern had to wait")
	}
	w.force("stopped", events.Block) // it keeps the session alive
	w.pass(almostIdle)
	w.force("two", events.Allow)
	w.force("three", events.Allow)
	w.commit()
	w.fill(w.State)
	w.expectFiles(3)
	w.pass(limit.SessionMaxIdle)
	w.expectFiles(0)
}

func TestAnAgentOutsideADepartmentDoesNotWaitForItsSessions(t *testing.T) {
	w := newWorld(t)
	w.write("one")
	w.add(&events.AgentSet{AgentID: "b", Departments: []string{"east"}}, w.ratificationOf(contractsOf("p", "shadow", "[], departments: east", "read")))
	for agent, want := range map[string]bool{"a": true, "b": false} {
		if _, ok := decide(w.State, touch(agent, "s", "Read", "x"), w.now); ok != want {
			t.Errorf("%s was decided: %t", agent, ok)
		}
	}
}

func TestAFillOutlastsTheBatchThatItCameIn(t *testing.T) {
	for want, lost := range map[int]bool{1: true, 2: false} {
		w := newWorld(t)
		w.write("one")
		w.guard()
		gap := w.Gap()
		ledgertest.Must(t, gap.Read(t.Context(), w.log))
		lose := w.mark()
		w.force("two", events.Allow)
		if w.Fill(gap); lost {
			lose()
			w.add(&events.AgentSet{AgentID: "b"})
		}
		w.commit()
		w.expectFiles(want)
	}
}

func TestACaseLastsAsLongAsItsSession(t *testing.T) {
	w := newWorld(t)
	w.add(&events.CaseSet{AgentID: "a", SessionID: "s", Payload: []byte(`{"most":0}`)})
	for range 2 {
		w.pass(almostIdle)
		w.write("one")
	}
	if got := w.Case("a", "s", w.now.Add(almostIdle)) + w.Case("a", "s", w.now.Add(limit.SessionMaxIdle)) + w.Case("a", "t", w.now); got != `{"most":0}{}{}` {
		t.Error(got)
	}
}
