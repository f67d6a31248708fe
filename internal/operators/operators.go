// Package operators lists the ways in which a rule compares an argument.
package operators

import (
	"slices"

	"github.com/writ-ledger/writ/internal/value"
)

// An Operator is a way to compare an argument.
type Operator uint8

// The operators.
const (
	Equal Operator = iota
	NotEqual
	In
	NotIn
	More
	AtLeast
	Less
	AtMost
	Between
	NotBetween
	Matches
	StartsWith
	EndsWith
	Contains
	NotContains
	ContainsAny
	ContainsAll
	SubsetOf
	Longer
	Shorter
	Exists
	NotExists
)

// An Arity is the form of an operator's value.
type Arity uint8

// The forms of value.
const (
	NoValue Arity = iota
	OneValue
	Range // [low, high]
	Values
	Length
)

var table = [...]struct {
	name, phrase string
	fits         value.Kind
	arity        Arity
}{
	Equal:       {"==", "is", value.Scalar, OneValue},
	NotEqual:    {"!=", "is not", value.Scalar, OneValue},
	In:          {"in", "is one of", value.Scalar, Values},
	NotIn:       {"not_in", "is none of", value.Scalar, Values},
	More:        {">", "is more than", value.Numeric, OneValue},
	AtLeast:     {">=", "is at least", value.Numeric, OneValue},
	Less:        {"<", "is less than", value.Numeric, OneValue},
	AtMost:      {"<=", "is at most", value.Numeric, OneValue},
	Between:     {"between", "is within", value.Numeric, Range},
	NotBetween:  {"not_between", "is outside", value.Numeric, Range},
	Matches:     {"matches", "matches", value.String, OneValue},
	StartsWith:  {"starts_with", "starts with", value.String, OneValue},
	EndsWith:    {"ends_with", "ends with", value.String, OneValue},
	Contains:    {"contains", "contains", value.String | value.List, OneValue},
	NotContains: {"not_contains", "does not contain", value.String | value.List, OneValue},
	ContainsAny: {"contains_any", "contains one of", value.List, Values},
	ContainsAll: {"contains_all", "contains all of", value.List, Values},
	SubsetOf:    {"subset_of", "contains nothing but", value.List, Values},
	Longer:      {"length_gt", "is longer than", value.String | value.List, Length},
	Shorter:     {"length_lt", "is shorter than", value.String | value.List, Length},
	Exists:      {"exists", "is given", value.Any, NoValue},
	NotExists:   {"not_exists", "is not given", value.Any, NoValue},
}

// Names returns the names of the operators that fit one of kinds, in the order of their values.
func Names(kinds value.Kind) (names []string) {
	for _, op := range table {
		if op.fits&kinds != 0 {
			names = append(names, op.name)
		}
	}
	return names
}

func (o Operator) String() string { return table[o].name }

// Fits returns the types that o can compare.
func (o Operator) Fits() value.Kind { return table[o].fits }

// Arity returns the form of the value that o takes.
func (o Operator) Arity() Arity { return table[o].arity }

// Phrase returns how a sentence says o.
func (o Operator) Phrase() string { return table[o].phrase }

// Named returns the operator of that name, and whether there is one.
func Named(name string) (Operator, bool) {
	i := slices.Index(Names(value.Any), name)
	return Operator(max(i, 0)), i >= 0
}
