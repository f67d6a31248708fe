package events

import (
	"cmp"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"

	"github.com/oklog/ulid/v2"
)

const saltBytes = 16

// An id ends in its event's sequence number, after 38 random bits.
const idSeqMask = 1<<42 - 1

// SeqOf returns where to look for the event with that id. Only the event found there can confirm it.
func SeqOf(id string) (seq int64, ok bool) {
	parsed, err := ulid.ParseStrict(id)
	return int64(binary.BigEndian.Uint64(parsed[8:]) & idSeqMask), err == nil
}

// New writes the event that follows prev at seq. It gives the event a fresh id and, if body has a
// payload, a fresh salt. The workspace's name must need no escaping in JSON.
func New(workspace string, seq int64, prev Hash, at Time, body Body) (Event, error) {
	var random [10 + saltBytes]byte
	rand.Read(random[:])
	var id ulid.ULID
	copy(id[6:], random[:10])
	binary.BigEndian.PutUint64(id[8:], binary.BigEndian.Uint64(id[8:])&^idSeqMask|uint64(seq)&idSeqMask)
	if err := cmp.Or(at.check(), id.SetTime(uint64(at/1000))); err != nil {
		return Event{}, fmt.Errorf("making an id for the time %s: %w", at, err)
	}
	e := Event{Workspace: workspace, Seq: seq, ID: id.String(), Time: at, Type: body.EventType(), Prev: prev, body: body}
	if payload, hash := payloadOf(body); payload != nil && (*payload != nil || e.Type == (*ActionProposed)(nil).EventType()) {
		e.Salt, e.Payload = random[10:], *payload
		*hash = PayloadHash(e.Salt, e.Payload)
	}

	usualBytes := 704
	if e.Payload != nil { // an action's line is shorter than its decision's
		usualBytes = 448
	}
	line := make([]byte, 0, usualBytes)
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
