package rule

import (
	"github.com/writ-ledger/writ/evaluator/internal/expr"
	"github.com/writ-ledger/writ/evaluator/internal/facts"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A Constraint is one check of a contract.
type Constraint struct {
	Contract    string         // its id; empty for the rule of unknown_tool
	Families    facts.Families // none stands for every call
	AppliesWhen *expr.Node     // may be nil
	Rule        *expr.Node
	Stateful    bool // one of the two reads more than the call and the mandate
	Summary     string
}

// Fails reports whether the constraint governs a call of these families, and is not known to hold.
// unknown says that its rule is not known to be false either.
func (c *Constraint) Fails(families facts.Families, names expr.Names) (fails, unknown bool) {
	if c.Families != 0 && c.Families&families == 0 || c.AppliesWhen != nil && c.AppliesWhen.Eval(names).Is(false) {
		return false, false
	}
	result := c.Rule.Eval(names)
	return !result.Is(true), !result.Is(true) && !result.Is(false)
}

// A Setting is what a mandate gives its constraints to read.
type Setting struct {
	Mandate value.Value  // limits and ceilings
	Case    *value.Value // may be nil

	Tools     Index // of positions in Families
	Families  []facts.Families
	ToolsHash string

	ReadsKnown, ReadsSession, ReadsCase bool
	known                               map[string]bool
}

// FamiliesOf returns those of a tool, by its folded name.
func (s *Setting) FamiliesOf(action string) facts.Families {
	families := facts.BuiltIn(action)
	for _, i := range s.Tools.Find(action, new(Scratch)) {
		families |= s.Families[i]
	}
	return families
}

// Know ends the compilation. It returns the tools that are known only by their schemas, which a
// ratification must name if that matters: registering a tool later does not make it known.
func (s *Setting) Know(registry schemas.Registry) (refs []events.SchemaRef) {
	s.known = map[string]bool{}
	for _, tool := range registry {
		if name := value.Fold(tool.Name); s.ReadsKnown && s.FamiliesOf(name) == 0 {
			s.known[name], refs = true, append(refs, tool.SchemaRef)
		}
	}
	return refs
}

// HadSchema reports whether Know was given a tool that has no family.
func (s *Setting) HadSchema(action string) bool { return s.known[action] }
