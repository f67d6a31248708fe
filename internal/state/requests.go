package state

import (
	"encoding/binary"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/limit"
)

type request struct {
	number int64       // counted from the first that there ever was
	seq    int64       // of the action
	time   events.Time // steady
}

// requests remembers where each recent request id was first used. The answer itself stays in the ledger.
//
// Their keys do not collide by chance, and a pair made to collide gains only a refusal: the first call
// is read back and compared.
type requests struct {
	table keyed.Table[request]
	added int64
}

// Request returns the action that first used the call's request id, if that is still remembered
// at the event time now.
func (s *State) Request(c *events.Call, now events.Time) (seq int64, ok bool) {
	if c.RequestID == "" {
		return 0, false
	}
	return s.requests.find(keyed.KeyOf(c.AgentID, c.RequestID), s.Steady(now))
}

func (r *requests) find(key keyed.Key, now events.Time) (seq int64, ok bool) {
	if q, found := r.table.Get(key); found && !r.stale(now)(q) {
		return q.seq, true
	}
	return 0, false
}

func (r *requests) stale(now events.Time) func(request) bool {
	return func(q request) bool {
		return r.added-q.number > limit.RequestIDsMaxCount || q.time <= now.Add(-limit.RequestIDMaxAge)
	}
}

func (r *requests) add(key keyed.Key, seq int64, at events.Time) (undo func()) {
	takeOut := r.table.Put(key, request{r.added, seq, at})
	r.added++
	return func() {
		takeOut()
		r.added--
	}
}

func (r *requests) forget(now events.Time) { r.table.Sweep(r.stale(now)) }

func (r *requests) save(now events.Time, pages *keyed.Writer) []byte {
	return append(binary.BigEndian.AppendUint64(nil, uint64(r.added)), r.table.Save(pages.Whole, r.stale(now), pages.Put)...)
}

func (r *requests) restore(data []byte, pages *keyed.Reader) {
	r.added = int64(binary.BigEndian.Uint64(data))
	r.table.Restore(data[8:], pages.Get)
}

// Append implements keyed.Entry.
func (q request) Append(to []byte) []byte {
	return binary.AppendVarint(binary.AppendVarint(binary.AppendVarint(to, q.number), q.seq), int64(q.time))
}

// Decode implements keyed.Entry.
func (q request) Decode(data []byte) request {
	for _, n := range [...]*int64{&q.number, &q.seq, (*int64)(&q.time)} {
		var size int
		*n, size = binary.Varint(data)
		data = data[size:]
	}
	return q
}

// Bytes implements keyed.Entry.
func (request) Bytes() int { return 0 }
