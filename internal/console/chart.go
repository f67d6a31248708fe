package console

import (
	"fmt"
	"time"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

// Charts are SVG with percentages for coordinates, so they fill any width and need no inline style.
type percent float64

func (p percent) String() string { return fmt.Sprintf("%.2f%%", float64(p)) }

// A segment is one verdict's part of a bar.
type segment struct {
	Verdict       events.Verdict
	Start, Length percent
}

// leastSeen keeps one blocked call among thousands from vanishing.
const leastSeen = 1.2

func totalOf(s backtest.Split) int64 { return s.Allow + s.Escalate + s.Block }

func shareOf(n, most int64) percent {
	if n == 0 {
		return 0
	}
	return min(max(100*percent(n)/percent(most), leastSeen), 100)
}

// barOf stacks the verdicts on a scale whose end is most.
func barOf(s backtest.Split, most int64) (segments []segment) {
	var end percent
	for i, n := range []int64{s.Allow, s.Escalate, s.Block} {
		if n > 0 {
			segments = append(segments, segment{[]events.Verdict{events.Allow, events.Escalate, events.Block}[i], end, shareOf(n, most)})
			end += shareOf(n, most)
		}
	}
	for i := 0; end > 100 && i < len(segments); i++ {
		segments[i].Start, segments[i].Length = segments[i].Start*100/end, segments[i].Length*100/end
	}
	return segments
}

func fullness(used, limit events.Decimal) percent {
	if used.Cmp(limit) >= 0 {
		return 100
	} else if used.Sign() <= 0 {
		return 0
	}
	part, _ := value.Fraction(used).Float64()
	whole, _ := value.Fraction(limit).Float64()
	return percent(100 * part / whole)
}

func counted(l events.LimitState) percent {
	if l.Sum != nil {
		return fullness(*l.Sum, l.Limit)
	}
	return fullness(value.DecimalOf(l.Count), l.Limit)
}

func stopped(s backtest.Split) backtest.Split {
	return backtest.Split{Escalate: s.Escalate, Block: s.Block}
}

// A timeChart has a column for each step of time.
type timeChart struct {
	Columns []column
	Lines   []gridLine
}

type column struct {
	backtest.Split
	From, To         events.Time
	Title, Tick      string
	Minor            bool // its tick is left out on a narrow screen
	X, Middle, Width percent
	Segments         []segment // from the top
}

type gridLine struct {
	Y     percent
	Calls int64
}

func chartOf(a *workspace.Activity) (chart timeChart) {
	var most int64
	for _, step := range a.Steps {
		most = max(most, totalOf(step.Split))
	}
	gap := roundUp((most + 3) / 4)
	top := max((most+gap-1)/gap, 1) * gap
	for calls := int64(0); calls <= top; calls += gap {
		chart.Lines = append(chart.Lines, gridLine{100 - 100*percent(calls)/percent(top), calls})
	}

	length, slot := time.Duration(a.StepSeconds)*time.Second, 100/percent(len(a.Steps))
	title, tick, every := "2 Jan, 15:04", "2 Jan", 24*time.Hour
	switch length {
	case time.Hour:
		tick, every = "15:04", 3*time.Hour
	case 24 * time.Hour:
		title, every = "2 Jan", 4*length
	}
	for i, step := range a.Steps {
		at, x := step.From.UTC(), slot*percent(i)
		c := column{Split: step.Split, From: step.From, To: step.From.Add(length), Title: at.Format(title), X: x + slot*0.14, Middle: x + slot/2, Width: slot * 0.72}
		if at.Truncate(every).Equal(at) {
			c.Tick, c.Minor = at.Format(tick), !at.Truncate(2*every).Equal(at)
		}
		for _, s := range barOf(step.Split, top) {
			c.Segments = append(c.Segments, segment{s.Verdict, max(100-s.Start-s.Length, 0), s.Length})
		}
		chart.Columns = append(chart.Columns, c)
	}
	return chart
}

// roundUp gives 1, 2 or 5 times a power of ten.
func roundUp(n int64) int64 {
	for power := int64(1); ; power *= 10 {
		for _, first := range []int64{1, 2, 5} {
			if first*power >= n {
				return first * power
			}
		}
	}
}
