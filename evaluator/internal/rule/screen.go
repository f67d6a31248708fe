package rule

import (
	"bytes"

	"github.com/writ-ledger/writ/internal/operators"
	"github.com/writ-ledger/writ/internal/value"
)

// A Screen settles the typed rules of one tool for an ordinary call: one whose arguments are there,
// spelt as declared and of the declared types. Of anything else it is Unsure, and the rule's own
// Condition decides. It is those conditions once more, as a flat program in a few hundred adjacent bytes,
// because among thousands of rules the time goes into fetching their trees from memory.
type Screen struct {
	tests []test // by item, each rule's first test last
	slots []slot // a parent before its members
	words string
}

// A slot is a key of the arguments, or of another slot.
type slot struct {
	key    span
	parent int8
}

const (
	arguments = -1 // as a parent

	screenMaxSlots = 24
	foldMaxBytes   = 256
)

// A span is a part of a screen's words.
type span struct{ from, to uint16 }

// A test compares one slot with one operand, and says where to go on.
type test struct {
	millionths int64
	word       span
	item       int32
	yes, no    int16 // other tests, or the ends below
	slot       uint8
	operator   operators.Operator
	kinds      value.Kind // that it can judge; with Integer in place of Number, only whole ones
	flags      uint8
}

const (
	endsFalse = -1
	endsTrue  = -2
)

const (
	ignoresMissing = 1 << iota
	doubtsYes      // the rule may fire then, for another reason than its usual one
)

// An Outcome is what a screen says of a rule.
type Outcome uint8

// The outcomes.
const (
	Unsure Outcome = iota
	Passes
	Fires // with the reason that Rule.Usual gives
)

// A Screening is one call before one screen. The zero Screening is unsure of everything.
type Screening struct {
	tests  []test
	words  string
	next   int
	values [screenMaxSlots]*value.Value // nil for what is absent
}

// odd stands for whatever only a Reader can judge.
var odd = new(value.Value)

// Empty reports whether the screen would be unsure of every rule.
func (s *Screen) Empty() bool { return len(s.slots) == 0 }

// Begin looks up the call's arguments.
func (g *Screening) Begin(s *Screen, call *value.Value) {
	g.tests, g.words = s.tests, s.words
	top := plain(value.Arguments(call))
	for i, slot := range s.slots {
		object := top
		if slot.parent != arguments {
			object = plain(g.values[slot.parent])
		}
		if g.values[i] = object; object != nil && object != odd {
			g.values[i] = member(object, s.words[slot.key.from:slot.key.to])
		}
	}
}

// plain returns an object if its keys are ASCII, so that only a key of the same length can be another's but for case.
func plain(object *value.Value) *value.Value {
	if object == nil {
		return nil
	} else if object.Kind != value.Object {
		return odd
	}
	for i := range object.Items {
		if !value.IsASCII(object.Items[i].Key) {
			return odd
		}
	}
	return object
}

func member(object *value.Value, key string) (found *value.Value) {
	for i := range object.Items {
		switch m := &object.Items[i]; {
		case len(m.Key) != len(key):
		case m.Key == key:
			found = m
		case value.SameButForCase(m.Key, key):
			return odd
		}
	}
	if found != nil && found.Kind == value.Null {
		return nil
	}
	return found
}

// Judge takes items in rising order.
func (g *Screening) Judge(item int) Outcome {
	at := -1
	for ; g.next < len(g.tests) && int(g.tests[g.next].item) <= item; g.next++ {
		at = g.next
	}
	if at < 0 || int(g.tests[at].item) != item {
		return Unsure
	}
	// No condition negates another. So one that is false with every doubt taken for true is false.
	fired := Fires
	for at >= 0 {
		t := &g.tests[at]
		holds, sure := g.run(t)
		if !sure || holds && t.flags&doubtsYes != 0 {
			holds, fired = true, Unsure
		}
		if at = int(t.no); holds {
			at = int(t.yes)
		}
	}
	if at == endsFalse {
		return Passes
	}
	return fired
}

func (g *Screening) run(t *test) (holds, sure bool) {
	v := g.values[t.slot]
	switch {
	case v == odd || t.kinds == 0:
		return false, false
	case t.operator == operators.Exists, t.operator == operators.NotExists:
		return (v != nil) == (t.operator == operators.Exists), true
	case v == nil:
		return false, t.flags&ignoresMissing != 0
	case v.Kind == value.Number && t.kinds&value.Numeric != 0:
		return t.compare(v.Text)
	case v.Kind&t.kinds == 0 || len(v.Text) > foldMaxBytes:
		return false, false
	}
	word := g.words[t.word.from:t.word.to]
	if t.operator == operators.Equal || t.operator == operators.NotEqual {
		return value.FoldsTo(v.Text, word) == (t.operator == operators.Equal), true
	}
	return t.search(v.Text, word), true
}

func (t *test) search(unfolded, word string) bool {
	var room [foldMaxBytes]byte
	text := value.AppendFold(room[:0], unfolded)
	switch t.operator {
	case operators.StartsWith:
		return bytes.HasPrefix(text, []byte(word))
	case operators.EndsWith:
		return bytes.HasSuffix(text, []byte(word))
	default:
		return bytes.Contains(text, []byte(word)) == (t.operator == operators.Contains)
	}
}

func (t *test) compare(text string) (holds, sure bool) {
	number, ok := value.ParseComparable(text)
	n, small := value.Millionths(number)
	if !ok || !small || t.kinds&value.Number == 0 && !number.IsWhole() {
		return false, false
	}
	switch t.operator {
	case operators.More:
		return n > t.millionths, true
	case operators.AtLeast:
		return n >= t.millionths, true
	case operators.Less:
		return n < t.millionths, true
	case operators.AtMost:
		return n <= t.millionths, true
	default:
		return (n == t.millionths) == (t.operator == operators.Equal), true
	}
}
