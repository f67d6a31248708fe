package state

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/schemas"
)

func TestApplyRefusesWhatDoesNotHoldTogether(t *testing.T) {
	w := newWorld(t)
	w.add(&events.ImportFinished{Import: "f"})
	call := ledgertest.Call(t, `{"agent":"a","tool":"pay"}`, events.Allow)
	ratified := func(change func(*events.PolicyRatified)) []events.Body {
		b := w.ratification("p", sumOf("agent", 60, 5))
		change(b)
		return []events.Body{b}
	}
	for _, c := range []struct {
		want   string
		bodies []events.Body
	}{
		{"must be adjacent", call[1:]},
		{"must be adjacent", []events.Body{call[0], &events.AgentSet{}}},
		{"must share a batch", call[:1]},
		{`no policy "p"`, []events.Body{&events.PolicyPaused{PolicyID: "p"}}},
		{`no key "k"`, []events.Body{&events.KeyRevoked{KeyID: "k"}}},
		{"has finished already", []events.Body{&events.ImportFinished{Import: "f"}}},
		{"has finished already", w.importCall("f", "a")},
		{"stated id and hash", ratified(func(b *events.PolicyRatified) { b.Hash = "sha256:00" })},
		{"was not current", ratified(func(b *events.PolicyRatified) { b.Schemas[0].Version++ })},
		{events.ErrUnknown.Error(), ratified(func(b *events.PolicyRatified) { b.Source = []byte(`{"id":"p","later":1}`) })},
	} {
		rollback, was := w.mark(), w.behaviour(w.State)
		var err error
		for _, body := range c.bodies {
			err = w.Apply(must(w.draft.Add(w.now, body)))
		}
		if err == nil {
			err = w.Commit()
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Fatalf("%v, want %q", err, c.want)
		}
		if rollback(); w.behaviour(w.State) != was || w.Size() != 3 || w.Settled() != nil {
			t.Errorf("%q left something behind", c.want)
		}
	}
}

func TestOnlyResumeOrRetireLiftsAPause(t *testing.T) {
	w := newWorld(t)
	w.ratify("p")
	first := w.Policy("p", false)
	w.add(&events.PolicyPaused{PolicyID: "p"})
	w.expect(1, "block")
	w.ratify("p")
	w.expect(1, "block")
	w.add(&events.PolicyResumed{PolicyID: "p"})
	w.expect(1, "allow")
	w.add(&events.PolicyPaused{PolicyID: "p"}, &events.PolicyRetired{PolicyID: "p"})
	w.expect(1, "allow")
	if p := w.Policies()[0]; !p.Retired || len(p.History) != 2 || first.Paused || len(first.History) != 1 {
		t.Errorf("the policy stands at %+v, and its first record at %+v", p.Standing, first.Standing)
	}
}

func TestARevokedKeyIsListedButNotValid(t *testing.T) {
	w := newWorld(t)
	w.add(&events.KeyCreated{KeyID: "k1", Hash: events.Hash{1}}, &events.KeyCreated{KeyID: "k2", Hash: events.Hash{2}}, &events.KeyRevoked{KeyID: "k1"})
	if w.ValidKey(events.Hash{1}) != nil || w.ValidKey(events.Hash{2}) != w.Key("k2") || w.ValidKey(events.Hash{}) != nil || w.Keys()[0].RevokedAt != w.now {
		t.Errorf("the keys are %+v and %+v", w.Keys()[0], w.Keys()[1])
	}
}

func TestAnImportedAgentJoinsNoGroup(t *testing.T) {
	w := newWorld(t)
	w.ratify("p", countOf("workspace", 60, 5))
	w.add(w.importCall("f", "old")...)
	w.add(&events.AgentSet{AgentID: "set"})
	if d, _ := w.try(payment("a", "", 1)); d.Limits[0].Members != 2 || w.Agent("old") == nil || w.Import("f") != (Import{1, 1, false}) {
		t.Errorf("the limit saw %+v, and the import stands at %+v", d.Limits[0], w.Import("f"))
	}
}

func TestRequestIDs(t *testing.T) {
	w := newWorld(t)
	expect := func(agent, request string, want int64) {
		t.Helper()
		if seq, ok := w.Request(payment(agent, request, 1), w.now); seq != want || ok != (want > 0) {
			t.Errorf("at %s, %q of %q is event %d, want %d", w.now, request, agent, seq, want)
		}
	}
	w.try(payment("ab", "c", 1))
	w.try(payment("ab", "", 1))
	w.add(w.importCall("f", "ab")...)
	w.commit()
	expect("ab", "c", 2)
	expect("a", "bc", 0)
	expect("b", "c", 0)
	expect("ab", "", 0)
	expect("ab", "r", 0) // the imported call's

	rollback := w.mark()
	w.pass(limit.RequestIDMaxAge - time.Microsecond)
	expect("ab", "c", 2)
	w.pass(time.Microsecond)
	expect("ab", "c", 0)
	w.try(payment("ab", "c", 1))
	rollback()
	expect("ab", "c", 2)

	w.pass(limit.RequestIDMaxAge)
	w.try(payment("ab", "c", 1))
	w.commit()
	expect("ab", "c", 8)
	if w.saved(w.State); w.requests.table.Len() != 1 {
		t.Errorf("%d requests are held", w.requests.table.Len())
	}
}

func TestOnlyTheLatestRequestIDsAreRemembered(t *testing.T) {
	w := newWorld(t)
	call := payment("a", "first", 1)
	w.try(call)
	w.commit()
	w.requests.added += limit.RequestIDsMaxCount - 1
	if _, ok := w.Request(call, w.now); !ok {
		t.Error("the id was forgotten at the limit")
	}
	w.try(payment("a", "last", 1))
	if _, ok := w.Request(call, w.now); ok {
		t.Error("the id is remembered past the limit")
	}
}

func TestAClockResetNeitherFreesNorHoldsBudget(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for _, filledLater := range []bool{false, true} {
		w := newWorld(t)
		if !filledLater {
			w.ratify("p", countOf("agent", 60, 1))
		}
		w.pass(year)
		call := payment("a", "r", 1)
		w.try(call)
		w.pass(-year)
		w.add(&events.ClockReset{})
		w.ratify("p", countOf("agent", 60, 1))
		w.commit()
		w.fill(w.State)

		w.pass(59 * time.Second)
		w.expect(1, "block 2")
		w.pass(time.Second)
		w.expect(1, "allow 1")
		if _, ok := w.Request(call, w.now.Add(limit.RequestIDMaxAge)); ok {
			t.Error("a request id from the wrong year outlives its day")
		}

		w.pass(time.Minute)
		w.add(&events.ClockReset{}) // needless: the minute has passed all the same
		w.expect(1, "allow 1")
	}
}

func TestCapsRefuseOnlyWhatIsNew(t *testing.T) {
	w := newWorld(t)
	expect := func(what string, err error, full bool) {
		t.Helper()
		if (err != nil) != full || full && !errors.Is(err, fault.AtCapacity) {
			t.Errorf("%s: %v", what, err)
		}
	}
	tool := func(name string, bytes int) *schemas.Tool {
		return &schemas.Tool{SchemaRef: events.SchemaRef{Name: name}, Schema: make([]byte, bytes)}
	}
	expect("schemas that just fit", w.RoomForTool(tool("pay", limit.ToolsMaxBytes)), false)
	expect("schemas that do not", w.RoomForTool(tool("new", limit.ToolsMaxBytes)), true)

	crowd(w.agents, limit.AgentsMaxCount-1, new(Agent))
	expect("the last agent, named twice", w.RoomForAgents("x", "0", "x"), false)
	expect("two new agents", w.RoomForAgents("x", "y"), true)
	crowd(w.agents, limit.AgentsMaxCount, new(Agent))
	expect("a known agent", w.RoomForAgents("0"), false)
	expect("a new agent", w.RoomForAgents("x"), true)

	crowd(w.policies, limit.PoliciesMaxCount, new(Policy))
	expect("a known policy", w.RoomForPolicy("0", false), false)
	expect("a new policy", w.RoomForPolicy("x", false), true)

	crowd(w.tools, limit.ToolsMaxCount, &Tool{Current: new(schemas.Tool), History: make([]ToolVersion, limit.ToolMaxVersions)})
	expect("a new version", w.RoomForTool(tool("pay", 1)), false)
	expect("a version too many", w.RoomForTool(tool("1", 1)), true)
	expect("a new tool", w.RoomForTool(tool("x", 1)), true)

	for i := range limit.KeysMaxCount {
		expect("a key", w.RoomForKey(), false)
		w.keys[events.Hash{byte(i), byte(i >> 8), byte(i >> 16)}] = nil
	}
	expect("a key too many", w.RoomForKey(), true)
}

func crowd[V any](m map[string]V, size int, v V) {
	for len(m) < size {
		m[fmt.Sprint(len(m))] = v
	}
}
