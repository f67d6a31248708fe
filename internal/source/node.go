package source

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A converter says what YAML's nodes mean as JSON. It stops at its first failure.
type converter struct {
	report       *Report
	failed       bool
	alias        *yaml.Node // the outermost one that is being expanded
	aliasedBytes int
}

func (c *converter) fail(at *yaml.Node, code, format string, args ...any) {
	if !c.failed {
		c.report.ErrorAt(at.Line, code, format, args...)
	}
	c.failed = true
}

// convert reads a node that stands inside so many levels of lists and mappings.
func (c *converter) convert(n *yaml.Node, levels int) value.Value {
	place := n
	if c.alias != nil {
		place, c.aliasedBytes = c.alias, c.aliasedBytes+len(n.Value)+len(`"",`)
	}
	v := value.Value{Line: int32(n.Line)}
	switch {
	case c.failed:
	case c.aliasedBytes > limit.AliasesMaxBytes:
		c.fail(place, "too_large", "YAML aliases expand past the limit of %d MiB", limit.AliasesMaxBytes/limit.MiB)
	case isTagged(n):
		c.fail(n, "syntax", "%s reads as a YAML tag: put the value in quotes", value.Quote(n.Tag))
	case n.Kind == yaml.AliasNode:
		outer := c.alias
		c.alias = place
		v = c.convert(n.Alias, levels)
		v.Line, c.alias = int32(n.Line), outer
	case n.Kind == yaml.ScalarNode:
		v.Kind, v.Text = c.scalar(n)
	case levels == limit.DocumentMaxLevels: // which also ends an alias that holds itself
		c.fail(place, "too_deep", "%s", errTooDeep)
	case n.Kind == yaml.MappingNode:
		v.Kind, v.Items = value.Object, c.members(n, levels+1)
	default:
		v.Kind = value.List
		for i := 0; i < len(n.Content) && !c.failed; i++ {
			v.Items = append(v.Items, c.convert(n.Content[i], levels+1))
		}
	}
	return v
}

func isTagged(n *yaml.Node) bool { return n.Style&yaml.TaggedStyle != 0 || n.Tag == "!" }

func isPlain(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Style == 0 && !isTagged(n) }

// isBlank reports whether nothing is written where n stands.
func isBlank(n *yaml.Node) bool { return isPlain(n) && n.Value == "" }

var (
	jsonNumber  = lazy.Regexp(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)
	curlyQuoted = lazy.Regexp(`^[“„‘][^“”‘’]*[”“’]$`)
)

// scalar types an unquoted word as JSON would, so that a number keeps every digit, and so that 010,
// no and 2026-01-05, on which YAML versions disagree, stay text.
func (c *converter) scalar(n *yaml.Node) (value.Kind, string) {
	switch {
	case !isPlain(n):
	case n.Tag == "!!bool":
		return value.Bool, strings.ToLower(n.Value)
	case n.Tag == "!!null":
		return value.Null, "null"
	case jsonNumber().MatchString(n.Value):
		return value.Number, n.Value
	case curlyQuoted().MatchString(n.Value):
		c.fail(n, "syntax", `%s has curly quotes, which would be part of the text: type straight ones (")`, value.Quote(n.Value))
	}
	return value.String, n.Value
}

// members returns a mapping's own members, then those that << names and that it lacks.
func (c *converter) members(n *yaml.Node, levels int) (members []value.Value) {
	seen := map[string]bool{}
	var merged []value.Value
	for i := 0; i < len(n.Content) && !c.failed; i += 2 {
		keyNode, node := n.Content[i], n.Content[i+1]
		key, member := c.convert(keyNode, levels), c.convert(node, levels)
		member.Key, member.Line = key.Text, key.Line
		switch {
		case key.Is(value.List | value.Object):
			c.fail(keyNode, "syntax", "a key cannot be %s: put it in quotes", key.Kind)
		case seen[key.Text]:
			c.fail(keyNode, "syntax", "the key %s is repeated", value.Quote(key.Text))
		case n.Style&yaml.FlowStyle != 0 && isBlank(node): // as in {amount:500} and {amount: 1,000}
			c.fail(keyNode, "syntax", "%s reads as a key with no value: within braces, a colon needs a space after it, and text that holds a comma needs quotes", value.Quote(key.Text))
		case key.Text != "<<" || !isPlain(keyNode):
			members = append(members, member)
		case member.Is(value.List):
			merged = member.Items
		default:
			merged = []value.Value{member}
		}
		seen[key.Text] = true
	}
	for _, defaults := range merged {
		if !defaults.Is(value.Object) {
			c.fail(&yaml.Node{Line: int(defaults.Line)}, "syntax", "<< merges mappings, not %s", defaults.Kind)
		}
		for _, member := range defaults.Items {
			if !seen[member.Key] {
				members, seen[member.Key] = append(members, member), true
			}
		}
	}
	return members
}
