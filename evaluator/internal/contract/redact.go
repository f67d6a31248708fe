package contract

import (
	"github.com/writ-ledger/writ/evaluator/internal/expr"
	"github.com/writ-ledger/writ/evaluator/internal/facts"
	"github.com/writ-ledger/writ/evaluator/internal/redact"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/value"
)

// LacksFacts reports whether the facts of a stored call may differ from those of the whole one. The steps that
// a command may take grow with the call, so one that is unparsed now need not have been.
func (v *View) LacksFacts(lost *redact.Loss) bool {
	action := value.Fold(v.Call.ActionType)
	return v.Facts.Flags&facts.IsUnparsed != 0 || lost.TouchesKey(func(key string) bool { return facts.Reads(action, v.Families, key) })
}

// Lacks reports whether a constraint may govern the call, and names an argument that is lost.
func (v *View) Lacks(c *rule.Constraint, lost *redact.Loss) bool {
	if c.Families != 0 && c.Families&v.Families == 0 || c.AppliesWhen != nil && c.AppliesWhen.Eval(masked{v, lost}).Is(false) {
		return false
	}
	return anyName(c, func(name []string) bool { return isLost(name, lost) })
}

// MayLack reports whether a constraint could need what is lost, in a call of any tool.
func MayLack(c *rule.Constraint, lost *redact.Loss) bool {
	return anyName(c, func(name []string) bool { return isLost(name, lost) }) || ReadsFacts(c) && lost.TouchesKey(facts.MayRead)
}

// ReadsFacts reports whether a constraint reads a fact that is worked out from a call's arguments.
func ReadsFacts(c *rule.Constraint) bool {
	return anyName(c, func(name []string) bool {
		f := fieldAt(name)
		return f != nil && (f.root == "tool" && f.key != "name" && f.key != "families" && f.key != "is_known" || f.key == "secrets_read")
	})
}

func anyName(c *rule.Constraint, test func([]string) bool) bool {
	for _, tree := range []*expr.Node{c.AppliesWhen, c.Rule} {
		for n := range tree.All() {
			if n.Op == expr.Name && test(n.Path) {
				return true
			}
		}
	}
	return false
}

func isLost(name []string, lost *redact.Loss) bool {
	if name[0] != "args" {
		return false
	}
	path := make(value.Path, len(name)-1)
	for i, key := range name[1:] {
		path[i].Key = key
	}
	return lost.Touches(path)
}

// masked is a view in which what is lost is unknown, and not missing.
type masked struct {
	*View
	lost *redact.Loss
}

// Read implements expr.Names.
func (m masked) Read(name []string) expr.Value {
	if isLost(name, m.lost) {
		return expr.Value{}
	}
	return m.View.Read(name)
}
