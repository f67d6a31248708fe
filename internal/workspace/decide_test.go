package workspace

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

func replayOf(a Answer) Answer {
	a.Replayed = true
	return a
}

func TestARetryGetsTheFirstAnswerAndCountsOnce(t *testing.T) {
	s := newSite(t)
	p, other := s.start(), s.start()
	p.ratify(paceOf(5))
	batch := p.all(refund("till", "r1", 10), refund("till", "r1", 10))
	first, size := batch[0].Answer, p.size()
	same(t, "the first is no replay", first.Replayed, false)
	same(t, "in the same batch", batch[1].Answer, replayOf(first))

	s.pass(time.Minute)
	respelt := must(events.ParseCall([]byte(`{"request_id":"r1","action_type":"refund","agent_id":"till","metadata":{"arguments":{"card":"4111-private","amount":1.0e1}}}`)))
	same(t, "spelt another way", p.one(respelt), replayOf(first))
	same(t, "in another process", other.one(refund("till", "r1", 10)), replayOf(first))
	p.ratify(capOf(5))
	size++
	p.stop()
	p = s.start()
	same(t, "after a restart, under a stricter policy", p.one(refund("till", "r1", 10)), replayOf(first))
	same(t, "events", p.size(), size)
	same(t, "the count of the next call", p.one(refund("till", "r2", 1)).Limits[0].Count, 2)
}

func TestARequestIDBelongsToOneCallOfOneAgent(t *testing.T) {
	p := newSite(t).start()
	outcomes := p.all(refund("till", "r1", 10), refund("till", "r1", 11), refund("kiosk", "r1", 11))
	refused(t, "another call under the id", outcomes[1].Err, fault.Conflict)
	if o := outcomes[2]; outcomes[0].Err != nil || o.Err != nil || o.Replayed {
		t.Errorf("the calls around the conflict: %+v", outcomes)
	}
	refused(t, "alone in its batch", p.all(refund("till", "r1", 11))[0].Err, fault.Conflict)
	same(t, "recorded calls", len(p.listed()), 2)
}

func TestARequestIDExpires(t *testing.T) {
	s := newSite(t)
	p := s.start()
	first := p.one(refund("till", "r1", 10))
	s.pass(limit.RequestIDMaxAge - time.Microsecond)
	same(t, "at its last moment", p.one(refund("till", "r1", 10)), replayOf(first))
	s.pass(time.Microsecond)
	second := p.one(refund("till", "r1", 99))
	if second.Replayed || second.DecisionID == first.DecisionID {
		t.Errorf("after a day the id still gave %+v", second)
	}
	same(t, "the id's new call", p.one(refund("till", "r1", 99)), replayOf(second))
}

func TestARetryFindsACallWhoseAnswerWasLost(t *testing.T) {
	var deaf atomic.Bool
	log := new(hookedLog)
	log.beforeAppend = func(b events.Batch) error {
		if deaf.Load() {
			return errors.Join(log.Log.Append(t.Context(), b), errors.New("the disk did not confirm"))
		}
		return nil
	}
	p := newSite(t).start(log.install)
	deaf.Store(true)
	if err := errOf(p.Decide(p.ctx, owner, refund("till", "r1", 10))); err == nil || fault.Of(err) != fault.Unavailable {
		t.Fatalf("an unconfirmed append gave %v", err)
	}
	deaf.Store(false)
	same(t, "replayed", p.one(refund("till", "r1", 10)).Replayed, true)
	same(t, "recorded calls", len(p.listed()), 1)
}

func TestAClockResetOpensTheGateAndFreesNoBudget(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.ratify(paceOf(2))
	same(t, "a reset with a sound clock", must(p.ResetClock(p.ctx, owner)).Changed, false)
	const year = 365 * 24 * time.Hour
	s.pass(year)
	ahead := p.all(refunds(1)...)[0].CreatedAt

	s.pass(-limit.ClockMaxBehind)
	same(t, "the time while the clock is a little behind", p.all(refunds(1)...)[0].CreatedAt, ahead)
	s.pass(limit.ClockMaxBehind - year)
	refused(t, "a call", errOf(p.Decide(p.ctx, owner, refunds(1)...)), fault.Stopped)
	refused(t, "readiness", p.Ready(p.ctx), fault.Stopped)

	same(t, "the reset", must(p.ResetClock(p.ctx, owner)), ClockReset{true, ahead, events.TimeOf(opening)})
	same(t, "the third call", p.one(refunds(1)[0]).Decision, events.Block)
	s.pass(10 * time.Minute)
	same(t, "a window later", p.one(refunds(1)[0]).Decision, events.Allow)
	same(t, "verified decisions", must(p.Verify(p.ctx, owner, VerifyRequest{})).Decisions, 4)
}
