package suggest

import (
	"cmp"
	"math/big"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

// A sample is one measure of a quantity, and where it was taken.
type sample struct {
	size           value.Decimal
	time           events.Time
	agent, session string
}

// compareSamples puts the largest first. Ties have a fixed order, since samples come out of maps.
func compareSamples(a, b sample) int {
	if order := b.size.Cmp(a.size); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.time, b.time), strings.Compare(a.agent, b.agent), strings.Compare(a.session, b.session))
}

// peaks keeps the largest samples of a quantity, and counts the others.
type peaks struct {
	top     []sample
	samples int64
	byAgent map[string]*int64 // of the first few agents
}

const (
	peaksMaxSamples = 64
	peaksMaxAgents  = 128
)

// meet returns an agent's count, if there is room for it. Calling it in the order of history fixes who gets the room.
func (p *peaks) meet(agent string) *int64 {
	if p.byAgent == nil {
		p.byAgent = map[string]*int64{}
	}
	if p.byAgent[agent] == nil && len(p.byAgent) < peaksMaxAgents {
		p.byAgent[strings.Clone(agent)] = new(int64)
	}
	return p.byAgent[agent]
}

func (p *peaks) add(s sample) {
	if own := p.meet(s.agent); own != nil {
		*own++
	}
	p.samples++
	if len(p.top) == peaksMaxSamples && compareSamples(s, p.top[peaksMaxSamples-1]) >= 0 {
		return
	}
	// Its strings may be parts of a whole call, which must not be kept alive.
	s.agent, s.session = strings.Clone(s.agent), strings.Clone(s.session)
	at, _ := slices.BinarySearchFunc(p.top, s, compareSamples)
	p.top = slices.Insert(p.top[:min(len(p.top), peaksMaxSamples-1)], at, s)
}

// Outliers are a few samples with a wide gap below them. A long tail has no such gap.
const (
	gapFactor     = 5
	gapMinSamples = 8
	habitMinTimes = 3
)

// A gauge says what can be an outlier of one kind of quantity.
type gauge struct {
	oneIn int64 // at most this share of the samples, or one
	least int64 // none is smaller
}

var (
	amounts = gauge{oneIn: 50}
	lengths = gauge{oneIn: 50, least: 10}
	counts  = gauge{oneIn: 10, least: 10}
	nothing = gauge{}
)

// split returns the largest sample that is no outlier, and the outliers. p has at least one sample.
func (p *peaks) split(g gauge) (usual sample, outliers []sample) {
	if g == nothing || p.samples < gapMinSamples {
		return p.top[0], nil
	}
	for n := min(int(max(p.samples/g.oneIn, 1)), len(p.top)-1); n > 0; n-- {
		above, below := p.top[n-1].size, p.top[n].size
		if below.Sign() > 0 && above.Cmp(scaled(below, 100*gapFactor)) >= 0 && above.Cmp(value.DecimalOf(g.least)) >= 0 && !p.habitual(p.top[:n]) {
			return p.top[n], p.top[:n]
		}
	}
	return p.top[0], nil
}

// habitual reports whether these are most of some agent's samples: it is just larger than its peers.
func (p *peaks) habitual(large []sample) bool {
	times := map[string]int64{}
	for _, s := range large {
		if times[s.agent]++; times[s.agent] >= habitMinTimes && (p.byAgent[s.agent] == nil || 2*times[s.agent] > *p.byAgent[s.agent]) {
			return true
		}
	}
	return false
}

func scaled(d value.Decimal, percent int64) value.Decimal {
	return value.FromFraction(new(big.Rat).Mul(value.Fraction(d), big.NewRat(percent, 100)))
}
