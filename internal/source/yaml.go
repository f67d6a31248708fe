package source

import (
	"errors"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

func parseYAML(text string, report *Report) *value.Value {
	if fenced := strings.TrimLeft(text, " \r\n"); strings.HasPrefix(fenced, "```") {
		report.ErrorAt(1, "syntax", "the file begins with a Markdown code fence (```): remove the fence lines")
		return nil
	}
	tokens := lexer.Tokenize(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	if deep := firstTooDeep(tokens); deep != nil {
		report.ErrorAt(deep.Position.Line, "too_deep", "nesting is deeper than the limit of %d levels", limit.DocumentMaxLevels)
		return nil
	}
	file, err := parser.Parse(tokens, 0)
	if err != nil {
		reportSyntax(err, text, report)
		return nil
	}

	c := converter{report: report, anchors: map[string]value.Value{}}
	var document *value.Value
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if document != nil {
			report.ErrorAt(doc.Body.GetToken().Position.Line, "syntax", "a second YAML document begins here: keep one to a file")
			return nil
		}
		document = new(c.convert(doc.Body))
	}
	switch {
	case c.failed:
		return nil
	case document == nil:
		report.ErrorAt(1, "syntax", "the file is empty")
	case document.Levels() > limit.DocumentMaxLevels:
		report.ErrorAt(1, "too_deep", "nesting is deeper than the limit of %d levels", limit.DocumentMaxLevels)
		return nil
	}
	return document
}

func reportSyntax(err error, text string, report *Report) {
	line, message := 1, err.Error()
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		line, message = syntax.GetToken().Position.Line, syntax.GetMessage()
	}
	if before, _, found := strings.Cut(text, ":\u00a0"); found {
		line, message = strings.Count(before, "\n")+1, "a no-break space follows the colon: type an ordinary space"
	}
	report.ErrorAt(line, "syntax", "not valid YAML: %s", message)
}

// firstTooDeep guards the parser, whose cost grows with the square of the nesting.
func firstTooDeep(tokens token.Tokens) *token.Token {
	flow, line, onLine := 0, 0, 0
	for _, t := range tokens {
		if t.Position.Line != line {
			line, onLine = t.Position.Line, 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			flow++
		case token.SequenceEndType, token.MappingEndType:
			flow--
		case token.SequenceEntryType, token.MappingKeyType:
			onLine++
		}
		if flow+onLine > limit.DocumentMaxLevels {
			return t
		}
	}
	return nil
}

type converter struct {
	report       *Report
	anchors      map[string]value.Value
	aliasedBytes int
	failed       bool
}

func (c *converter) fail(n ast.Node, code, format string, args ...any) value.Value {
	if !c.failed {
		c.report.ErrorAt(n.GetToken().Position.Line, code, format, args...)
	}
	c.failed = true
	return value.Value{Kind: value.Null, Text: "null"}
}

func (c *converter) convert(node ast.Node) value.Value {
	v := c.content(node)
	v.Line = int32(node.GetToken().Position.Line)
	return v
}

func (c *converter) content(node ast.Node) value.Value {
	switch n := node.(type) {
	case *ast.MappingNode:
		return c.mapping(n.Values)
	case *ast.MappingValueNode:
		return c.mapping([]*ast.MappingValueNode{n})
	case *ast.SequenceNode:
		list := value.Value{Kind: value.List}
		for _, element := range n.Values {
			list.Items = append(list.Items, c.convert(element))
		}
		return list
	case *ast.AnchorNode:
		v := c.convert(n.Value)
		c.anchors[n.Name.GetToken().Value] = v
		return v
	case *ast.AliasNode:
		return c.alias(n)
	case *ast.LiteralNode:
		return value.Text(n.Value.Value)
	case *ast.NullNode:
		return value.Value{Kind: value.Null, Text: "null"}
	case *ast.TagNode:
		return c.fail(n, "syntax", "%s reads as a YAML tag: put it in quotes", value.Quote(n.Start.Value))
	case ast.ScalarNode:
		return scalar(n.GetToken())
	}
	return c.fail(node, "syntax", "a YAML %s has no meaning here", node.Type().YAMLName())
}

func (c *converter) alias(n *ast.AliasNode) value.Value {
	name := n.Value.GetToken().Value
	v, ok := c.anchors[name]
	if !ok {
		return c.fail(n, "syntax", "%s reads as a YAML alias, and no anchor has that name: put it in quotes", value.Quote("*"+name))
	}
	if c.aliasedBytes <= limit.AliasesMaxBytes {
		c.aliasedBytes += len(v.AppendJSON(nil))
	}
	if c.aliasedBytes > limit.AliasesMaxBytes {
		return c.fail(n, "too_large", "YAML aliases expand past the limit of %d MiB", limit.AliasesMaxBytes/limit.MiB)
	}
	return v.Clone()
}

func (c *converter) mapping(pairs []*ast.MappingValueNode) value.Value {
	object := value.Value{Kind: value.Object}
	var merged []value.Value
	seen := make(map[string]bool, len(pairs))
	for _, pair := range pairs {
		member := c.convert(pair.Value)
		if pair.Key.IsMergeKey() {
			if member.Kind == value.List {
				merged = append(merged, member.Items...)
			} else {
				merged = append(merged, member)
			}
			continue
		}
		key := c.convert(pair.Key)
		switch {
		case !key.Is(value.Scalar | value.Null):
			return c.fail(pair.Key, "syntax", "a key must be text, not %s", key.Kind)
		case seen[key.Text]:
			return c.fail(pair.Key, "syntax", "the key %s is repeated", value.Quote(key.Text))
		}
		member.Key, member.Line, seen[key.Text] = key.Text, key.Line, true
		object.Items = append(object.Items, member)
	}
	for _, defaults := range merged {
		if defaults.Kind != value.Object {
			return c.fail(pairs[0], "syntax", "<< merges mappings, not %s", defaults.Kind)
		}
		for _, member := range defaults.Items {
			if !seen[member.Key] {
				object.Items, seen[member.Key] = append(object.Items, member), true
			}
		}
	}
	return object
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

// scalar types an unquoted word itself, so that a number keeps every digit, and so that 010, 0x10
// and 1_000, on which YAML versions disagree, stay text.
func scalar(t *token.Token) value.Value {
	if t.Type != token.SingleQuoteType && t.Type != token.DoubleQuoteType {
		switch t.Value {
		case "true", "True", "TRUE", "false", "False", "FALSE":
			return value.Value{Kind: value.Bool, Text: strings.ToLower(t.Value)}
		}
		if jsonNumber.MatchString(t.Value) {
			return value.Value{Kind: value.Number, Text: t.Value}
		}
	}
	return value.Text(t.Value)
}
