package suggest

import (
	"hash/maphash"
	"strings"

	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// An argument is what history has at one path of one tool.
type argument struct {
	path, key string
	schema    *schemas.Path        // nil unless its tool is registered
	below     map[string]*argument // by key; the elements of a list under ""

	priced  bool // a rule can read a currency beside it
	kinds   value.Kind
	lengths peaks
	numbers map[string]*span   // by the folded currency beside them, or ""
	choices map[string]*choice // by folded text
	varied  bool               // it has too many values for a set
}

// A span is the numbers of one argument in one currency.
type span struct {
	currency   string // as it was first spelt
	up, down   peaks  // how far each lies above zero, and below
	fractional bool
}

// A choice is one value of an argument.
type choice struct {
	text      string
	occasions int64 // a session that repeats a value shows no more than one that gives it once
	last      uint64
}

const (
	setMaxChoices  = 12
	choiceMaxBytes = 64
)

var occasionSeed = maphash.MakeSeed()

func (a *argument) add(c call, v, parent *value.Value) {
	at := sample{time: c.Time, agent: c.AgentID, session: c.SessionID}
	switch a.kinds |= v.Kind; v.Kind {
	case value.List:
		at.size = value.DecimalOf(int64(len(v.Items)))
		a.lengths.add(at)
	case value.Number:
		if number, fits := value.ParseComparable(v.Text); fits {
			a.span(parent.Get("currency")).add(at, number)
		}
	case value.String, value.Bool:
		a.choose(c, v.Text)
	}
}

func (a *argument) span(currency *value.Value) *span {
	key, spelt := "", ""
	if currency.Is(value.String) && len(currency.Text) <= choiceMaxBytes && a.priced {
		key, spelt = value.Fold(currency.Text), strings.TrimSpace(currency.Text)
	}
	if a.numbers[key] == nil && len(a.numbers) >= setMaxChoices {
		key, spelt = "", ""
	}
	if a.numbers == nil {
		a.numbers = map[string]*span{}
	}
	if a.numbers[key] == nil {
		a.numbers[strings.Clone(key)] = &span{currency: strings.Clone(spelt)}
	}
	return a.numbers[key]
}

func (s *span) add(at sample, number value.Decimal) {
	if s.fractional = s.fractional || !number.IsWhole(); number.Sign() >= 0 {
		at.size = number
		s.up.add(at)
	} else {
		at.size = value.Decimal{}.Sub(number)
		s.down.add(at)
	}
}

func (a *argument) choose(c call, text string) {
	if a.varied {
		return
	}
	key := value.Fold(text)
	seen := a.choices[key]
	if seen == nil {
		if a.varied = len(text) > choiceMaxBytes || len(a.choices) == setMaxChoices; a.varied {
			a.choices = nil
			return
		} else if a.choices == nil {
			a.choices = map[string]*choice{}
		}
		seen = &choice{text: strings.Clone(strings.TrimSpace(text))}
		a.choices[strings.Clone(key)] = seen
	}
	if occasion := maphash.Comparable(occasionSeed, sessionKey{c.AgentID, c.SessionID}); c.SessionID == "" || occasion != seen.last {
		seen.occasions, seen.last = seen.occasions+1, occasion
	}
}

// kind returns the one type that a rule can take the argument for, or 0. A value of another type fires
// a typed rule. That is right if the schema forbids the value, and wrong if it allows it.
func (a *argument) kind() value.Kind {
	kinds := a.kinds
	if a.schema != nil {
		var allowed value.Kind
		for _, name := range a.schema.Type {
			allowed |= value.KindNamed(name)
		}
		if allowed&value.Integer != 0 {
			allowed |= value.Number
		}
		kinds &= allowed
	}
	if kinds&(kinds-1) != 0 {
		return 0
	}
	return kinds
}
