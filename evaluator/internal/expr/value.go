package expr

import (
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

type kind uint8

const (
	unknown kind = iota
	missing      // a name that holds nothing
	null         // the literal, which asks whether a name is missing
	boolean
	number
	text
	list
	object
)

// A Value is what a name holds, or an expression gives. The zero Value is unknown.
type Value struct {
	kind   kind
	truth  bool
	folds  bool // a text that equals others whatever their letter case, and the space around them
	number value.Decimal
	text   string
	json   *value.Value // a list that was read
	items  []Value      // a list that was worked out
}

// Missing returns the value of a name that holds nothing.
func Missing() Value { return Value{kind: missing} }

// OfBool returns true or false.
func OfBool(b bool) Value { return Value{kind: boolean, truth: b} }

// OfInt returns a number.
func OfInt(n int64) Value { return Value{kind: number, number: value.DecimalOf(n)} }

// OfText returns a string.
func OfText(s string) Value { return Value{kind: text, text: s} }

// OfToolName returns a string that is compared as a mandate compares action types.
func OfToolName(s string) Value { return Value{kind: text, text: s, folds: true} }

// OfTexts returns a list of strings.
func OfTexts(texts []string) Value {
	v := Value{kind: list, items: make([]Value, len(texts))}
	for i, s := range texts {
		v.items[i] = OfText(s)
	}
	return v
}

// A longer number is past the limits, or padded. It is not even read, since a list may meet it many times.
const numberMaxBytes = limit.NumberMaxDigits + 2*limit.NumberMaxExponent

func ofDigits(digits string) Value {
	if len(digits) > numberMaxBytes {
		return Value{}
	}
	if d, fits := value.ParseComparable(digits); fits {
		return Value{kind: number, number: d}
	}
	return Value{}
}

// At returns what a document, which may be nil, holds at a path. That is unknown if the path leads through
// anything but an object, or a key is also there in another letter case: some tools would read either.
func At(v *value.Value, path []string) Value {
	for _, key := range path {
		if !v.Is(value.Any) {
			return Missing()
		} else if !v.Is(value.Object) {
			return Value{}
		}
		for i := range v.Items {
			if other := v.Items[i].Key; other != key && value.SameButForCase(other, key) {
				return Value{}
			}
		}
		v = v.Get(key)
	}
	switch {
	case v.Is(value.Bool):
		return OfBool(v.Text == "true")
	case v.Is(value.Number):
		return ofDigits(v.Text)
	case v.Is(value.String):
		return OfText(v.Text)
	case v.Is(value.List):
		return Value{kind: list, json: v}
	case v.Is(value.Object):
		return Value{kind: object}
	}
	return Missing()
}

// Is reports whether v is known to be this truth value.
func (v Value) Is(truth bool) bool { return v.kind == boolean && v.truth == truth }

func (v *Value) length() int {
	if v.json != nil {
		return len(v.json.Items)
	}
	return len(v.items)
}

func (v *Value) item(i int) Value {
	if v.json != nil {
		return At(&v.json.Items[i], nil)
	}
	return v.items[i]
}
