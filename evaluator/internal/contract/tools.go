package contract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/expr"
	"github.com/writ-ledger/writ/evaluator/internal/facts"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// These checks hold an expression to what is known of tools. A slip in applies_when would leave every call ungoverned.

// onlyTool returns the registered tool that a call must be of for n to be true, if n says so outright.
func (c *check) onlyTool(n *expr.Node) *schemas.Tool {
	for i, arg := range n.Args {
		if n.Op == expr.Equal && arg.Dotted() == "tool.name" && n.Args[1-i].Op == expr.Text {
			return c.registry.Get(n.Args[1-i].Text)
		} else if n.Op != expr.And {
			continue
		}
		if tool := c.onlyTool(arg); tool != nil {
			return tool
		}
	}
	return nil
}

// argument returns the types that the schema gives a name below args.
func (c *check) argument(n *expr.Node) value.Kind {
	if c.tool == nil || len(n.Path) == 1 {
		return anyKind
	}
	if _, done := c.paths[c.tool]; !done {
		c.paths[c.tool], _ = c.tool.Paths() // it was flattened when it was registered
	}
	wanted, parent := "", ""
	for _, key := range n.Path[1:] {
		parent, wanted = wanted, value.Child(wanted, key)
	}
	var siblings []string
	for _, p := range c.paths[c.tool] {
		if p.Path == wanted {
			return kindsOf(p.Type)
		}
		if (parent == "" || strings.HasPrefix(p.Path, parent+".")) && len(siblings) < suggestMaxNames {
			siblings = append(siblings, "args."+p.Path)
		}
	}
	if len(siblings) > 0 && !c.guarded[n.Dotted()] {
		c.warn("unknown_name", "the schema of "+value.Quote(c.tool.Name)+" has no "+n.Dotted()+source.Suggest(n.Dotted(), siblings))
	}
	return anyKind
}

func kindsOf(types schemas.Types) (kinds value.Kind) {
	for _, name := range types {
		kinds |= value.KindNamed(strings.Replace(name, "integer", "number", 1))
	}
	return cmp.Or(kinds, anyKind)
}

// checkTexts looks at the texts that a name is compared with, or looked for in.
func (c *check) checkTexts(name, other *expr.Node) {
	if name.Op == expr.Text && other.Dotted() == "tool.families" && !slices.Contains(facts.FamilyNames, name.Text) {
		c.warn("never_true", "there is no family "+value.Quote(name.Text)+source.Suggest(name.Text, facts.FamilyNames))
	}
	for _, text := range c.textsOf(other) {
		switch name.Dotted() {
		case "tool.host":
			if text != strings.ToLower(text) || strings.ContainsAny(text, "*/") {
				c.warn("never_true", "tool.host is never "+value.Quote(text)+": it is one host's name, in lower case, and there are no wildcards")
			}
		case "tool.path":
			if !strings.HasPrefix(text, "/") && !strings.HasPrefix(text, "~") && !strings.Contains(text, ":") {
				c.warn("never_true", "tool.path is absolute wherever the call gives its working folder, as the hook does, and is then never "+value.Quote(text))
			}
		case "tool.name":
			if strings.Contains(text, "*") {
				c.warn("never_true", "tool.name is never "+value.Quote(text)+": there are no wildcards here, so give those tools a family in the mandate's tools")
			} else if c.registry.Get(text) == nil && facts.BuiltIn(value.Fold(text)) == 0 && c.strangers < suggestMaxNames {
				if c.strangers++; source.Suggest(text, c.registry.Names()) != "" {
					c.warn("unknown_tool", "no tool is registered as "+value.Quote(text)+source.Suggest(text, c.registry.Names()))
				}
			}
		}
	}
}

func (c *check) textsOf(n *expr.Node) (texts []string) {
	for _, part := range append([]*expr.Node{n}, n.Args...) {
		if part.Op == expr.Text && (part == n || n.Op == expr.List) {
			texts = append(texts, part.Text)
		}
	}
	if held := c.held(n); held != nil {
		for _, v := range append([]value.Value{*held}, held.Items[:min(len(held.Items), suggestMaxNames)]...) {
			if v.Is(value.String) {
				texts = append(texts, v.Text)
			}
		}
	}
	return texts
}
