package window

import (
	"math/rand/v2"
	"testing"

	"github.com/writ-ledger/writ/internal/value"
)

// The evaluator's tests hold ordinary totals to a model. These reach the caps, which are too large there.

func TestATotalIsExactOrTheCounterSaysThatItIsFull(t *testing.T) {
	type call struct {
		key  Key
		time int64
		mark Mark
	}
	shape := Shape{Width: 10, MaxCalls: 8, MaxGroups: 3}
	g, c := rand.New(rand.NewPCG(1, 1)), New(shape)
	var calls []call
	var now int64
	settled, exact, full := 0, 0, 0 // the first settled calls can no longer be undone
	for step := range 5000 {
		key := Key{Agent: string(rune('a' + g.IntN(5)))}
		switch roll := g.IntN(20); {
		case roll == 0:
			c.Trim(now)
			settled = len(calls)
		case roll == 1:
			saved := c.Save(now)
			if c, settled = New(shape), len(calls); c.Restore(saved) != nil {
				t.Fatal("a saved counter was refused")
			}
		case roll < 5 && len(calls) > settled:
			last := calls[len(calls)-1]
			c.Undo(last.mark)
			calls, now = calls[:len(calls)-1], last.time
		default:
			now += []int64{0, 0, 0, 1, 1, 2, 10}[g.IntN(7)]
			calls = append(calls, call{key, now, c.Add(key, now, value.Decimal{})})
		}

		var want int64
		for _, past := range calls[max(0, len(calls)-200):] {
			if past.key == key && past.time > now-shape.Width {
				want++
			}
		}
		switch total, isFull := c.Total(key, now); {
		case isFull:
			full++
		case total.Count != want:
			t.Fatalf("step %d: %v has %d calls, want %d", step, key, total.Count, want)
		default:
			exact++
		}
	}
	if exact < 500 || full < 500 {
		t.Errorf("%d exact readings and %d full ones do not try both", exact, full)
	}
}

func TestAFullCounterRecoversWithTheWindow(t *testing.T) {
	c, a, b := New(Shape{Width: 10, MaxCalls: 9, MaxGroups: 1}), Key{Agent: "a"}, Key{Agent: "b"}
	c.Add(a, 0, value.Decimal{})
	c.Add(b, 5, value.Decimal{})
	for _, probe := range []struct {
		key  Key
		now  int64
		full bool
	}{{a, 5, false}, {b, 5, true}, {b, 14, true}, {b, 15, false}} {
		if _, full := c.Total(probe.key, probe.now); full != probe.full {
			t.Errorf("%+v: full is %t", probe, full)
		}
	}
}

func TestTrimFreesGroups(t *testing.T) {
	c := New(Shape{Width: 10, MaxCalls: 100, MaxGroups: 100})
	for now := range int64(1000) {
		c.Add(Key{Session: string(rune(now))}, now, value.Decimal{})
		c.Trim(now)
	}
	if len(c.times) != 10 || len(c.index) != 10 || len(c.groups) > 11 {
		t.Errorf("%d calls, %d keys and room for %d groups", len(c.times), len(c.index), len(c.groups))
	}
}

func TestRestoreRefusesWhatDoesNotHoldTogether(t *testing.T) {
	for _, s := range []Saved{
		{Gaps: []int64{1}},
		{Gaps: []int64{1}, Owners: []uint32{0}, Amounts: []string{"1"}},
		{Gaps: []int64{1}, Owners: []uint32{0}, Amounts: []string{"x"}, Keys: []Key{{}}},
	} {
		if New(Shape{Sums: true}).Restore(s) == nil {
			t.Errorf("%+v was restored", s)
		}
	}
}
