package value

import (
	"strings"
	"unicode/utf8"
)

const (
	scanMaxLevels  = 16
	scanMaxMembers = 32 // of an object, whose keys are compared pair by pair
	scanMaxBytes   = 16 << 10
)

// A Scanner is a short cut past the full parser, which would be the largest cost of a backtest. It
// takes only JSON in the form that most calls have: small, on one line, and with no escape. It gives
// up on anything else, sound or not, so the full parser alone says what is an error.
type Scanner struct {
	text  string
	at    int
	open  []Value // members of the containers that have not ended
	items []Value // members of those that have
	root  Value
}

// Scan returns the tree that Parse would, or nil. It is good until the next Scan.
func (s *Scanner) Scan(payload []byte) *Value {
	if len(payload) > scanMaxBytes || !utf8.Valid(payload) {
		return nil
	}
	s.text, s.at, s.open, s.items = string(payload), 0, s.open[:0], s.items[:0]
	if !s.value("", 1) || s.at < len(s.text) {
		return nil
	}
	s.root = s.open[0]
	return &s.root
}

// value adds the next value to open.
func (s *Scanner) value(key string, level int) (ok bool) {
	var text string
	kind := String
	s.skip(' ')
	switch {
	case s.skip('"'):
		text, ok = s.restOfString()
	case s.skip('{'):
		return s.container(key, Object, '}', level)
	case s.skip('['):
		return s.container(key, List, ']', level)
	default:
		kind, text, ok = s.literal()
	}
	s.open = append(s.open, Value{Kind: kind, Key: key, Text: text})
	return ok
}

func (s *Scanner) container(key string, kind Kind, closing byte, level int) bool {
	base := len(s.open)
	for !s.skip(closing) {
		if len(s.open) > base && !s.skip(',') || level >= scanMaxLevels {
			return false
		}
		name, ok := "", true
		if kind == Object {
			name, ok = s.key(s.open[base:])
		}
		if !ok || !s.value(name, level+1) {
			return false
		}
	}
	first := len(s.items)
	s.items = append(s.items, s.open[base:]...)
	s.open = append(s.open[:base], Value{Kind: kind, Key: key, Items: s.items[first:len(s.items):len(s.items)]})
	return true
}

func (s *Scanner) key(earlier []Value) (name string, ok bool) {
	if s.skip(' '); len(earlier) == scanMaxMembers || !s.skip('"') {
		return "", false
	}
	name, ok = s.restOfString()
	for i := range earlier {
		ok = ok && earlier[i].Key != name
	}
	return name, ok && s.skip(':')
}

func (s *Scanner) restOfString() (string, bool) {
	rest := s.text[s.at:]
	for i := range len(rest) {
		if c := rest[i]; c == '"' {
			s.at += i + 1
			return rest[:i], true
		} else if c < ' ' || c == '\\' {
			break
		}
	}
	return "", false
}

// literal reads true, false, null, or a number without an exponent.
func (s *Scanner) literal() (kind Kind, text string, ok bool) {
	start := s.at
	switch rest := s.text[start:]; {
	case strings.HasPrefix(rest, "true"):
		kind, s.at, ok = Bool, start+len("true"), true
	case strings.HasPrefix(rest, "false"):
		kind, s.at, ok = Bool, start+len("false"), true
	case strings.HasPrefix(rest, "null"):
		kind, s.at, ok = Null, start+len("null"), true
	default:
		s.skip('-')
		kind, ok = Number, (s.skip('0') || s.digits()) && (!s.skip('.') || s.digits())
	}
	return kind, s.text[start:s.at], ok
}

func (s *Scanner) digits() bool {
	start := s.at
	for s.at < len(s.text) && '0' <= s.text[s.at] && s.text[s.at] <= '9' {
		s.at++
	}
	return s.at > start
}

func (s *Scanner) skip(c byte) bool {
	if s.at < len(s.text) && s.text[s.at] == c {
		s.at++
		return true
	}
	return false
}
