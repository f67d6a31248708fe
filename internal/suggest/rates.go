package suggest

import (
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// The scopes of limits, in the order in which a draft has them.
const (
	bySession = iota
	byAgent
	byDepartment
	byWorkspace
)

// The windows that are measured, in seconds, for one tool and for all calls.
var windows = [...]struct{ oneTool, allCalls []int64 }{
	bySession:    {oneTool: []int64{86400}},
	byAgent:      {[]int64{60, 3600}, []int64{60, 3600, 86400}},
	byDepartment: {[]int64{600}, []int64{600, 86400}},
	byWorkspace:  {allCalls: []int64{600, 86400}},
}

// A rate is what one limit would count.
type rate struct {
	scope      int
	department string // under that scope, empty for the agents in none: each is counted alone
	tool       *tool  // nil for all calls
	seconds    int64
}

// A series is all that was measured of a rate. Its samples are peaks that lie more than a window apart.
type series struct {
	rate
	peaks
	meters map[sessionKey]*meter

	someone          string
	shared, sessions bool // more than one agent fed it; a call had a session id
}

// A meter counts one group's calls in slots, so that its size does not grow with their number. It can
// take in a slot more than the window, and never less.
type meter struct {
	slots []slot
	total int64

	peak     int64 // not yet a sample
	peakTime events.Time
	peakBy   string // the agent whose call reached it
}

type slot struct{ index, calls int64 }

const windowSlots = 60

type rates struct {
	options     *Options
	series      map[rate]*series
	held, swept int // meters: now, and after the last sweep
	overflowed  bool
	staffed     bool // some agent is in a department
}

func newRates(o *Options) *rates {
	r := &rates{options: o, series: map[rate]*series{}}
	for _, departments := range o.Roster {
		r.staffed = r.staffed || len(departments) > 0
	}
	return r
}

func (r *rates) add(c call) error {
	agent := sessionKey{agent: c.AgentID}
	r.feed(c, rate{scope: bySession}, sessionKey{c.AgentID, c.SessionID})
	r.feed(c, rate{scope: byAgent}, agent)
	for _, department := range r.options.Roster[c.AgentID] {
		if r.options.governsAll(department) {
			r.feed(c, rate{scope: byDepartment, department: department}, sessionKey{})
		}
	}
	if r.staffed && len(r.options.Roster[c.AgentID]) == 0 {
		r.feed(c, rate{scope: byDepartment}, agent)
	}
	if r.options.everyone() {
		r.feed(c, rate{scope: byWorkspace}, sessionKey{})
	}
	if due(r.held, r.swept, len(r.series)) {
		r.sweep(c.Time)
		if r.swept = r.held; r.held > limit.SuggestMaxGroups {
			return errTooManyGroups
		}
	}
	return nil
}

func (r *rates) feed(c call, of rate, group sessionKey) {
	for _, of.seconds = range windows[of.scope].allCalls {
		r.count(c, of, group)
	}
	of.tool = c.tool
	for _, of.seconds = range windows[of.scope].oneTool {
		r.count(c, of, group)
	}
}

func (r *rates) count(c call, of rate, group sessionKey) {
	s := r.series[of]
	if s == nil && len(r.series) == limit.SuggestMaxQuantities {
		r.overflowed = true
		return
	} else if s == nil {
		s = &series{rate: of, meters: map[sessionKey]*meter{}, someone: strings.Clone(c.AgentID)}
		r.series[of] = s
	}
	s.shared, s.sessions = s.shared || c.AgentID != s.someone, s.sessions || c.SessionID != ""
	m := s.meters[group]
	if m == nil {
		m = new(meter)
		s.meters[sessionKey{strings.Clone(group.agent), strings.Clone(group.session)}] = m
		r.held++
	}

	index := int64(c.Time) / s.slotWidth()
	for len(m.slots) > 0 && m.slots[0].index < index-windowSlots {
		m.total, m.slots = m.total-m.slots[0].calls, m.slots[1:]
	}
	if len(m.slots) == 0 || m.slots[len(m.slots)-1].index != index {
		m.slots = append(m.slots, slot{index: index})
	}
	m.slots[len(m.slots)-1].calls++
	if m.total++; m.peak > 0 && s.behind(m.peakTime, c.Time) {
		s.take(group, m)
	}
	if m.total > m.peak {
		if m.peak, m.peakTime = m.total, c.Time; m.peakBy != c.AgentID {
			m.peakBy = strings.Clone(c.AgentID)
			s.meet(c.AgentID)
		}
	}
}

func (s *series) slotWidth() int64 { return s.seconds * 1e6 / windowSlots }

// behind reports whether a meter at now has forgotten the calls up to then.
func (s *series) behind(then, now events.Time) bool {
	return int64(then)/s.slotWidth() < int64(now)/s.slotWidth()-windowSlots
}

func (s *series) take(group sessionKey, m *meter) {
	s.add(sample{value.DecimalOf(m.peak), m.peakTime, m.peakBy, group.session})
	m.peak = 0
}

// sweep drops the meters that have run empty.
func (r *rates) sweep(now events.Time) {
	for _, s := range r.series {
		for group, m := range s.meters {
			if s.behind(events.Time(m.slots[len(m.slots)-1].index*s.slotWidth()), now) {
				s.take(group, m)
				delete(s.meters, group)
				r.held--
			}
		}
	}
}
