package events

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/oklog/ulid/v2"
)

const saltBytes = 16

// New writes the event that follows prev at seq. It gives the event a fresh id and, if body has a
// payload, a fresh salt. The workspace's name must need no escaping in JSON.
func New(workspace string, seq int64, prev Hash, at Time, body Body) (Event, error) {
	var random [10 + saltBytes]byte
	rand.Read(random[:])
	var id ulid.ULID
	copy(id[6:], random[:10])
	if err := cmp.Or(at.check(), id.SetTime(uint64(at/1000))); err != nil {
		return Event{}, fmt.Errorf("making an id for the time %s: %w", at, err)
	}
	e := Event{Workspace: workspace, Seq: seq, ID: id.String(), Time: at, Type: body.EventType(), Prev: prev, body: body}
	if action, ok := body.(*ActionProposed); ok {
		e.Salt, e.Payload = random[10:], action.Call.Payload
		action.PayloadHash = PayloadHash(e.Salt, e.Payload)
	}

	const usualLineBytes = 576
	line := make([]byte, 0, usualLineBytes)
	line = strconv.AppendInt(append(line, `{"v":`...), Version, 10)
	line = append(append(line, `,"workspace":"`...), workspace...)
	line = strconv.AppendInt(append(line, `","seq":`...), seq, 10)
	line = append(append(line, `,"id":"`...), e.ID...)
	line = at.append(append(line, `","time":"`...))
	line = append(append(line, `","type":"`...), e.Type...)
	line = hex.AppendEncode(append(line, `","prev":"`...), prev[:])
	line = append(line, `","data":`...)
	w := encoder{out: line}
	if w.body(body); w.err != nil {
		return Event{}, fmt.Errorf("encoding %s: %w", e.Type, w.err)
	}
	w.raw("}")
	e.Line, e.data, e.Hash = w.out, w.out[len(line):len(w.out)-1], LineHash(w.out)
	return e, nil
}
