package shell

import (
	"errors"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/writ-ledger/writ/internal/limit"
)

// parseSteps is the cost of starting the parser.
const parseSteps = 256

var errTooDeep = errors.New("nested too deeply")

// Script walks a text with this standard input, and returns what it would print.
func (s *Shell) Script(text, input string) string {
	if !s.enter() {
		return Unknown
	}
	defer s.leave()
	for _, dialect := range [...]syntax.LangVariant{syntax.LangBash, syntax.LangZsh, syntax.LangMirBSDKorn} {
		stmts, err := s.parse(text, dialect)
		if err == nil {
			declared := len(s.declared)
			output := s.list(stmts, input)
			s.callUnused(declared)
			return output
		}
		if errors.Is(err, errTooDeep) {
			break
		}
	}
	s.Unparsed = true
	s.salvage(text)
	return Unknown
}

// salvage walks the statements before a syntax error, then each later line by itself, and takes
// what still will not parse for plain words.
func (s *Shell) salvage(text string) {
	for line := range strings.Lines(s.walkPrefix(text)) {
		for piece := range strings.FieldsFuncSeq(s.walkPrefix(line), func(r rune) bool { return strings.ContainsRune(";&|()`", r) }) {
			words := strings.Fields(s.walkPrefix(piece))
			for i, word := range words {
				words[i] = s.tilde(strings.Trim(word, `"'`))
			}
			for len(words) > 0 && syntax.IsKeyword(words[0]) {
				words = words[1:]
			}
			s.Exec(words, Unknown)
		}
	}
}

// walkPrefix walks the statements that parse, and returns the text after them.
func (s *Shell) walkPrefix(text string) string {
	stmts, err := s.parse(text, syntax.LangBash)
	s.list(stmts, Unknown)
	switch {
	case err == nil || s.steps < 0:
		return ""
	case len(stmts) == 0:
		return text
	}
	return text[min(int(stmts[len(stmts)-1].End().Offset()), len(text)):]
}

// parse returns the statements before the first error.
func (s *Shell) parse(text string, dialect syntax.LangVariant) (stmts []*syntax.Stmt, err error) {
	if !s.Spend(parseSteps + len(text)) {
		return nil, errTooDeep
	}
	if s.parser == nil {
		s.parser = syntax.NewParser()
	}
	syntax.Variant(dialect)(s.parser)
	source := &guardedReader{}
	source.Reset(text)
	for stmt, failure := range s.parser.StmtsSeq(source) {
		if err == nil {
			if err = failure; err == nil {
				stmts = append(stmts, stmt)
			}
		}
	}
	return stmts, err
}

// A guardedReader fails once the parser that reads from it has recursed too far. The parser has no
// bound of its own, and Go cannot recover from a full stack. It reads 1 KiB at a time, so it
// overshoots by no more than that much text can nest.
type guardedReader struct {
	strings.Reader
	maxFrames int
}

func (r *guardedReader) Read(p []byte) (int, error) {
	var frames [64]uintptr
	switch {
	case r.Len() == 0 || r.Size() <= int64(len(p)):
	case r.maxFrames == 0:
		for n := len(frames); n == len(frames); r.maxFrames += n {
			n = runtime.Callers(r.maxFrames, frames[:])
		}
		r.maxFrames += limit.ShellMaxFrames
	case runtime.Callers(r.maxFrames, frames[:1]) > 0:
		return 0, errTooDeep
	}
	return r.Reader.Read(p)
}
