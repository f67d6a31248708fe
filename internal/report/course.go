package report

import (
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

const (
	second events.Time = 1e6
	minute             = 60 * second
	hour               = 60 * minute
	day                = 24 * hour
	week               = 7 * day

	// Bars are numbered from a Monday before the year 0, where the times of events begin.
	firstMonday = -62167219200*second - 5*day
	lastMoment  = 253402300800*second - 1
)

// An axis cuts the time from first to last into bars of one width. The zero axis has none.
type axis struct{ first, last, width events.Time }

func (a axis) bar(t events.Time) int64 { return int64((t - firstMonday) / a.width) }

func (a axis) bars() int { return int(a.bar(a.last)-a.bar(a.first)) + 1 }

// start returns when the i-th of its bars begins.
func (a axis) start(i int) events.Time {
	return firstMonday + events.Time(a.bar(a.first)+int64(i))*a.width
}

// with returns the axis that also covers t.
func (a axis) with(t events.Time) axis {
	t = bounded(t)
	if a.width == 0 {
		return axis{t, t, minute}
	}
	a.first, a.last = min(a.first, t), max(a.last, t)
	for a.bar(a.last)-a.bar(a.first) >= limit.ReportMaxBars {
		a.width = wider(a.width)
	}
	return a
}

func bounded(t events.Time) events.Time { return min(max(t, firstMonday), lastMoment) }

// wider returns a multiple of width, so that bars merge without being split. That rules out months.
func wider(width events.Time) events.Time {
	for _, next := range [...]events.Time{5 * minute, 15 * minute, hour, 6 * hour, day, week} {
		if next > width {
			return next
		}
	}
	return 2 * width
}

// A course counts verdicts in adjacent bars. An agent's is only drawn, so it has the smaller numbers.
type course[N uint32 | int64] struct {
	first int64
	bars  [][3]N
}

func (c *course[N]) add(bar int64, v events.Verdict) {
	if len(c.bars) == 0 {
		c.first = bar
	} else if bar < c.first { // the clock was reset
		c.bars, c.first = slices.Concat(make([][3]N, c.first-bar), c.bars), bar
	}
	for int64(len(c.bars)) <= bar-c.first {
		c.bars = append(c.bars, [3]N{})
	}
	c.bars[bar-c.first][v]++
}

// merge makes one bar of every so many.
func (c *course[N]) merge(every int64) {
	merged := 0
	for i, counts := range c.bars {
		c.bars[i] = [3]N{}
		into := (c.first+int64(i))/every - c.first/every
		for v, n := range counts {
			c.bars[into][v] += n
		}
		merged = int(into) + 1
	}
	c.first, c.bars = c.first/every, c.bars[:merged]
}

// on spreads a course whose bars have that width over an axis that covers it.
func (c *course[N]) on(a axis, width events.Time) []tally {
	out := make([]tally, a.bars())
	for i, counts := range c.bars {
		bar := (c.first+int64(i))/int64(a.width/width) - a.bar(a.first)
		out[bar].add(tally{int64(counts[0]), int64(counts[1]), int64(counts[2])})
	}
	return out
}
