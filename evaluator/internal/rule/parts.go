package rule

import (
	"github.com/writ-ledger/writ/internal/operators"
	"github.com/writ-ledger/writ/internal/value"
)

// Parts returns what Compare was given.
func (c *Comparison) Parts() (f *Field, op operators.Operator, values []value.Value) {
	if operand, err := value.Parse(c.operand, 2); err == nil && operand.Kind == value.List {
		values = operand.Items
	} else if err == nil {
		values = []value.Value{operand}
	}
	return c.field, c.operator, values
}

// Text returns the pattern as it was written.
func (p Pattern) Text() string { return p.text }
