package rule

import (
	"fmt"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A Field is an argument as rules read it. Comparisons that read alike share one Field, and a
// Reader then walks its path once.
type Field struct {
	Tool     string
	Path     value.Path
	Kinds    value.Kind // what the schema allows; 0 for a metadata rule, which has none
	Elements value.Kind // what it allows in a list
	Declared string     // its type and range, for advice
	OfCall   bool       // the path begins at the call, not at its arguments

	// An amount must come with Currency, as written, at CurrencyPath.
	Currency     string
	CurrencyPath value.Path
}

// Signature is equal for two fields exactly when they read every call alike.
func (f *Field) Signature() string {
	return fmt.Sprintf("%q %q %d %d %q %q", value.Fold(f.Tool), f.Path, f.Kinds, f.Elements, value.Fold(f.Currency), f.CurrencyPath)
}

// A Violation is a reason why an argument cannot be trusted. It makes a comparison match.
type Violation uint8

// The violations. None is the zero value.
const (
	None Violation = iota
	Missing
	WrongType
	WrongParent
	WrongElement
	Miscased
	Oversized
	NoCurrency
	OtherCurrency
	Negative
	Unfit
)

// Explain says what is wrong, from the policy's words alone: it is sealed, and must not quote the call.
func (f *Field) Explain(v Violation) string {
	name := f.Path.String()
	switch v {
	case Missing:
		return name + " is missing"
	case WrongType:
		return name + " is not " + f.Kinds.String()
	case WrongParent:
		return "something on the path to " + name + " has the wrong type"
	case WrongElement:
		return "an element of " + name + " is not " + f.Elements.String()
	case Miscased:
		return "a key of " + name + " is spelt in another letter case"
	case Oversized:
		return fmt.Sprintf("%s holds a number past the limit of %d digits and an exponent of %d", name, limit.NumberMaxDigits, limit.NumberMaxExponent)
	case NoCurrency:
		return name + " must be in " + f.Currency + ", and " + f.CurrencyPath.String() + " is missing, misspelt or no string"
	case OtherCurrency:
		return name + " is in another currency than " + f.Currency
	case Negative:
		return name + " is negative"
	default:
		return name + " has a type that this rule cannot compare"
	}
}
