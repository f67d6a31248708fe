package form

import (
	"slices"

	"github.com/writ-ledger/writ/internal/limit"
)

// The types of control, besides a line of text.
const (
	Select = "select"
	Checks = "checks" // a box for each option
	Area   = "area"
	Code   = "code"
	Hidden = "hidden"
)

// A Control is one field, with what is wrong with it.
type Control struct {
	Name, Label, Hint string
	Type              string
	Value             string
	Options           []Option
	Suggest           string // the name of a list of likely values
	Required          bool
	Errors, Warnings  []string

	number int32 // from 1, in its form
}

// An Option is one choice.
type Option struct {
	Value, Label string
	Chosen       bool
}

// Options takes values and their labels in turns.
func Options(pairs ...string) (options []Option) {
	for pair := range slices.Chunk(pairs, 2) {
		options = append(options, Option{Value: pair[0], Label: pair[1]})
	}
	return options
}

func optionsOf(values []string) (options []Option) {
	for _, v := range values {
		options = append(options, Option{Value: v, Label: v})
	}
	return options
}

// including adds the given values that are no longer on offer, as when a schema has changed. The
// compiler then says what is wrong with them, where dropping them would change the rule unseen.
func including(options []Option, given ...string) []Option {
	for _, v := range given {
		if options != nil && !slices.ContainsFunc(options, func(o Option) bool { return o.Value == v }) && len(options) <= 2*limit.FormMaxOptions {
			options = append(options, Option{Value: v, Label: v + " (does not fit)"})
		}
	}
	return options
}

// Choose takes the option with that value or, if there is none, the first.
func (c *Control) Choose(value string) {
	c.Type, c.Options = Select, slices.Clone(c.Options)
	chosen := &c.Options[max(slices.IndexFunc(c.Options, func(o Option) bool { return o.Value == value }), 0)]
	c.Value, chosen.Chosen = chosen.Value, true
}

// Lacking reports whether c is needed and empty.
func (c *Control) Lacking() bool { return c.Required && c.Value == "" }
