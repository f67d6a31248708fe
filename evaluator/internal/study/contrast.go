package study

import (
	"iter"
	"math/big"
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

	odd bool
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
	before.work = after.work
	for _, r := range before.Rules {
		after.pool(r)
	}
	for _, r := range after.Rules {
		before.pool(r)
	}
	return &Contrast{before: before, after: after}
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
		if whole := c.differ(c.before.judge, c.after.judge, p); whole != nil && shift.side(whole) == shift.side(e) {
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

// first stands for a rule on a call that has no history before it.
func (s *Study) first(r *rule.Rule) *target {
	switch {
	case r.Limit != nil && r.Limit.Tally.Amount != nil:
		return s.sum(r)
	case r.Limit != nil || r.During != nil:
		return &target{id: r.ID, rule: r, fires: &formula{any: true}} // it never fires
	}
	return s.target(r)
}

// between looks for calls that fire one of two rules and not the other.
func (c *Contrast) between(before, after *rule.Rule) (plays []play) {
	old, now := c.before.first(before), c.after.first(after)
	olds, nows := c.before.starts(old), c.after.starts(now)
	for _, start := range slices.Concat(nows[:min(len(nows), 1)], olds[:min(len(olds), 1)]) {
		for _, sound := range []bool{true, false} {
			for _, truth := range []bool{true, false} {
				if d := c.after.solve(start, nil, sound, goal{now.fires, truth}, goal{old.fires, !truth}); d != nil {
					plays = append(plays, c.after.single("", d).odd(!sound || after.Limit != nil))
				}
			}
		}
	}
	return plays
}

// burst is the shortest way past a limit, if r is one.
func (s *Study) burst(r *rule.Rule) []play {
	if r.Limit == nil || r.Limit.Tally.Steps != nil || len(s.toolsOf(r)) == 0 {
		return nil
	}
	l := s.loads(r, s.base(s.toolsOf(r)[0]))[0]
	if l.count == 0 || l.count > limit.StudyMaxFill {
		return nil
	}
	l.count++
	return []play{s.surge(r, l, 1, nil)}
}

const surgeMaxRounds = 24

// surges use a limit up by several callers, and in several windows, until they would pass another.
func (s *Study) surges(r, other *rule.Rule) (plays []play) {
	if r.Limit == nil || other.Limit == nil || r.Limit.Tally.Steps != nil || r.Limit.Max.Sign() == 0 || len(s.toolsOf(r)) == 0 {
		return nil
	}
	ratio, _ := new(big.Rat).Quo(value.Fraction(other.Limit.Max), value.Fraction(r.Limit.Max)).Float64()
	rounds := int(min(ratio+2, surgeMaxRounds))
	l := s.loads(r, s.base(s.toolsOf(r)[0]))[0]
	if l.count == 0 {
		return nil
	}
	member := func(n int) ([]edit, bool) { return s.member(n, r.Limit.Department) }
	for _, turn := range []func(int) ([]edit, bool){nil, session, member, s.neighbour} {
		if turn == nil || r.Limit.Scope != other.Limit.Scope {
			plays = append(plays, s.surge(r, l, rounds, turn))
		}
	}
	return plays
}

// differ returns the play up to the first call that two judges decide differently, or nil. What follows that call has another history.
func (c *Contrast) differ(first, second Judge, p play) *Example {
	if len(p) == 0 || !c.before.afford(p) || !c.after.afford(p) {
		return nil
	}
	steps, same := p.steps(), int64(0)
	next, stop := iter.Pull(first(steps))
	defer stop()
	for after := range second(steps) {
		before, ok := next()
		if !ok {
			return nil
		} else if before.Decision != after.Decision {
			p = p.upTo(same)
			return &Example{Before: before.Decision, After: after.Decision, Calls: shown(c.after.run(second, p)), odd: p[len(p)-1].odd}
		}
		same++
	}
	return nil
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
