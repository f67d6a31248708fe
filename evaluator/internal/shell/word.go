package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// While a word is expanded, bytes that UTF-8 never uses stand for its unquoted syntax.
const (
	gap        = "\xf8" // between fields
	braceOpen  = "\xf9"
	braceComma = "\xfa"
	braceClose = "\xfb"
)

// A quoting says what is special in a part of a word.
type quoting uint8

const (
	bare     quoting = iota // braces expand, and expansions split
	assigned                // neither happens
	quoted
	document
)

// fields appends the arguments that a word becomes.
func (s *Shell) fields(args []string, word *syntax.Word, input string) []string {
	text := s.expand(word.Parts, bare, input)
	if text == "" && !hasQuotes(word) {
		return args
	}
	return s.braces(args, text)
}

// text expands a word that stays in one piece.
func (s *Shell) text(word *syntax.Word, input string) string {
	if word == nil {
		return ""
	}
	return strings.ReplaceAll(s.expand(word.Parts, assigned, input), gap, " ")
}

func (s *Shell) document(r *syntax.Redirect, input string) string {
	switch {
	case r.Hdoc == nil:
		return ""
	case hasQuotes(r.Word) || strings.Contains(r.Word.Lit(), `\`):
		if text := r.Hdoc.Lit(); s.Spend(len(text)) {
			return text
		}
		return Unknown
	}
	return strings.ReplaceAll(s.expand(r.Hdoc.Parts, document, input), gap, " ")
}

func hasQuotes(word *syntax.Word) bool {
	for _, part := range word.Parts {
		switch part.(type) {
		case *syntax.SglQuoted, *syntax.DblQuoted:
			return true
		}
	}
	return false
}

func (s *Shell) expand(parts []syntax.WordPart, q quoting, input string) string {
	if !s.enter() {
		return Unknown
	}
	defer s.leave()
	var all strings.Builder
	for i, part := range parts {
		text := s.part(part, q, input)
		if lit, ok := part.(*syntax.Lit); ok && i == 0 && q < quoted {
			if name, rest, _ := strings.Cut(lit.Value, "="); strings.HasPrefix(name, "~") {
				text = s.tilde(text)
			} else if strings.HasPrefix(rest, "~") && syntax.ValidName(name) {
				text = name + "=" + s.tilde(text[len(name)+1:])
			}
		}
		if len(parts) == 1 && s.Spend(len(text)) {
			return text
		}
		s.write(&all, text)
	}
	return all.String()
}

func (s *Shell) part(part syntax.WordPart, q quoting, input string) (text string) {
	switch p := part.(type) {
	case *syntax.Lit:
		return unescape(p.Value, q)
	case *syntax.SglQuoted:
		if p.Dollar {
			return unescapeC(p.Value)
		}
		return p.Value
	case *syntax.DblQuoted:
		return s.expand(p.Parts, quoted, input)
	case *syntax.ProcSubst:
		s.Subshell(func() { text = s.list(p.Stmts, input) })
		return Piped + text
	case *syntax.CmdSubst:
		s.Subshell(func() { text = strings.TrimRight(s.list(p.Stmts, input), "\n") })
	case *syntax.ParamExp:
		text = s.parameter(p, input)
	default:
		s.search(part, input)
		return Unknown
	}
	if q == bare && s.Spend(len(text)) && strings.ContainsAny(text, " \t\n") {
		return strings.Join(strings.Fields(text), gap)
	}
	return text
}

// braces appends the fields of text, once for each choice that its braces offer.
func (s *Shell) braces(args []string, text string) []string {
	if end := strings.Index(text, braceClose); end >= 0 && s.Spend(len(text)) && strings.Contains(text, braceComma) {
		start := strings.LastIndex(text[:end], braceOpen)
		if start < 0 || !strings.Contains(text[start:end], braceComma) {
			return s.braces(args, text[:max(start, 0)]+plain(text[max(start, 0):end+1])+text[end+1:])
		}
		for choice := range strings.SplitSeq(text[start+1:end], braceComma) {
			if s.Spend(nodeSteps + len(text)) {
				args = s.braces(args, text[:start]+choice+text[end+1:])
			}
		}
		return args
	}
	if text = plain(text); !strings.Contains(text, gap) {
		return append(args, text)
	}
	for field := range strings.SplitSeq(text, gap) {
		if field != "" && s.Spend(nodeSteps) {
			args = append(args, field)
		}
	}
	return args
}

// plain turns the syntax of braces back into text.
func plain(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ReplaceAll(text, braceOpen, "{"), braceComma, ","), braceClose, "}")
}

func unescape(text string, q quoting) string {
	if !strings.ContainsAny(text, `\{,}`) {
		return text
	}
	out := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if n := strings.IndexByte("{,}", c); n >= 0 && q == bare {
			c = (braceOpen + braceComma + braceClose)[n]
		} else if c == '\\' && i+1 < len(text) {
			if next := text[i+1]; q < quoted || next == '$' || next == '`' || next == '\\' || next == '"' && q == quoted {
				c = next
				i++
			}
		}
		out = append(out, c)
	}
	return string(out)
}

// unescapeC reads the escapes of $'…' and printf.
func unescapeC(text string) string {
	var out strings.Builder
	for text != "" {
		r, _, rest, err := strconv.UnquoteChar(text, '\'')
		if err != nil {
			r, rest = rune(text[0]), text[1:]
		}
		out.WriteRune(r)
		text = rest
	}
	return out.String()
}
