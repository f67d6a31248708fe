package study

import (
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/sample"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/operators"
	"github.com/writ-ledger/writ/internal/value"
)

// atOnce stands for a rule on a call that has no history before it.
func (s *Study) atOnce(r *rule.Rule) *target {
	switch {
	case r.Limit != nil && r.Limit.Tally.Amount != nil:
		return s.sum(r)
	case r.Limit != nil || r.During != nil || r.Guard != nil:
		return &target{id: r.ID, rule: r, fires: &formula{any: true}} // it never fires
	}
	return s.target(r)
}

// between looks for calls that fire one of two rules and not the other.
func (c *Contrast) between(before, after *rule.Rule) (plays []play) {
	old, now := c.before.atOnce(before), c.after.atOnce(after)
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
	found := map[bool]bool{} // two zones may differ only in summer
	for at := time.Duration(0); before.During != nil && after.During != nil && nows != nil && at < 53*week && len(found) < 2 && c.after.spend(1); at += 2 * quarter {
		if holds := after.During.Holds(Start.Add(at)); holds != before.During.Holds(Start.Add(at)) && !found[holds] {
			plays, found[holds] = append(plays, play{{draft: nows[0], at: at}}), true
		}
	}
	return plays
}

// loadOf returns false unless r is a limit on a count or a sum that can be used up.
func (s *Study) loadOf(r *rule.Rule) (load, bool) {
	if r.Limit == nil || r.Limit.Tally.Steps != nil || len(s.toolsOf(r)) == 0 {
		return load{}, false
	}
	l := s.loads(r, s.base(s.toolsOf(r)[0]))[0]
	return l, l.count > 0 && l.count < limit.StudyMaxFill
}

// burst is the shortest way past a limit, if r is one.
func (s *Study) burst(r *rule.Rule) []play {
	l, ok := s.loadOf(r)
	if !ok {
		return nil
	}
	l.count++
	return []play{s.surge(r, l, 1, nil)}
}

const surgeMaxRounds = 2000

// rounds returns how often one limit must be used up to pass another, or else the most that are tried.
func rounds(r, other *rule.Rule) int {
	ratio, _ := new(big.Rat).Quo(value.Fraction(other.Limit.Max), value.Fraction(r.Limit.Max)).Float64()
	return int(min(2*ratio+2, surgeMaxRounds))
}

// surges use a limit up by several callers, and in several windows, until they would pass another.
func (s *Study) surges(r, other *rule.Rule) (plays []play) {
	l, ok := s.loadOf(r)
	if !ok || other.Limit == nil {
		return nil
	}
	n := rounds(r, other)
	if steady := s.surge(r, l, 1, nil); r.Limit.Tally.Period == nil {
		window := time.Duration(r.Limit.Tally.WindowSeconds) * time.Second
		steady[0].every = (window/time.Duration(l.count) + time.Microsecond - 1).Truncate(time.Microsecond)
		if steady[0].repeat = min(l.count*int64(n), limit.StudyMaxFill, int64(10*53*week/max(steady[0].every, 1))); steady[0].repeat > 1 {
			plays = append(plays, steady)
		}
	} else {
		plays = append(plays, s.surge(r, l, min(n, 100), nil))
	}
	member := func(n int) ([]edit, bool) { return s.member(n, r.Limit.Department) }
	for _, turn := range []func(int) ([]edit, bool){session, member, s.neighbour} {
		if r.Limit.Scope != other.Limit.Scope {
			plays = append(plays, s.surge(r, l, n, turn))
		}
	}
	return plays
}

// surge uses a limit up again and again, each time by the caller that turn names, or in the next window if turn is nil.
func (s *Study) surge(r *rule.Rule, l load, rounds int, turn func(round int) ([]edit, bool)) (p play) {
	from, until := s.span(r, l.piece.tool())
	for round := 0; round < rounds && p.calls()+l.count <= limit.StudyMaxFill; round++ {
		m := move{draft: l.piece.with(s.hand(r.Limit, 0)...), at: from, repeat: l.count}
		if turn == nil {
			m.at += (until - from) * time.Duration(round)
		} else if edits, found := turn(round); found {
			m.draft = m.with(edits...)
		} else {
			break
		}
		p = append(p, m)
	}
	return p
}

func session(n int) ([]edit, bool) { return []edit{set("session", fmt.Sprint("s", n+1))}, true }

// unsure reports whether the made-up calls may well miss something that a rule tells apart.
func (s *Study) unsure(r *rule.Rule) (unsure bool) {
	comparisons(r.When, func(c *rule.Comparison) {
		_, op, operands := c.Parts()
		unsure = unsure || op == operators.Matches || op.Arity() == operators.Length && sample.Rat(&operands[0]).Cmp(big.NewRat(limit.StudyMaxLength, 1)) > 0
	})
	if r.Limit != nil && r.Limit.Tally.Steps == nil && r.Limit.Max.Sign() > 0 {
		_, ok := s.loadOf(r)
		return !ok
	}
	return unsure || r.Must != nil
}

// Unsure reports whether finding no call says little about these rules.
func (c *Contrast) Unsure(before, after []*rule.Rule) bool {
	return slices.ContainsFunc(before, c.before.unsure) || slices.ContainsFunc(after, c.after.unsure)
}
