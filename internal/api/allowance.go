package api

import (
	"bytes"
	"io"
	"sync/atomic"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A pool is the requests of one workspace that share an allowance of memory. Calls have one, and so have
// the other requests of agents, so that no flood keeps out the person who would stop it.
type pool struct {
	workspace *workspace.Workspace
	hot       bool
	agents    bool
}

var errNoRoom = fault.Overloaded.Errorf("the workspace has reached its limit of %d requests, %d calls or %d MiB in flight: try again shortly",
	limit.InFlightMaxRequests, limit.QueueMaxCalls, limit.InFlightMaxBytes/limit.MiB)

// An allowance counts what is in flight.
type allowance struct{ requests, bytes, calls atomic.Int64 }

// admit takes a place, before any of the body is read. leave gives it back, also after a refusal.
func (x *exchange) admit(r *route) error {
	if x.user != nil {
		return nil
	}
	x.hot = r.hot
	key := pool{x.workspace, r.hot, r.hot || x.caller.Role == workspace.Agent}
	found, ok := x.allowances.Load(key)
	if !ok {
		found, _ = x.allowances.LoadOrStore(key, new(allowance))
	}
	if x.allowance, _ = found.(*allowance); x.allowance.requests.Add(1) > limit.InFlightMaxRequests {
		return errNoRoom
	}
	return nil
}

// charge is for bytes that the request is about to hold.
func (x *exchange) charge(size int) error {
	if x.allowance == nil {
		return nil
	}
	if x.charged += int64(size); x.allowance.bytes.Add(int64(size)) > limit.InFlightMaxBytes {
		return errNoRoom
	}
	return nil
}

// chargeCalls refuses, before they are parsed, the calls that the gate would have no room for. Parsing what is
// then refused would leave an overloaded server no time to decide anything.
func (x *exchange) chargeCalls(body []byte) error {
	if x.allowance == nil || !x.hot {
		return nil
	}
	if x.calls = int64(min(max(listed(body), 1), limit.BatchRequestMaxCalls)); x.allowance.calls.Add(x.calls) > limit.QueueMaxCalls {
		return errNoRoom
	}
	return nil
}

// listed counts the objects in the lists that are members of a JSON object. It checks nothing.
func listed(body []byte) (objects int) {
	if bytes.IndexByte(body, '[') < 0 { // as most single calls
		return 0
	}
	depth, inList := 0, false
	for i := 0; i < len(body); i++ {
		switch c := body[i]; c {
		case '"':
			for i++; i < len(body) && body[i] != '"'; i++ {
				if body[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if depth++; depth == 2 {
				inList = c == '['
			} else if depth == 3 && inList && c == '{' {
				objects++
			}
		case '}', ']':
			depth--
		}
	}
	return objects
}

func (x *exchange) leave() {
	if x.allowance != nil {
		x.allowance.requests.Add(-1)
		x.allowance.bytes.Add(-x.charged)
		x.allowance.calls.Add(-x.calls)
	}
}

// A chargingReader pays as bytes arrive, so a length that is only announced takes no room from others.
type chargingReader struct {
	io.Reader
	x *exchange
}

func (r chargingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if refusal := r.x.charge(n); refusal != nil {
		return n, refusal
	}
	return n, err
}
