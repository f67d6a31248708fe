package contract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/expr"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A check goes over one expression. It notes what state is read, and warns of what can never be known.
type check struct {
	reader
	at       *value.Value
	guarded  map[string]bool // names that are tested against null, so the author expects them to be missing
	warned   map[string]bool
	stateful bool
	tool     *schemas.Tool // the only one that the contract governs, if it is registered
}

// check takes the contract's applies_when, if n is not that, as guard.
func (r reader) check(at *value.Value, n, guard *expr.Node) (stateful bool) {
	c := check{reader: r, at: at, guarded: map[string]bool{}, warned: map[string]bool{}}
	for _, tree := range []*expr.Node{n, guard} {
		for part := range tree.All() {
			if part.Compares() && (part.Args[0].Op == expr.Null || part.Args[1].Op == expr.Null) {
				c.guarded[part.Args[0].Dotted()+part.Args[1].Dotted()] = true
			}
		}
	}
	c.tool = c.onlyTool(cmp.Or(guard, n))
	c.need(n, value.Bool)
	return c.stateful
}

func (c *check) warn(code, message string) {
	if !c.warned[message] {
		c.warned[message] = true
		c.Warnf(c.at, code, "%s", message)
	}
}

func describe(n *expr.Node, kind value.Kind) string {
	if n.Op == expr.Name {
		return n.Dotted() + ", which is " + kind.String() + ","
	}
	return kind.String()
}

func (c *check) need(n *expr.Node, want value.Kind) {
	if kind := c.kindOf(n); kind&want == 0 {
		c.warn("never_known", describe(n, kind)+" stands where "+want.String()+" is needed, so that part is always unknown")
	}
}

const anyKind = value.Any | value.Null

func (c *check) kindOf(n *expr.Node) value.Kind {
	operands, result := value.Number, value.Number
	switch n.Op {
	case expr.Name:
		return c.name(n)
	case expr.Null:
		return value.Null
	case expr.Bool:
		return value.Bool
	case expr.Number:
		return value.Number
	case expr.Text:
		return value.String
	case expr.List:
		operands, result = anyKind, value.List
	case expr.Not, expr.And, expr.Or:
		operands, result = value.Bool, value.Bool
	case expr.In:
		c.checkTexts(n.Args[0], n.Args[1])
		c.kindOf(n.Args[0])
		c.need(n.Args[1], value.List)
		return value.Bool
	}
	if n.Compares() {
		c.checkTexts(n.Args[0], n.Args[1])
		c.checkTexts(n.Args[1], n.Args[0])
		if a, b := c.kindOf(n.Args[0]), c.kindOf(n.Args[1]); a&b == 0 && (a|b)&value.Null == 0 {
			c.warn("never_known", describe(n.Args[0], a)+" is compared with "+describe(n.Args[1], b)+" and that is always unknown")
		}
		return value.Bool
	}
	for _, arg := range n.Args {
		c.need(arg, operands)
	}
	return result
}

func (c *check) name(n *expr.Node) value.Kind {
	name, root := n.Dotted(), n.Path[0]
	if f := fieldAt(n.Path); f != nil && (root != "outcome" || c.post) {
		c.stateful = c.stateful || f.stateful
		c.setting.ReadsSession = c.setting.ReadsSession || f.stateful && root != "agent"
		c.setting.ReadsKnown = c.setting.ReadsKnown || name == "tool.is_known"
		return f.kind
	}
	switch held := c.held(n); {
	case root == "args":
		return c.argument(n)
	case root == "case":
		c.stateful, c.setting.ReadsCase = true, true
	case root == "outcome" && !c.post:
		c.warn("unknown_name", name+" is always missing: a contract is judged before the tool runs, unless it is a charter's post hook")
	case held.Is(value.Any):
		c.read[strings.Join(n.Path[:min(len(n.Path), 3)], ".")] = true
		return held.Kind
	case root == "mandate" && len(n.Path) > 2 && slices.Contains([]string{"limits", "ceilings"}, n.Path[1]):
		if c.guarded[name] {
			c.optional[name] = true
		} else {
			c.warn("unknown_name", "the mandate does not set "+name+", so it is always missing"+source.Suggest(name, c.known()))
		}
	default:
		c.warn("unknown_name", name+" is always missing: no state has that name"+c.hint(n))
	}
	return anyKind
}

// held returns what the mandate has at a name, or nil.
func (c *check) held(n *expr.Node) *value.Value {
	if n.Op != expr.Name || n.Path[0] != "mandate" {
		return nil
	}
	held := &c.setting.Mandate
	for _, key := range n.Path[1:] {
		held = held.Get(key)
	}
	return held
}

func (c *check) known() (names []string) {
	for _, f := range fields {
		names = append(names, f.root+"."+f.key)
	}
	for _, section := range c.setting.Mandate.Items {
		for _, member := range section.Items[:min(len(section.Items), suggestMaxNames)] {
			names = append(names, "mandate."+section.Key+"."+member.Key)
		}
	}
	return names
}

const suggestMaxNames = 200

func (c *check) hint(n *expr.Node) string {
	rest := &expr.Node{Path: n.Path[1:]}
	for _, hint := range []string{
		source.Suggest(n.Dotted(), c.known()), source.Suggest(rest.Dotted(), c.known()),
		source.Suggest(n.Dotted(), []string{"args." + rest.Dotted(), "case." + rest.Dotted()}),
	} {
		if hint != "" {
			return hint
		}
	}
	if slices.Contains([]string{"tool", "agent", "session", "mandate"}, n.Path[0]) {
		return ""
	}
	return "; did you mean " + value.Quote("args."+n.Dotted()) + ", or text in quotes?"
}
