package suggest

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

const (
	loopMinCalls    = 10 // the same call, with no other between
	loopMinSessions = 5  // of a tool, before its loops can be taken for polling

	day events.Time = 86400e6
)

type sessionKey struct{ agent, session string }

// A stint is up to one day of an agent session.
type stint struct {
	began events.Time
	uses  map[*tool]*use

	last    uint64 // the hash of its latest call
	repeats int64
}

// A use is what a stint did with one tool.
type use struct {
	began       events.Time
	calls, loop int64
}

type loop struct {
	sample
	repeats int64
}

type runawayKey struct {
	sessionKey
	tool *tool
}

// runaways finds the agent sessions that called a tool over and over, or far more than any other did.
type runaways struct {
	open        map[sessionKey]*stint
	held, swept int // uses in open: now, and after its last sweep
	seed        maphash.Seed
	buffer      []byte

	calm   map[*tool]*peaks // the calls of each stint without a loop
	loops  map[*tool][]loop
	looped int
	found  map[runawayKey]bool // true once its first call has been seen
}

func newRunaways() *runaways {
	return &runaways{open: map[sessionKey]*stint{}, seed: maphash.MakeSeed(), calm: map[*tool]*peaks{}, loops: map[*tool][]loop{}, found: map[runawayKey]bool{}}
}

func (r *runaways) add(c call) error {
	if c.SessionID == "" {
		return nil
	}
	key := sessionKey{c.AgentID, c.SessionID}
	s := r.open[key]
	if s != nil && c.Time-s.began >= day {
		r.close(key, s)
		s = nil
	}
	if s == nil {
		s = &stint{began: c.Time, uses: map[*tool]*use{}}
		r.open[sessionKey{strings.Clone(key.agent), strings.Clone(key.session)}] = s
	}
	u := s.uses[c.tool]
	if u == nil {
		u = &use{began: c.Time}
		s.uses[c.tool] = u
		if r.held++; r.calm[c.tool] == nil {
			r.calm[c.tool] = new(peaks)
		}
		r.calm[c.tool].meet(c.AgentID)
	}

	// Calls that have lost arguments may only look the same.
	if r.buffer = append(r.buffer[:0], c.tool.name...); c.arguments != nil {
		r.buffer = c.arguments.AppendJSON(r.buffer)
	}
	if hash := maphash.Bytes(r.seed, r.buffer); hash != s.last || c.redacted || c.arguments == nil {
		s.last, s.repeats = hash, 0
	}
	s.repeats++
	u.calls, u.loop = u.calls+1, max(u.loop, s.repeats)

	if due(r.held, r.swept, 0) {
		r.closeBefore(c.Time - day)
		if r.swept = r.held; r.held > limit.SuggestMaxGroups {
			return errTooManyGroups
		}
	}
	return nil
}

func (r *runaways) closeBefore(t events.Time) {
	for key, s := range r.open {
		if s.began <= t {
			r.close(key, s)
		}
	}
}

func (r *runaways) close(key sessionKey, s *stint) {
	delete(r.open, key)
	r.held -= len(s.uses)
	for t, u := range s.uses {
		taken := sample{value.DecimalOf(u.calls), u.began, key.agent, key.session}
		if u.loop < loopMinCalls {
			r.calm[t].add(taken)
		} else if r.looped++; r.looped <= limit.SuggestMaxRunaways {
			taken.agent, taken.session = strings.Clone(key.agent), strings.Clone(key.session)
			r.loops[t] = append(r.loops[t], loop{taken, u.loop})
		}
	}
}

// judge ends the search, and warns of what it has found.
func (r *runaways) judge(d *Draft, tools []*tool) {
	for key, s := range r.open {
		r.close(key, s)
	}
	for _, t := range tools {
		calm, loops := r.calm[t], r.loops[t]
		if calm == nil {
			continue
		}
		var usual sample
		var outliers []sample
		others := "no other session called it"
		if calm.samples > 0 {
			usual, outliers = calm.split(counts)
			others = fmt.Sprintf("%s made at most %s", count(calm.samples-int64(len(outliers)), "other session"), usual.size)
		}
		found := func(kind string, s sample, detail string) {
			r.found[runawayKey{sessionKey{s.agent, s.session}, t}] = false
			d.warn(kind, s, t, "%s called %s %s times in the session %s%s; %s.", value.Quote(s.agent), value.Quote(t.name), s.size, value.Quote(s.session), detail, others)
		}
		if n := int64(len(loops)); n > calm.samples && n+calm.samples >= loopMinSessions {
			d.note(true, "Most sessions that call %s repeat one call many times. That is taken for polling, and for normal.", value.Quote(t.name))
			continue
		}
		slices.SortFunc(loops, func(a, b loop) int { return compareSamples(a.sample, b.sample) })
		for _, l := range loops {
			found("loop", l.sample, fmt.Sprintf(", %d of them in a row with the same arguments", l.repeats))
		}
		for _, s := range outliers {
			found("session", s, "")
		}
	}
	d.note(r.looped > limit.SuggestMaxRunaways, "More than %d sessions loop, and the limits were learnt from those past that number.", limit.SuggestMaxRunaways)
}

// covers reports whether a call is part of a runaway. The first of each was a call like any other.
func (r *runaways) covers(c call) bool {
	key := runawayKey{sessionKey{c.AgentID, c.SessionID}, c.tool}
	begun, found := r.found[key]
	if found && !begun {
		r.found[runawayKey{sessionKey{strings.Clone(c.AgentID), strings.Clone(c.SessionID)}, c.tool}] = true
	}
	return begun
}
