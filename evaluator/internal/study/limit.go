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

// A load is calls that use a limit up exactly.
type load struct {
	piece *draft
	count int64
	rest  *draft // of a sum that the pieces leave; may be nil
	least *draft // the smallest call that counts
}

func (l *load) calls() int64 { return l.count + int64(rank(l.rest != nil)) }

// sum stands for a sum limit on its first call.
func (s *Study) sum(r *rule.Rule) *target {
	if s.targets[r] == nil {
		t := r.Limit.Tally
		f := &formula{any: true}
		for i, bound := range []value.Value{sample.Number(value.Fraction(r.Limit.Max)), value.Int(0)} {
			c, _ := rule.Compare(t.Amount, []operators.Operator{operators.More, operators.Less}[i], []value.Value{bound}, t.IgnoreMissing) // only a pattern can fail
			f.members = append(f.members, s.condition(c))
		}
		s.targets[r] = &target{id: r.ID, rule: r, fires: f}
	}
	return s.targets[r]
}

// amounted returns a call with an amount that no other rule stops by itself, if there is one.
func (s *Study) amounted(base *draft, f *rule.Field, amount *big.Rat) (d *draft, quiet bool) {
	edits := []edit{{pathOf(f), new(sample.Number(amount))}}
	if f.Currency != "" {
		edits = append(edits, edit{argument(f.CurrencyPath), new(value.Text(f.Currency))})
	}
	if d = s.solve(base, append(edits, set("tool", base.tool())), false, s.quiet(base.tool(), nil)...); d != nil {
		return d, true
	}
	return base.with(edits...), false
}

// loads returns, for a sum, one in several calls and one in as few as the other rules allow.
func (s *Study) loads(r *rule.Rule, base *draft) (loads []load) {
	f, most := r.Limit.Tally.Amount, value.Fraction(r.Limit.Max)
	if f == nil {
		count, _ := r.Limit.Max.Int()
		return []load{{piece: base, count: count, least: base}}
	}
	whole := isWhole(f.Kinds)
	unit := sample.Unit(most, whole)
	most = sample.Floor(most, unit)
	least, _ := s.amounted(base, f, unit)
	sizes := []*big.Rat{most, sample.Times(most, 1, 2, whole), sample.Times(most, 1, 100, whole), unit}
	for _, c := range s.pools[poolKey(f)] {
		for _, v := range s.values(c, base) {
			if n := sample.Rat(&v); n != nil && n.Cmp(most) < 0 {
				sizes = append(sizes, n)
			}
		}
	}
	slices.SortFunc(sizes, func(a, b *big.Rat) int { return b.Cmp(a) })
	for _, size := range sizes {
		piece, quiet := s.amounted(base, f, size)
		if size.Sign() <= 0 || !quiet {
			continue
		}
		filled := sample.Floor(most, size)
		count, _ := new(big.Rat).Quo(filled, size).Float64()
		l := load{piece: piece, count: int64(min(count, limit.StudyMaxFill+1)), least: least}
		if filled.Cmp(most) < 0 {
			l.rest, _ = s.amounted(base, f, filled.Sub(most, filled))
		}
		if l.count > 1 {
			return append([]load{l}, loads...)
		} else if loads == nil {
			loads = []load{l}
		}
	}
	if loads == nil {
		return []load{{piece: least, least: least}}
	}
	return loads
}

// span returns when a limit's first call is made, and when that no longer counts.
func (s *Study) span(r *rule.Rule, tool string) (from, until time.Duration) {
	t := r.Limit.Tally
	if from = s.calm(tool, 0); t.Period == nil {
		return from, from + time.Duration(t.WindowSeconds)*time.Second
	}
	_, dawn := t.Period.Around(Start.Add(from))
	from = s.calm(tool, dawn.UTC().Sub(Start.UTC()))
	_, end := t.Period.Around(Start.Add(from))
	return from, end.UTC().Sub(Start.UTC())
}

// hand returns the nth of the agents and sessions that share a limit.
func (s *Study) hand(l *rule.Limit, n int) []edit {
	agent, found := s.member(n, l.Department)
	if apart, ok := s.neighbour(n); ok && n > 0 && l.Scope == rule.Workspace {
		agent, found = apart, true
	}
	if !found || l.Scope == rule.Agent || l.Scope == rule.Session {
		agent, _ = s.member(0, l.Department)
	}
	if l.Scope == rule.Session {
		n = 0
	}
	return append(agent, set("session", fmt.Sprint("s", n+1)))
}

// pour makes the calls of a load: one at first, and the others later and so far apart, shared among some hands.
func (s *Study) pour(r *rule.Rule, l load, hands int, first, later, every time.Duration) (p play) {
	add := func(d *draft, hand int, times int64, name string) {
		at := first
		if len(p) > 0 {
			at = later + every*time.Duration(p.calls()-1)
		}
		if times > 0 {
			p = append(p, move{draft: d.with(s.hand(r.Limit, hand)...), name: r.ID + ": " + name, at: at, repeat: times, every: every})
		}
	}
	between := l.calls() - 2
	add(l.piece, 0, min(between+1, 1), "the first call")
	for hand := range hands {
		add(l.piece, hand, (between+int64(hand))/int64(hands), "within the limit")
	}
	if l.rest != nil {
		add(l.rest, hands-1, 1, "the call that just fits")
	} else {
		add(l.piece, hands-1, min(l.count, 1), "the call that just fits")
	}
	return p
}

// inShifts gives each hand a time of its own, when no schedule stops it.
func (s *Study) inShifts(r *rule.Rule, l load, hands int, from, until time.Duration) play {
	p := s.pour(r, l, hands, from, from, 0)
	shifts, stride := []time.Duration{from}, max((until-from)/time.Duration(4*len(p)+1), quarter).Truncate(quarter)
	for at := from + stride; at < until; at += stride {
		if s.calm(l.piece.tool(), at) == at {
			shifts = append(shifts, at)
		}
	}
	for i := range p {
		p[i].at = shifts[i*len(shifts)/len(p)]
	}
	return p
}

// fill finds a way to use a limit up that no other rule stops: at once or over its window, by one hand or by many.
func (s *Study) fill(r *rule.Rule, tool string) (p play, used load, found bool) {
	from, until := s.span(r, tool)
	s.excuses[r.ID] = "other rules stop the calls before they reach this limit, in each way that was tried"
	for _, l := range s.loads(r, s.base(tool)) {
		if l.calls() > limit.StudyMaxFill {
			s.excuses[r.ID] = fmt.Sprintf("it takes more than %d calls to reach, which is more than are tried", limit.StudyMaxFill)
			continue
		}
		apart := ((until - from) / time.Duration(l.calls()+1)).Truncate(time.Millisecond)
		for _, hands := range []int{1, 2, 8, 32, 128} {
			for _, way := range []func() play{
				func() play { return s.pour(r, l, hands, from, from+min((until-from)/2, time.Minute), 0) },
				func() play { return s.pour(r, l, hands, from, from+apart, apart) },
				func() play { return s.inShifts(r, l, hands, from, until) },
			} {
				if p := way(); len(p) == 0 || s.passesUntilStopped(p) {
					delete(s.excuses, r.ID)
					return p, l, true
				}
			}
		}
	}
	return nil, load{}, false
}

// passesUntilStopped is passes that pays only for the calls that it needs.
func (s *Study) passesUntilStopped(p play) bool {
	var made int64
	before := *s.work
	if !s.afford(p) {
		return false
	}
	for d := range s.judge(p.steps()) {
		if !d.WentAhead {
			*s.work += int(int64(before-*s.work) * (p.calls() - made - 1) / p.calls())
			return false
		}
		made++
	}
	return made == p.calls()
}

func (s *Study) limitPlays(r *rule.Rule, tools []string) (plays []play) {
	if r.Limit.Tally.Amount != nil {
		plays = s.targetPlays(s.sum(r))
	}
	var p play
	var l load
	if !slices.ContainsFunc(tools, func(tool string) (found bool) { p, l, found = s.fill(r, tool); return found }) {
		return plays
	}
	from, until := s.span(r, l.piece.tool())
	hand := s.hand(r.Limit, 0)
	then := func(at time.Duration, name string, d *draft, edits ...edit) {
		p = append(p, move{draft: d.with(hand...).with(edits...), name: r.ID + ": " + name, at: at})
	}
	then(from, "the call after it", l.least)
	for _, tool := range slices.Concat(tools, s.outsiders(r)) {
		if tool != l.least.tool() {
			then(from, "then "+tool, s.base(tool))
		}
	}
	s.others(r.Limit, func(who string, edits []edit) { then(from, "then "+who, l.least, edits...) })
	then(until-time.Millisecond, "just before the first call stops counting", l.least)
	then(until, "as the first call stops counting", l.piece)
	then(until, "and one more", l.least)
	return append(plays, p)
}

// others yields callers that share a limit with the first hand, or do not, by its scope.
func (s *Study) others(l *rule.Limit, yield func(who string, edits []edit)) {
	yield("another session", []edit{set("session", "other")})
	if agent, found := s.member(1, l.Department); found {
		yield("another agent", agent)
	}
	if agent, found := s.neighbour(1); found {
		yield("an agent of another department", agent)
	}
	if agent, found := s.loner(1); found && l.Scope == rule.Department {
		yield("an agent in no department", agent)
	}
}
