package state

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// A requestKey stands for an agent and a request id. 128 bits of SHA-256 do not collide by chance,
// and a pair made to collide gains only a refusal: the first call is read back and compared.
type requestKey [16]byte

func requestKeyOf(c *events.Call) requestKey {
	var buffer [2 + 2*limit.NameMaxBytes]byte
	text := binary.BigEndian.AppendUint16(buffer[:0], uint16(len(c.AgentID)))
	sum := sha256.Sum256(append(append(text, c.AgentID...), c.RequestID...))
	return requestKey(sum[:len(requestKey{})])
}

type request struct {
	key  requestKey
	seq  int64       // of the action
	time events.Time // steady
}

// requests remembers where each recent request id was first used. The answer itself stays in the ledger.
type requests struct {
	queue     []request
	forgotten int64                // how many have left the front of the queue
	numbers   map[requestKey]int64 // counted from the first that was ever in it
}

// Request returns the action that first used the call's request id, if that is still remembered
// at the event time now.
func (s *State) Request(c *events.Call, now events.Time) (seq int64, ok bool) {
	if c.RequestID == "" {
		return 0, false
	}
	return s.requests.find(c, s.Steady(now))
}

func (r *requests) find(c *events.Call, now events.Time) (seq int64, ok bool) {
	number, ok := r.numbers[requestKeyOf(c)]
	if i := int(number - r.forgotten); ok && r.remembers(i, now) {
		return r.queue[i].seq, true
	}
	return 0, false
}

func (r *requests) remembers(i int, now events.Time) bool {
	return len(r.queue)-i <= limit.RequestIDsMaxCount && r.queue[i].time > now.Add(-limit.RequestIDMaxAge)
}

func (r *requests) add(next request) (undo func()) {
	if r.numbers == nil {
		r.numbers = map[requestKey]int64{}
	}
	old, had := r.numbers[next.key]
	r.numbers[next.key], r.queue = r.forgotten+int64(len(r.queue)), append(r.queue, next)
	return func() {
		if r.queue = r.queue[:len(r.queue)-1]; had {
			r.numbers[next.key] = old
		} else {
			delete(r.numbers, next.key)
		}
	}
}

func (r *requests) forget(now events.Time) {
	for len(r.queue) > 0 && !r.remembers(0, now) {
		if key := r.queue[0].key; r.numbers[key] == r.forgotten {
			delete(r.numbers, key)
		}
		r.queue, r.forgotten = r.queue[1:], r.forgotten+1
	}
}

const requestBytes = len(requestKey{}) + 8 + 8

func (r *requests) save() []byte {
	data := make([]byte, 0, len(r.queue)*requestBytes)
	for _, q := range r.queue {
		data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(append(data, q.key[:]...), uint64(q.seq)), uint64(q.time))
	}
	return data
}

func (r *requests) restore(data []byte) {
	r.numbers = make(map[requestKey]int64, len(data)/requestBytes)
	for ; len(data) >= requestBytes; data = data[requestBytes:] {
		numbers := data[len(requestKey{}):]
		r.add(request{requestKey(data), int64(binary.BigEndian.Uint64(numbers)), events.Time(binary.BigEndian.Uint64(numbers[8:]))})
	}
}
