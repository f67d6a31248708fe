package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

// The statuses of an escalation. It is open while it is pending or approved.
const (
	Pending  = "pending"
	Approved = "approved"
	Rejected = "rejected"
	Used     = "used"
	Expired  = "expired"
)

// An Escalation is a call that waits for a person, or has done so. The call itself stays in the ledger.
type Escalation struct {
	ID      string
	Seq     int64 // of the action that opened it
	AgentID string
	Call    events.Hash // its tag or, if it has none, its fingerprint
	Callers []string    // all who have sent it
	Terms   evaluator.Terms
	Spared  []string // shadow versions that have let it through

	Status     string      // as of the last event: see StatusAt
	Deadline   events.Time // steady: when it expires or, once it is closed, when it closed
	Resolution events.EscalationResolved
	ResolvedAt events.Time
	UsedBy     string // a decision
}

// Open reports whether an escalation of that status can still let its call go ahead.
func Open(status string) bool { return status == Pending || status == Approved }

// StatusAt returns the status at a steady time. Expiry takes no event.
func (e *Escalation) StatusAt(now events.Time) string {
	if Open(e.Status) && now >= e.Deadline {
		return Expired
	}
	return e.Status
}

type escalations struct {
	byID    map[string]*Escalation
	open    map[events.Hash]*Escalation // by call; some may have expired since the last sweep
	byAgent map[string]int              // how many of those
	closed  []string                    // in the order in which they closed

	fullUntil map[string]events.Time // by agent, or "" for all: spares a flood of refusals the count
}

// Escalation returns the one with that id, unless it closed long ago.
func (s *State) Escalation(id string) *Escalation { return s.escalations.byID[id] }

// Escalations returns all that are remembered, in no order.
func (s *State) Escalations() []*Escalation { return slices.Collect(maps.Values(s.escalations.byID)) }

// OpenEscalations leaves out the closed ones, which may be many more. Some may have expired since the last sweep.
func (s *State) OpenEscalations() []*Escalation {
	return slices.AppendSeq(make([]*Escalation, 0, len(s.escalations.open)), maps.Values(s.escalations.open))
}

// escalationOf returns the open escalation of a stored call at the steady time now, or nil.
func (s *State) escalationOf(call *events.Call, now events.Time) *Escalation {
	if s.escalations.byAgent[call.AgentID] == 0 {
		return nil
	}
	if r := call.Redaction(); r != nil {
		if e := s.Escalation(r.EscalationID); e != nil {
			return s.openAs(now, e.Call)
		}
		return s.openAs(now, r.Tag)
	}
	if fingerprint, err := call.Fingerprint(); err == nil {
		return s.openAs(now, fingerprint)
	}
	return nil
}

// openAs returns the escalation that is open under one of these identities, or nil.
func (s *State) openAs(now events.Time, identities ...events.Hash) *Escalation {
	for _, known := range identities {
		if e := s.escalations.open[known]; e != nil && Open(e.StatusAt(now)) {
			return e
		}
	}
	return nil
}

// RoomForEscalation refuses a new one past the limits.
func (s *State) RoomForEscalation(agent string, now events.Time) error {
	x := &s.escalations
	if len(x.open) < limit.EscalationsMaxCount && x.byAgent[agent] < limit.AgentMaxEscalations {
		return nil
	}
	if now < max(x.fullUntil[""], x.fullUntil[agent]) {
		return errNoRoom
	}
	all, own := 0, 0
	for _, e := range x.open {
		if Open(e.StatusAt(s.Steady(now))) {
			if all++; e.AgentID == agent {
				own++
			}
		}
	}
	if all < limit.EscalationsMaxCount && own < limit.AgentMaxEscalations {
		return nil
	}
	if all >= limit.EscalationsMaxCount {
		agent = ""
	}
	x.fullUntil[strings.Clone(agent)] = now.Add(time.Second)
	return errNoRoom
}

var errNoRoom = fault.AtCapacity.Errorf("this call needs a person's approval, and no more can wait: the limit is %d open escalations, and %d for one agent", limit.EscalationsMaxCount, limit.AgentMaxEscalations)

func (s *State) changeEscalation(id, status string, now events.Time, change func(*Escalation)) error {
	old := s.Escalation(id)
	if old == nil || old.StatusAt(now) != status {
		return fmt.Errorf("the escalation %s is not %s", id, status)
	}
	e := *old
	change(&e)
	x := &s.escalations
	if put(s, x.byID, e.ID, &e); Open(e.Status) {
		put(s, x.open, e.Call, &e)
		return nil
	}
	if e.Terms.Waivers = nil; e.Status != Expired {
		e.Deadline = now
	}
	remove(s, x.open, e.Call)
	if put(s, x.byAgent, e.AgentID, x.byAgent[e.AgentID]-1); x.byAgent[e.AgentID] == 0 {
		remove(s, x.byAgent, e.AgentID)
	}
	x.closed = append(x.closed, e.ID)
	s.onRollback(func() { x.closed = x.closed[:len(x.closed)-1] })
	return nil
}

func (s *State) expire(id string, now events.Time) error {
	return s.changeEscalation(id, Expired, now, func(e *Escalation) { e.Status = Expired })
}

const sweepInterval = 10 * time.Second

// sweep closes the escalations that have expired. It goes by the events' times, so every fold does the same.
func (s *State) sweep(now events.Time) (err error) {
	if len(s.escalations.open) == 0 || now < s.Swept.Add(sweepInterval) {
		return nil
	}
	s.Swept = now
	var due []string
	for _, e := range s.escalations.open {
		if e.StatusAt(now) == Expired {
			due = append(due, e.ID)
		}
	}
	slices.Sort(due)
	for _, id := range due {
		err = cmp.Or(err, s.expire(id, now))
	}
	return err
}

// useUp closes the escalation whose approval a call has had. It also closes a pending one whose call
// has gone ahead unaided, which an approval would otherwise let run a second time.
func (s *State) useUp(r *events.Record) error {
	use := func(e *Escalation) { e.Status, e.UsedBy = Used, r.DecisionID }
	if r.Approval != nil && r.Decision != events.Block {
		return s.changeEscalation(r.Approval.EscalationID, Approved, r.Time, use)
	}
	if r.WentAhead {
		if e := s.escalationOf(&r.Call, r.Time); e != nil {
			return s.changeEscalation(e.ID, e.Status, r.Time, use)
		}
	}
	return nil
}

// applyEscalation uses up a call's approval, and opens or joins its escalation.
func (s *State) applyEscalation(action *events.ActionProposed, d *events.DecisionMade, r *events.Record) error {
	if err := s.useUp(r); err != nil {
		return err
	}
	switch {
	case d.EscalationID == "":
		return nil
	case d.Joined:
		return s.changeEscalation(d.EscalationID, Pending, r.Time, func(e *Escalation) {
			if e.Spared = s.set.Spared(r); !slices.Contains(e.Callers, action.By) {
				e.Callers = append(slices.Clip(e.Callers), action.By)
			}
		})
	}
	known, err := identity(&action.Call)
	x := &s.escalations
	if old, found := x.open[known]; found && err == nil {
		err = s.expire(old.ID, r.Time)
	}
	if err != nil {
		return err
	}
	e := &Escalation{ID: d.EscalationID, Seq: r.Seq - 1, AgentID: strings.Clone(action.AgentID), Call: known, Callers: []string{action.By}, Terms: s.set.Terms(d), Spared: s.set.Spared(r), Status: Pending}
	e.Deadline = r.Time.Add(e.Terms.Resolve)
	s.keepEscalation(e)
	return nil
}

func (s *State) keepEscalation(e *Escalation) {
	x := &s.escalations
	if put(s, x.byID, e.ID, e); Open(e.Status) {
		put(s, x.open, e.Call, e)
		put(s, x.byAgent, e.AgentID, x.byAgent[e.AgentID]+1)
	}
}

func (s *State) applyResolved(sealed *events.Event, b *events.EscalationResolved) error {
	if b.Resolution != Approved && b.Resolution != Rejected {
		return fmt.Errorf("the resolution %q is %w", b.Resolution, events.ErrUnknown)
	}
	now := s.Steady(sealed.Time)
	return s.changeEscalation(b.EscalationID, Pending, now, func(e *Escalation) {
		e.Status, e.Resolution, e.ResolvedAt, e.Deadline = b.Resolution, *b, sealed.Time, now.Add(e.Terms.Use)
	})
}

func (x *escalations) forget(now events.Time) {
	clear(x.fullUntil)
	for len(x.closed) > limit.ClosedMaxCount || len(x.closed) > 0 && x.byID[x.closed[0]].Deadline <= now.Add(-limit.ClosedMaxAge) {
		delete(x.byID, x.closed[0])
		x.closed = x.closed[1:]
	}
}
