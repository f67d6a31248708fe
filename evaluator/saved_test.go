package evaluator_test

import (
	"bytes"
	"encoding/gob"
	"slices"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/evaluator/internal/expr"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/keyed"
)

func asGob(t testing.TB, v any) []byte {
	t.Helper()
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(v); err != nil {
		t.Fatal(err)
	}
	return data.Bytes()
}

func TestRestoreRefusesAMisshapenExpression(t *testing.T) {
	type saved struct {
		Text string
		Tree *expr.Node
	}
	p, name := compile(t, demanding("", "", "args.n")), &expr.Node{Op: expr.Name, Path: []string{"args", "n"}}
	if _, err := evaluator.Restore(p.Source(), asGob(t, []saved{{"args.n", name}}), nil); err != nil {
		t.Fatal(err)
	}
	for _, tree := range []*expr.Node{
		{Op: expr.Name}, {Op: expr.Not}, {Op: expr.Less, Args: []*expr.Node{name}}, {Op: expr.Remainder + 1, Args: []*expr.Node{name, name}},
		{Op: expr.List, Args: []*expr.Node{{Text: "it has no Op"}}},
	} {
		if _, err := evaluator.Restore(p.Source(), asGob(t, []saved{{"args.n", tree}}), nil); err == nil {
			t.Errorf("%+v was restored", tree)
		}
	}
}

// Saved rules are refused, or give a policy that can be run. If it saves what the sound one does, it decides alike.
func FuzzRestore(f *testing.F) {
	p := compile(f, demanding("", `applies_when: "tool.name in ['pay', null] or true",`, "not (-args.n * 2 < session.calls and case.open)"))
	saved, call := p.Save(), newCall(f, "a", "s", "pay", `{"n":1}`)
	for _, seed := range [][]byte{saved, nil, saved[:len(saved)/2], bytes.Replace(saved, []byte("calls"), []byte("cells"), 1), compile(f, "{id: q, packs: session}").Save()} {
		f.Add(seed)
	}
	want := newDesk(p).decide(call)
	f.Fuzz(func(t *testing.T, data []byte) {
		restored, err := evaluator.Restore(p.Source(), data, nil)
		if err != nil {
			if bytes.Equal(data, saved) {
				t.Fatal(err)
			}
			return
		}
		got := newDesk(restored).decide(call)
		if restored.Hash() != p.Hash() || bytes.Equal(restored.Save(), saved) && !slices.Equal(got.Findings, want.Findings) {
			t.Fatalf("%s finds %v, want %v", restored.Source(), got.Findings, want.Findings)
		}
	})
}

// A shelf keeps pages by their references.
type shelf map[string][]byte

func (s shelf) put(page []byte) []byte {
	ref := new(keyed.Writer).Put(page)
	s[string(ref)] = slices.Clone(page)
	return ref
}

func (s shelf) get(ref []byte) []byte { return slices.Clone(s[string(ref)]) }

func (s shelf) save(t testing.TB, m *evaluator.Memory) []byte {
	t.Helper()
	data, err := m.Save(start, true, s.put)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestRestoreRefusesAMisshapenTable(t *testing.T) {
	type saved struct{ Cases []byte }
	if err := newDesk().memory.Restore(asGob(t, saved{[]byte{0, 0}}), nil); err != nil {
		t.Fatal(err)
	}
	for _, root := range [][]byte{{1}, {1, 0, 7}, bytes.Repeat([]byte{0xff}, 12), append([]byte{1}, bytes.Repeat([]byte{0xff}, 12)...)} {
		if newDesk().memory.Restore(asGob(t, saved{root}), nil) == nil {
			t.Errorf("the root %x was restored", root)
		}
	}
}

// A saved memory is refused, or can go on deciding, and be saved and restored as itself.
func FuzzMemory(f *testing.F) {
	call, err := events.ParseCall([]byte(`{"agent":"ann","session":"s","task_id":"t","branch_id":"x","model":"m","tool":"pay","arguments":{"amount":0.0000001}}`))
	if err != nil {
		f.Fatal(err)
	}
	pages, d := shelf{}, newDesk(
		compile(f, demanding("", "", "session.calls < 3 and case.open")),
		compile(f, team{allow: anyCalls, duties: `{rule_id: two, conflict_type: approval_chain, roles: [writer, judge], scope: task, because: b}`}.String()),
		compile(f, `{id: q, rules: [`+limitOf("pace", 9, "window_seconds: 60, scope: department")+`,
  {type: sequence, decision: allow, conditions: {mode: sum, tool: pay, field: amount, max_sum: 1, window_seconds: 60}},
  {type: sequence, decision: allow, conditions: {mode: ordered, steps: [pay, pay, pay], window_seconds: 60, scope: session}}]}`),
	)
	d.at.Roster.Set("ann", []string{"east"})
	f.Add(pages.save(f, d.memory))
	if err := d.memory.PutCase(&events.Case{Time: start, AgentID: "ann", SessionID: "s", Values: `{"open":true}`}); err != nil || !d.decide(call).WentAhead {
		f.Fatalf("nothing was counted: %v", err)
	}
	saved := pages.save(f, d.memory)
	for _, seed := range [][]byte{saved, nil, saved[:len(saved)-1], bytes.ReplaceAll(saved, []byte("0.0000001"), []byte("1e9999999"))} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		restored := desk{d.set, evaluator.NewMemory(d.set, nil), d.at}
		if err := restored.memory.Restore(data, pages.get); err != nil {
			if bytes.Equal(data, saved) {
				t.Fatal(err)
			}
			return
		}
		if got, want := asJSON(t, restored.decide(call)), asJSON(t, d.judge(call)); bytes.Equal(data, saved) && got != want {
			t.Fatalf("got %s\nwant %s", got, want)
		}
		restored.memory.Forget(start)
		later, again := shelf{}, evaluator.NewMemory(d.set, nil)
		data = later.save(t, restored.memory)
		if err := again.Restore(data, later.get); err != nil || asJSON(t, restored.judge(call)) != asJSON(t, (&desk{d.set, again, d.at}).judge(call)) {
			t.Fatalf("saved again, it decides otherwise: %v", err)
		}
	})
}
