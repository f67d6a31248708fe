package importer

import (
	"github.com/writ-ledger/writ/internal/value"
)

// bare watches for a file whose arguments stand beside its fields, as in a column Amount. Its calls
// would all be sealed with none, and for good.
type bare struct {
	ruledOut   bool // some call has arguments
	line       int
	name, tool string // the first field that was left out though its call's tool has such an argument
	path       value.Path
}

func (c *checker) watchBare(line int, row *Row) {
	b := &c.bare
	if b.ruledOut {
		return
	}
	tree, _ := row.Call.Tree() // it has just been made from one
	if b.ruledOut = len(value.Arguments(tree).Items) > 0; b.line > 0 || len(c.ignored) == 0 || c.Tools.Get(row.Call.ActionType) == nil {
		return
	}
	types, _ := c.typesOf(row.Call.ActionType) // a schema that cannot be flattened names no argument
	for _, name := range c.ignored {
		if a, known := types[value.Fold(name)]; known {
			b.line, b.name, b.tool, b.path = line, name, row.Call.ActionType, a.path
			return
		}
	}
}

func (c *checker) refuseBare() {
	if b := &c.bare; b.line > 0 && !b.ruledOut {
		c.report.ErrorAt(b.line, "bad_line", "no call has arguments, and %s is one of the tool %s: name such a column arguments.%s, or in JSON Lines put it inside arguments; or else remove it",
			value.Quote(b.name), value.Quote(b.tool), b.path)
	}
}
