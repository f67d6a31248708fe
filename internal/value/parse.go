package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/lazy"
)

// A SyntaxError says where and why text is not strict JSON.
type SyntaxError struct {
	Line, Column int
	Cause        string
}

func (e *SyntaxError) Error() string {
	if e.Line == 1 {
		return fmt.Sprintf("%s, at column %d", e.Cause, e.Column)
	}
	return fmt.Sprintf("%s, at line %d, column %d", e.Cause, e.Line, e.Column)
}

// Parse reads one JSON value. It refuses what another reader might take differently (a repeated
// key, broken UTF-8, trailing text) and nesting past maxLevels. Errors are *SyntaxError.
// The strings of the result share one copy of data.
func Parse(data []byte, maxLevels int) (Value, error) {
	if maxLevels >= scanMaxLevels {
		s, _ := scanners.Get().(*Scanner)
		defer scanners.Put(s)
		if tree := s.Scan(data); tree != nil {
			return tree.Clone(), nil
		}
	}
	return parse(data, maxLevels, false)
}

var scanners = sync.Pool{New: func() any { return new(Scanner) }}

// ParseLines is Parse that also records the line of every node.
func ParseLines(data []byte, maxLevels int) (Value, error) { return parse(data, maxLevels, true) }

type parser struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
	stack   []Value // members of the containers that are still open

	text      string
	maxLevels int
	line      int32 // 0 when lines are not wanted
	counted   int   // the offset up to which line is right
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

const pooledStackMaxValues = 1024

func parse(data []byte, maxLevels int, lines bool) (Value, error) {
	p, _ := parsers.Get().(*parser)
	p.input = *bytes.NewBuffer(data)
	p.decoder.Reset(&p.input)
	p.text, p.maxLevels, p.line, p.counted = string(data), maxLevels, 0, 0
	if lines {
		p.line = 1
	}

	v, err := p.value()
	if err == nil {
		if rest := strings.TrimLeft(p.text[p.decoder.InputOffset():], " \t\r\n"); rest != "" {
			err = p.errorAt(len(p.text)-len(rest), "more text follows the JSON value")
		}
	}
	if err != nil {
		return Value{}, p.explain(err)
	}
	if cap(p.stack) <= pooledStackMaxValues {
		p.text = ""
		parsers.Put(p)
	}
	return v, nil
}

func (p *parser) value() (Value, error) {
	next := p.decoder.PeekKind()
	if next == '{' || next == '[' {
		return p.container(next == '{')
	}
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return Value{}, err
	}
	end := int(p.decoder.InputOffset())
	v := Value{Kind: Number, Line: p.lineHere(), Text: p.text[end-len(raw) : end]}
	switch raw[0] {
	case 'n':
		v.Kind = Null
	case 't', 'f':
		v.Kind = Bool
	case '"':
		v.Kind, v.Text = String, v.Text[1:len(v.Text)-1]
		if strings.IndexByte(v.Text, '\\') >= 0 {
			unquoted, err := jsontext.AppendUnquote(nil, raw)
			v.Text = string(unquoted)
			return v, err
		}
	}
	return v, nil
}

func (p *parser) container(object bool) (Value, error) {
	if _, err := p.decoder.ReadToken(); err != nil {
		return Value{}, err
	}
	if p.decoder.StackDepth() > p.maxLevels {
		return Value{}, p.errorAt(int(p.decoder.InputOffset())-1, fmt.Sprintf("nesting is deeper than the limit of %d levels", p.maxLevels))
	}
	v, closing, base := Value{Kind: List, Line: p.lineHere()}, jsontext.Kind(']'), len(p.stack)
	if object {
		v.Kind, closing = Object, '}'
	}
	for p.decoder.PeekKind() != closing {
		item, err := p.value()
		if err == nil && object {
			key := item
			item, err = p.value()
			item.Key, item.Line = key.Text, key.Line
		}
		if err != nil {
			return Value{}, err
		}
		p.stack = append(p.stack, item)
	}
	v.Items = slices.Clone(p.stack[base:])
	clear(p.stack[base:])
	p.stack = p.stack[:base]
	_, err := p.decoder.ReadToken()
	return v, err
}

func (p *parser) lineHere() int32 {
	if p.line > 0 {
		offset := int(p.decoder.InputOffset())
		p.line += int32(strings.Count(p.text[p.counted:offset], "\n"))
		p.counted = offset
	}
	return p.line
}

func (p *parser) errorAt(offset int, cause string) error {
	before := p.text[:min(offset, len(p.text))]
	return &SyntaxError{strings.Count(before, "\n") + 1, len(before) - strings.LastIndexByte(before, '\n'), cause}
}

var trailingComma = lazy.Regexp(`^,\s*[\]}]`)

func (p *parser) explain(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return p.errorAt(0, "there is no JSON value")
	case errors.Is(err, io.ErrUnexpectedEOF):
		return p.errorAt(len(strings.TrimRight(p.text, " \t\r\n")), "the JSON is cut short")
	case !ok:
		return err
	case errors.Is(err, jsontext.ErrDuplicateName):
		return p.errorAt(int(syntax.ByteOffset), fmt.Sprintf("the key %s is repeated", Quote(syntax.JSONPointer.LastToken())))
	case trailingComma().MatchString(p.text[min(int(syntax.ByteOffset), len(p.text)):]):
		return p.errorAt(int(syntax.ByteOffset), "not valid JSON: no comma may follow the last entry")
	}
	return p.errorAt(int(syntax.ByteOffset), "not valid JSON: "+syntax.Err.Error())
}
