// Package events defines everything that Writ seals, as plain data, and its bytes.
//
// An event is one line of JSON. The stored bytes are the hashed bytes:
//
//	{"v":1,"workspace":"default","seq":41,"id":"<ULID>","time":"2026-05-27T09:00:00.000000Z","type":"decision.made","prev":"<hex>","data":{}}
//
// The members come in this order, with no space between them, and no string before data holds an
// escape. An event's hash is its RFC 6962 leaf hash, SHA-256(0x00 ‖ line); prev is the hash of the
// event before it, and 64 zeros for event 0.
//
// A line never quotes a call's arguments. They are in the event's payload, which is stored beside
// the line. The data of such an event begins with payload_hash, which is SHA-256(salt ‖ payload)
// for 16 random bytes of salt.
//
// docs/sealed-format.md has the whole format.
package events

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
)

// Version is the sealed format that this build reads and writes.
const Version = 1

// ErrUnknown marks a format version or an event type that only a later build can read.
var ErrUnknown = errors.New("unknown to this version of Writ")

// A Hash is a SHA-256 digest. As text it is 64 lower-case hex digits.
type Hash [sha256.Size]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// AppendText implements encoding.TextAppender.
func (h Hash) AppendText(dst []byte) ([]byte, error) { return hex.AppendEncode(dst, h[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) error {
	if len(text) != 2*len(h) || bytes.ContainsAny(text, "ABCDEF") {
		return errors.New("a hash has 64 lower-case hex digits")
	}
	_, err := hex.Decode(h[:], text)
	return err
}

// An Entry is an event as it is stored.
type Entry struct {
	Line    []byte
	Salt    []byte // 16 bytes if there is a payload, else nil
	Payload []byte
}

// LineHash returns the hash of the event that line holds.
func LineHash(line []byte) Hash { return digest([]byte{0}, line) }

// PayloadHash returns what a line must state for this salt and payload.
func PayloadHash(salt, payload []byte) Hash { return digest(salt, payload) }

func digest(first, second []byte) (sum Hash) {
	h := sha256.New()
	h.Write(first)
	h.Write(second)
	h.Sum(sum[:0])
	return sum
}

// An Event is an entry whose line has been taken apart.
type Event struct {
	Entry
	Workspace string
	Seq       int64
	ID        string
	Time      Time
	Type      string
	Prev      Hash
	Hash      Hash

	data []byte
	body Body
}

// Parse takes an entry's line apart. It leaves the data to Body, and checks no hash.
func Parse(entry Entry) (Event, error) {
	e := Event{Entry: entry, Hash: LineHash(entry.Line)}
	s := scanner{rest: entry.Line}
	version := s.number(`{"v":`)
	if s.failed == "" && version != Version {
		return e, fmt.Errorf("sealed format %d is %w", version, ErrUnknown)
	}
	e.Workspace = string(s.text(`,"workspace":"`))
	e.Seq = s.number(`,"seq":`)
	e.ID = string(s.text(`,"id":"`))
	s.check(e.Time.UnmarshalText(s.text(`,"time":"`)) == nil, "time")
	e.Type = string(s.text(`,"type":"`))
	s.check(e.Prev.UnmarshalText(s.text(`,"prev":"`)) == nil, "prev")
	s.skip(`,"data":`)
	s.check(bytes.HasPrefix(s.rest, []byte("{")) && bytes.HasSuffix(s.rest, []byte("}}")), "data")
	if s.failed != "" {
		return e, fmt.Errorf("the line is not a sealed event: it goes wrong at %q", s.failed)
	}
	e.data = s.rest[:len(s.rest)-1]
	return e, nil
}

// StatedPayloadHash returns the payload_hash of the line, if it has one.
func (e *Event) StatedPayloadHash() (hash Hash, ok bool) {
	if !bytes.HasPrefix(e.data, []byte(payloadHashPrefix)) {
		return hash, false
	}
	s := scanner{rest: e.data}
	text := s.text(payloadHashPrefix)
	ok = s.failed == "" && hash.UnmarshalText(text) == nil
	return hash, ok
}

const payloadHashPrefix = `{"payload_hash":"`

// scanner reads the fixed envelope of a line. Every start, receipt and audit passes each line
// through here, at a fraction of a general parser's cost.
type scanner struct {
	rest   []byte
	failed string // the first member that was not as it must be
}

func (s *scanner) check(ok bool, member string) {
	if !ok && s.failed == "" {
		s.failed = string(bytes.Trim([]byte(member), `{,":`))
	}
}

func (s *scanner) skip(prefix string) {
	var found bool
	s.rest, found = bytes.CutPrefix(s.rest, []byte(prefix))
	s.check(found, prefix)
}

func (s *scanner) text(prefix string) []byte {
	s.skip(prefix)
	text, rest, found := bytes.Cut(s.rest, []byte(`"`))
	s.check(found && bytes.IndexByte(text, '\\') < 0, prefix)
	s.rest = rest
	return text
}

func (s *scanner) number(prefix string) int64 {
	s.skip(prefix)
	end := max(bytes.IndexByte(s.rest, ','), 0)
	n, err := strconv.ParseUint(string(s.rest[:end]), 10, 63)
	s.check(err == nil && (end == 1 || s.rest[0] != '0'), prefix)
	s.rest = s.rest[end:]
	return int64(n)
}
