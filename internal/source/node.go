package source

import (
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/token"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// This file says what YAML's scalars, aliases and merge keys mean as JSON.

func isScalar(t *token.Token) bool {
	return t.Indicator == token.NotIndicator && t.Type != token.InvalidType || isQuoted(t)
}

func isQuoted(t *token.Token) bool {
	return t.Type == token.SingleQuoteType || t.Type == token.DoubleQuoteType
}

var (
	jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)
	innerTab   = regexp.MustCompile(`\S *\t[ \t]*\S`)
	swallowed  = regexp.MustCompile(`:\s|\s.*:$|\s#`) // a key or a comment that the lexer took for text
)

// scalar types an unquoted word itself, so that a number keeps every digit, and so that 010, 0x10
// and 1_000, on which YAML versions disagree, stay text.
func (b *builder) scalar(t *token.Token) value.Value {
	v := value.Value{Kind: value.String, Line: int32(t.Position.Line), Text: t.Value}
	if isQuoted(t) {
		return v
	}
	switch t.Value {
	case "true", "True", "TRUE", "false", "False", "FALSE":
		v.Kind, v.Text = value.Bool, strings.ToLower(t.Value)
	case "null", "Null", "NULL", "~":
		v.Kind, v.Text = value.Null, "null"
	}
	if jsonNumber.MatchString(t.Value) {
		v.Kind = value.Number
	}
	switch {
	case strings.Contains(t.Origin, "\t") && innerTab.MatchString(t.Origin): // the lexer leaves it out
		return b.invalid(t, "text that holds a tab needs quotes")
	case strings.ContainsAny(t.Value, ":#") && swallowed.MatchString(t.Value):
		return b.invalid(t, value.Quote(t.Value)+" runs on into what follows it: check for a missing comma or key, or put the text in quotes")
	}
	return v
}

// name reads the & or * that comes next, and the name after it.
func (b *builder) name() string {
	sign := b.take()
	if len(b.tokens) == 0 || b.beginsLine() || !isScalar(b.tokens[0]) {
		b.invalid(sign, "an unquoted "+sign.Value+" needs the name of an anchor after it: put it in quotes")
		return ""
	}
	return b.take().Value
}

func (b *builder) anchor(name string, v value.Value) value.Value {
	if name != "" {
		b.anchors[name] = v
	}
	return v
}

func (b *builder) alias(line int, name string) value.Value {
	anchored, ok := b.anchors[name]
	if !ok {
		return b.fail(line, "syntax", "%s reads as a YAML alias, and no anchor has that name: put it in quotes", value.Quote("*"+name))
	}
	if b.aliasedBytes += len(anchored.AppendJSON(nil)); b.aliasedBytes > limit.AliasesMaxBytes {
		return b.fail(line, "too_large", "YAML aliases expand past the limit of %d MiB", limit.AliasesMaxBytes/limit.MiB)
	}
	v := anchored.Clone()
	v.Line = int32(line)
	return v
}

// A mapping is an object that is being read.
type mapping struct {
	object   value.Value
	seen     map[string]bool
	defaults []value.Value // what << has named
}

func (b *builder) put(m *mapping, key *token.Token, member value.Value) {
	if m.seen == nil {
		m.seen = map[string]bool{}
	}
	member.Key, member.Line = b.scalar(key).Text, int32(key.Position.Line)
	switch {
	case m.seen[member.Key]:
		b.fail(key.Position.Line, "syntax", "the key %s is repeated", value.Quote(member.Key))
	case key.Type != token.MergeKeyType || key.Value != "<<":
		m.object.Items = append(m.object.Items, member)
	case member.Kind == value.List:
		m.defaults = member.Items
	default:
		m.defaults = []value.Value{member}
	}
	m.seen[member.Key] = true
}

// merge returns the object, with the defaults for which it has no member of its own.
func (b *builder) merge(m *mapping) value.Value {
	for _, defaults := range m.defaults {
		if defaults.Kind != value.Object {
			return b.fail(int(defaults.Line), "syntax", "<< merges mappings, not %s", defaults.Kind)
		}
		for _, member := range defaults.Items {
			if !m.seen[member.Key] {
				m.object.Items, m.seen[member.Key] = append(m.object.Items, member), true
			}
		}
	}
	return m.object
}
