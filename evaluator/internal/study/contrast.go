package study

import (
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// An Example is calls of which two versions decide the last, and only that, differently.
type Example struct {
	Before events.Verdict `json:"before"`
	After  events.Verdict `json:"after"`
	Calls  []Step         `json:"calls" jsonschema:"As the new version decides them. Empty if they are too long to show"`
	Masked bool           `json:"masked,omitzero" jsonschema:"These are the verdicts of the changed rule alone. With the other rules, no call was found whose verdict moves this way"`

	odd   bool
	at    int64  // how many calls of the play came before
	fired string // before and after
}

// A Shift is how verdicts move from one version to another. Each side is nil if no call was found for it.
type Shift struct{ Stricter, Looser *Example }

func (s *Shift) side(e *Example) **Example {
	if e.After < e.Before {
		return &s.Stricter
	}
	return &s.Looser
}

// add keeps the plainest example of each direction.
func (s *Shift) add(e *Example) {
	if e == nil {
		return
	}
	if side := s.side(e); *side == nil || slices.Compare(e.flaws(), (*side).flaws()) < 0 {
		*side = e
	}
}

func (e *Example) flaws() []int {
	return []int{rank(e.Masked), rank(e.Calls == nil), rank(e.odd), len(e.Calls)}
}

// Join takes in the examples of another shift.
func (s *Shift) Join(other Shift) {
	s.add(other.Stricter)
	s.add(other.Looser)
}

// A Contrast is of two versions of a policy. They share one limit on work.
type Contrast struct {
	before, after *Study
	all           []play
}

// NewContrast takes the studies over.
func NewContrast(before, after *Study) *Contrast {
	counts := map[string]int{}
	countTexts(before.normal(), counts, 1)
	countTexts(after.normal(), counts, -1)
	after.novel = map[string]bool{}
	for text, n := range counts {
		after.novel[text] = n != 0
	}
	before.work, before.novel = after.work, after.novel
	for _, r := range before.Rules {
		after.pool(r)
	}
	for _, r := range after.Rules {
		before.pool(r)
	}
	return &Contrast{before: before, after: after}
}

func countTexts(v *value.Value, counts map[string]int, by int) {
	counts[v.Text] += by
	counts[v.Key] += by
	for i := range v.Items {
		countTexts(&v.Items[i], counts, by)
	}
}

// Complete reports whether all so far was done within the limit on work.
func (c *Contrast) Complete() bool { return c.after.Complete() }

// Between decides the plays of both versions by two policies.
func (c *Contrast) Between(a, b Policy) (shift Shift) {
	if c.all == nil {
		c.all = slices.Concat(c.after.allPlays(), c.before.allPlays())
	}
	first, second := c.after.engine.Seat(a), c.after.engine.Seat(b)
	for _, p := range c.all {
		shift.add(c.differ(first, second, p))
	}
	return shift
}

// Rules holds some rules of each version against each other, alone and for the same agents.
func (c *Contrast) Rules(before, after []*rule.Rule) (shift Shift) {
	var plays []play
	for _, r := range after {
		plays = slices.Concat(plays, c.after.burst(r), c.after.plays(r))
	}
	for _, r := range before {
		plays = slices.Concat(plays, c.before.burst(r), c.before.plays(r))
	}
	if len(before) == 1 && len(after) == 1 {
		plays = slices.Concat(c.between(before[0], after[0]), plays, c.before.surges(before[0], after[0]), c.after.surges(after[0], before[0]))
	}
	first, second := c.before.alone(before), c.after.alone(after)
	for _, p := range plays {
		e := c.differ(first, second, p)
		if e == nil || *shift.side(e) != nil && slices.Compare(e.flaws(), (*shift.side(e)).flaws()) >= 0 {
			continue
		}
		if whole := c.differ(c.before.judge, c.after.judge, p); whole != nil && whole.at == e.at && shift.side(whole) == shift.side(e) {
			e = whole
		} else {
			e.Masked = true
		}
		shift.add(e)
	}
	return shift
}

func (s *Study) alone(rules []*rule.Rule) Judge {
	return s.engine.Seat(Policy{Policy: &rule.Policy{ID: s.ID, Rules: rules, Setting: s.Setting}})
}

const trimMaxMoves = 24

// differ returns the play up to the first call that two judges decide differently, or nil. What follows that call has another history.
func (c *Contrast) differ(first, second Judge, p play) *Example {
	e, p := c.part(first, second, p)
	if e == nil {
		return nil
	}
	for i := len(p) - 2; i >= 0 && len(p) <= trimMaxMoves && p.calls() < limit.StudyMaxLength; i-- {
		shorter := slices.Delete(slices.Clone(p), i, i+1)
		if same, cut := c.part(first, second, shorter); same != nil && same.fired == e.fired && cut.calls() == shorter.calls() {
			p = shorter
		}
	}
	e.Calls, e.odd = shown(c.after.run(second, p)), p[len(p)-1].odd
	return e
}

func (c *Contrast) part(first, second Judge, p play) (*Example, play) {
	if len(p) == 0 || !c.before.afford(p) || !c.after.afford(p) {
		return nil, nil
	}
	steps, same := p.steps(), int64(0)
	next, stop := iter.Pull(first(steps))
	defer stop()
	for after := range second(steps) {
		before, ok := next()
		if !ok {
			break
		} else if before.Decision != after.Decision {
			return &Example{Before: before.Decision, After: after.Decision, at: same, fired: fmt.Sprint(before.Findings, after.Findings)}, p.upTo(same)
		}
		same++
	}
	return nil, nil
}

// upTo returns the play's first n calls, and the next as a move of its own.
func (p play) upTo(n int64) (cut play) {
	for _, m := range p {
		if n >= m.calls() {
			cut, n = append(cut, m), n-m.calls()
			continue
		}
		last := m
		if last.repeat = 0; n > 0 {
			m.repeat, last.at, last.glass = n, m.at+m.every*time.Duration(n), ""
			cut = append(cut, m)
		}
		return append(cut, last)
	}
	return cut
}
