package rule

import (
	"strings"
	"sync"

	"github.com/writ-ledger/writ/internal/value"
)

// A Reader reads the arguments of one call, each field once.
type Reader struct {
	call, arguments, metadata *value.Value

	readings []reading
	overflow map[*Field]int // positions in readings, once there are too many to search
	leaves   []leaf
	folded   []byte
}

// A reading is all that a call holds at one field. A path through a list may lead to many values.
type reading struct {
	field      *Field
	first, end int // its sound values, in Reader.leaves

	violation Violation // the first one found, other than Missing
	missing   bool      // somewhere the argument, or an object above it, is absent or null
	present   bool      // somewhere it is there, whatever its type
	absent    bool      // somewhere it is not there, for whatever reason
	miscased  bool
}

type leaf struct {
	*value.Value
	number value.Decimal // of a typed field
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

const (
	searchMaxReadings = 16
	pooledMaxLeaves   = 1024
)

// NewReader returns a reader for a call's payload. The caller releases it.
func NewReader(call *value.Value) *Reader {
	r, _ := readers.Get().(*Reader)
	r.call, r.arguments, r.metadata = call, value.Arguments(call), call.Get("metadata")
	return r
}

// Release ends the use of r.
func (r *Reader) Release() {
	if r.overflow == nil && cap(r.leaves) <= pooledMaxLeaves {
		clear(r.leaves)
		*r = Reader{readings: r.readings[:0], leaves: r.leaves[:0], folded: r.folded}
		readers.Put(r)
	}
}

// read returns a reading that is good until the next call.
func (r *Reader) read(f *Field) *reading {
	for i := range min(len(r.readings), searchMaxReadings) {
		if r.readings[i].field == f {
			return &r.readings[i]
		}
	}
	if len(r.readings) >= searchMaxReadings {
		if i, ok := r.overflow[f]; ok {
			return &r.readings[i]
		}
		if r.overflow == nil {
			r.overflow = map[*Field]int{}
		}
		r.overflow[f] = len(r.readings)
	}

	r.readings = append(r.readings, reading{field: f, first: len(r.leaves)})
	g := &r.readings[len(r.readings)-1]
	if f.OfCall {
		r.walk(g, r.call, 0, None)
	} else if r.walk(g, r.arguments, 0, None); f.Kinds == 0 && !g.present && r.metadata != nil && r.metadata != r.arguments {
		fallback := reading{field: f, first: g.first}
		if r.walk(&fallback, r.metadata, 0, None); fallback.present {
			*g = fallback
		}
	}
	g.end = len(r.leaves)
	return g
}

// walk follows the field's path from v, which stands depth steps along it. currency is what is
// wrong with the currency of the amounts below v, once the two paths have parted.
func (r *Reader) walk(g *reading, v *value.Value, depth int, currency Violation) {
	f := g.field
	if v == nil || v.Kind == value.Null {
		g.missing, g.absent = true, true
		return
	}
	if f.Currency != "" && partsAt(f.Path, f.CurrencyPath, depth) {
		currency = checkCurrency(v, f.CurrencyPath[depth:], f.Currency)
	}
	if depth == len(f.Path) {
		g.present = true
		r.keep(g, v, currency)
		return
	}
	switch step := f.Path[depth]; {
	case step.Each && v.Kind == value.List:
		for i := range v.Items {
			r.walk(g, &v.Items[i], depth+1, currency)
		}
	case !step.Each && v.Kind == value.Object && f.Kinds == 0:
		r.walk(g, v.Get(step.Key), depth+1, currency)
	case !step.Each && v.Kind == value.Object:
		member, miscased := lookUp(v, step.Key)
		if miscased {
			g.miscased = true
			g.flag(Miscased)
		}
		r.walk(g, member, depth+1, currency)
	case f.Kinds == 0:
		g.missing, g.absent = true, true
	default:
		g.absent = true
		g.flag(WrongParent)
	}
}

func (g *reading) flag(v Violation) {
	if g.violation == None {
		g.violation = v
	}
}

func (r *Reader) keep(g *reading, v *value.Value, currency Violation) {
	f, found := g.field, leaf{Value: v}
	if f.Kinds != 0 {
		flaw, exact := currency, true
		if v.Kind == value.Number {
			found.number, exact = value.ParseComparable(v.Text)
		}
		switch {
		case !exact && f.Kinds&value.Numeric != 0:
			flaw = Oversized
		case !fits(v, f.Kinds):
			flaw = WrongType
		case v.Kind == value.List && f.Elements != value.Any:
			for i := range v.Items {
				if !fits(&v.Items[i], f.Elements) {
					flaw = WrongElement
				}
			}
		}
		if flaw != None {
			g.flag(flaw)
			return
		}
	}
	r.leaves = append(r.leaves, found)
}

func fits(v *value.Value, kinds value.Kind) bool {
	return v.Kind&kinds != 0 || v.Kind == value.Number && kinds&value.Integer != 0 && value.IsWhole(v.Text)
}

// lookUp returns the member named key, and whether any member has that name in another case.
func lookUp(object *value.Value, key string) (member *value.Value, miscased bool) {
	for i := range object.Items {
		if candidate := &object.Items[i]; candidate.Key == key {
			member = candidate
		} else if value.SameButForCase(candidate.Key, key) {
			miscased = true
		}
	}
	return member, miscased
}

// partsAt reports whether two paths share exactly their first depth steps. So the currency of
// items[].amount is read in the same element.
func partsAt(a, b value.Path, depth int) bool {
	for i := range depth {
		if i == len(b) || a[i] != b[i] {
			return false
		}
	}
	return depth == len(a) || depth == len(b) || a[depth] != b[depth]
}

func checkCurrency(v *value.Value, path value.Path, want string) Violation {
	switch {
	case len(path) == 0 && v.Is(value.String):
		if !value.SameButForCase(strings.TrimSpace(v.Text), want) {
			return OtherCurrency
		}
		return None
	case len(path) > 0 && !path[0].Each && v.Is(value.Object):
		if member, miscased := lookUp(v, path[0].Key); !miscased {
			return checkCurrency(member, path[1:], want)
		}
	case len(path) > 0 && path[0].Each && v.Is(value.List) && len(v.Items) > 0:
		for i := range v.Items {
			if flaw := checkCurrency(&v.Items[i], path[1:], want); flaw != None {
				return flaw
			}
		}
		return None
	}
	return NoCurrency
}

// fold returns text trimmed and case-folded, in a buffer that is good until the next call.
func (r *Reader) fold(text string) []byte {
	r.folded = value.AppendFold(r.folded[:0], text)
	return r.folded
}
