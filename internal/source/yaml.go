package source

import (
	"strings"

	"github.com/goccy/go-yaml/token"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A builder makes a tree of the YAML lexer's tokens in one pass. The library's own parser is not
// used: its time grows with the square of a mapping's size, and it passes over some mistakes of
// layout, which in a policy would drop or move a rule without a word.
type builder struct {
	report *Report
	tokens token.Tokens // those still to be read; none after a failure
	last   *token.Token
	levels int

	anchors      map[string]value.Value
	aliasedBytes int
	failed       bool
}

func parseYAML(text string, report *Report) *value.Value {
	b := builder{report: report, tokens: tokenize(text, report), anchors: map[string]value.Value{}}
	if b.tokens == nil {
		return nil
	}
	b.last = &token.Token{Position: &token.Position{}}
	document := b.below(-1, false)
	if len(b.tokens) > 0 {
		b.misplaced()
	}
	if b.failed {
		return nil
	}
	if document.Levels() > limit.DocumentMaxLevels { // by way of aliases
		b.tooDeep(1)
		return nil
	}
	return &document
}

func (b *builder) fail(line int, code, format string, args ...any) value.Value {
	if !b.failed {
		b.report.ErrorAt(line, code, format, args...)
	}
	b.failed, b.tokens = true, nil
	return null(line)
}

func (b *builder) invalid(at *token.Token, cause string) value.Value {
	if strings.Contains(at.Value+b.last.Value, ":\u00a0") {
		cause = "a no-break space follows a colon: type an ordinary space"
	}
	return b.fail(at.Position.Line, "syntax", "not valid YAML: %s", cause)
}

func (b *builder) tooDeep(line int) {
	b.fail(line, "too_deep", "nesting is deeper than the limit of %d levels", limit.DocumentMaxLevels)
}

// misplaced refuses the next token, for which the layout has no place.
func (b *builder) misplaced() value.Value {
	switch t := b.tokens[0]; {
	case t.Type == token.MappingValueType:
		return b.invalid(t, "a colon cannot stand here: check the indentation, or put the text in quotes")
	case b.beginsLine() && t.Type != token.MappingKeyType:
		return b.invalid(t, "this line does not fit those above it: check its indentation, and that it has its colon or dash")
	default:
		return b.invalid(t, value.Quote(t.Value)+" cannot stand here: put the whole value in quotes, or on a line of its own")
	}
}

func null(line int) value.Value {
	return value.Value{Kind: value.Null, Line: int32(line), Text: "null"}
}

func (b *builder) at(kind token.Type) bool { return len(b.tokens) > 0 && b.tokens[0].Type == kind }

func (b *builder) atKey() bool {
	return len(b.tokens) > 1 && isScalar(b.tokens[0]) && b.tokens[1].Type == token.MappingValueType &&
		b.tokens[0].Position.Line == b.tokens[1].Position.Line
}

func (b *builder) beginsLine() bool {
	return len(b.tokens) > 0 && b.tokens[0].Position.Line > b.last.Position.Line
}

func (b *builder) beginsLineAt(column int) bool {
	return b.beginsLine() && b.tokens[0].Position.Column == column
}

func (b *builder) take() *token.Token {
	b.last, b.tokens = b.tokens[0], b.tokens[1:]
	return b.last
}

func (b *builder) skip(kind token.Type) bool {
	found := b.at(kind)
	if found {
		b.take()
	}
	return found
}

// open begins a list or an object at the next token. The caller lowers levels when it ends.
func (b *builder) open(kind value.Kind) value.Value {
	line := b.tokens[0].Position.Line
	if b.levels++; b.levels > limit.DocumentMaxLevels {
		b.tooDeep(line)
	}
	return value.Value{Kind: kind, Line: int32(line)}
}

// below reads the value of the key, or of the dash, that stands in column.
func (b *builder) below(column int, keyed bool) value.Value {
	belongs := func() bool {
		return len(b.tokens) > 0 && (!b.beginsLine() || b.tokens[0].Position.Column > column ||
			keyed && b.beginsLineAt(column) && b.at(token.SequenceEntryType))
	}
	anchor := ""
	if belongs() && b.at(token.AnchorType) {
		anchor = b.name()
	}
	var v value.Value
	switch block := b.at(token.SequenceEntryType) || b.atKey(); {
	case !belongs():
		v = null(b.last.Position.Line)
	case !block:
		v = b.inline()
	case !b.beginsLine() && (keyed || anchor != ""):
		v = b.invalid(b.tokens[0], "a nested list or mapping begins on a line of its own; if this is text, put it in quotes")
	case b.atKey():
		v = b.blockMapping()
	default:
		v = b.blockList()
	}
	return b.anchor(anchor, v)
}

func (b *builder) blockList() value.Value {
	column := b.tokens[0].Position.Column
	list := b.open(value.List)
	for more := true; more && b.skip(token.SequenceEntryType); more = b.beginsLineAt(column) {
		list.Items = append(list.Items, b.below(column, false))
	}
	b.levels--
	return list
}

func (b *builder) blockMapping() value.Value {
	column := b.tokens[0].Position.Column
	m := mapping{object: b.open(value.Object)}
	for more := true; more && b.atKey(); more = b.beginsLineAt(column) {
		key := b.take()
		b.take()
		b.put(&m, key, b.below(column, true))
	}
	b.levels--
	return b.merge(&m)
}

// inline reads a value that does not go by indentation.
func (b *builder) inline() value.Value {
	switch t := b.tokens[0]; t.Type {
	case token.SequenceStartType:
		list := b.open(value.List)
		b.entries(token.SequenceEndType, func() { list.Items = append(list.Items, b.inBrackets()) })
		return list
	case token.MappingStartType:
		m := mapping{object: b.open(value.Object)}
		b.entries(token.MappingEndType, func() { b.pair(&m) })
		return b.merge(&m)
	case token.LiteralType, token.FoldedType:
		text := value.Value{Kind: value.String, Line: int32(b.take().Position.Line)}
		if b.at(token.StringType) {
			text.Text, b.last = b.take().Value, t // the lexer may place the text on the next key's line
		}
		return text
	case token.AliasType:
		return b.alias(t.Position.Line, b.name())
	case token.TagType:
		return b.invalid(t, value.Quote(t.Value)+" reads as a tag: put it in quotes")
	}
	if !isScalar(b.tokens[0]) {
		return b.misplaced()
	}
	return b.scalar(b.take())
}

// entries reads from an opening bracket to its closing one.
func (b *builder) entries(closing token.Type, entry func()) {
	if b.failed {
		return
	}
	opening := b.take()
	for separated := true; !b.skip(closing); separated = b.skip(token.CollectEntryType) {
		switch {
		case len(b.tokens) == 0:
			b.invalid(opening, "this "+opening.Value+" is never closed")
			return
		case !separated:
			b.invalid(b.tokens[0], "expected a comma or a closing bracket before "+value.Quote(b.tokens[0].Value)+"; within brackets, text that holds any of ,:[]{} needs quotes")
			return
		}
		entry()
	}
	b.levels--
}

func (b *builder) pair(m *mapping) {
	if !isScalar(b.tokens[0]) {
		b.misplaced()
		return
	}
	key := b.take()
	member := null(key.Position.Line)
	if b.skip(token.MappingValueType) && !b.at(token.CollectEntryType) && !b.at(token.MappingEndType) {
		member = b.inBrackets()
	}
	b.put(m, key, member)
}

func (b *builder) inBrackets() value.Value {
	anchor := ""
	if b.at(token.AnchorType) {
		anchor = b.name()
	}
	if len(b.tokens) == 0 {
		return null(b.last.Position.Line) // entries reports it
	}
	return b.anchor(anchor, b.inline())
}
