package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Each walk takes what is on standard input and returns what is printed.

func (s *Shell) list(stmts []*syntax.Stmt, input string) string {
	if len(stmts) == 1 {
		return s.statement(stmts[0], input)
	}
	var output strings.Builder
	for _, stmt := range stmts {
		s.write(&output, s.statement(stmt, input))
	}
	return output.String()
}

func (s *Shell) write(to *strings.Builder, text string) {
	if s.Spend(len(text)) {
		to.WriteString(text)
	}
}

func (s *Shell) statement(stmt *syntax.Stmt, input string) (output string) {
	if stmt == nil || !s.enter() {
		return ""
	}
	defer s.leave()
	for _, r := range stmt.Redirs {
		input = s.redirect(r, input)
	}
	switch {
	case stmt.Cmd == nil:
		return input // $(<file)
	case stmt.Background:
		s.Subshell(func() { output = s.command(stmt.Cmd, input) })
		return output
	}
	return s.command(stmt.Cmd, input)
}

// redirect returns what is on standard input afterwards.
func (s *Shell) redirect(r *syntax.Redirect, input string) string {
	switch r.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		return s.document(r, input)
	case syntax.WordHdoc:
		return s.text(r.Word, input) + "\n"
	}
	for _, name := range s.fields(nil, r.Word, input) {
		switch {
		case (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && strings.Trim(name, "0123456789-"+Unknown+Unset) == "":
		case r.Op == syntax.RdrIn || r.Op == syntax.RdrInOut:
			s.observer.Open(name, false)
			if r.Op == syntax.RdrInOut {
				s.observer.Open(name, true)
			}
			if r.N == nil || r.N.Value == "0" {
				input = Content(name, input)
			}
		default:
			s.observer.Open(name, true)
		}
	}
	return input
}

// Content returns what a program would read from the named file.
func Content(name, input string) string {
	if content, ok := strings.CutPrefix(name, Piped); ok {
		return content
	}
	if name == "-" || name == "/dev/stdin" || name == "/dev/fd/0" {
		return input
	}
	return Unknown
}

func (s *Shell) command(cmd syntax.Command, input string) (output string) {
	var all strings.Builder
	switch c := cmd.(type) {
	case *syntax.CallExpr:
		return s.call(c, input)
	case *syntax.BinaryCmd:
		return s.chain(c, input)
	case *syntax.Block:
		return s.list(c.Stmts, input)
	case *syntax.Subshell:
		s.Subshell(func() { output = s.list(c.Stmts, input) })
		return output
	case *syntax.IfClause:
		for ; c != nil; c = c.Else {
			s.list(c.Cond, input)
			s.write(&all, s.list(c.Then, input))
		}
	case *syntax.WhileClause:
		s.list(c.Cond, input)
		return s.list(c.Do, input)
	case *syntax.ForClause:
		return s.loop(c, input)
	case *syntax.FuncDecl:
		s.declare(c)
	case *syntax.TimeClause:
		return s.statement(c.Stmt, input)
	case *syntax.DeclClause:
		for _, a := range c.Args {
			s.assign(a, input)
		}
	default:
		return s.search(cmd, input)
	}
	return all.String()
}

// chain walks a pipeline, or a list joined by && and ||. Its tree is as deep as it is long.
func (s *Shell) chain(c *syntax.BinaryCmd, input string) string {
	isPipe := func(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }
	stmts := []*syntax.Stmt{c.Y}
	for {
		left, ok := c.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != isPipe(c) || len(c.X.Redirs) > 0 {
			break
		}
		c, stmts = left, append(stmts, left.Y)
	}
	stmts = append(stmts, c.X)
	slices.Reverse(stmts)
	if !isPipe(c) {
		return s.list(stmts, input)
	}
	for _, stmt := range stmts {
		s.Subshell(func() { input = s.statement(stmt, input) })
	}
	return input
}

func (s *Shell) loop(c *syntax.ForClause, input string) string {
	each, ok := c.Loop.(*syntax.WordIter)
	if !ok {
		s.search(c.Loop, input)
		return s.list(c.Do, input)
	}
	var items []string
	for _, word := range each.Items {
		items = s.fields(items, word, input)
	}
	if len(items) == 0 {
		items = strings.Split(s.lookup("@"), gap)
	}
	var output strings.Builder
	for _, item := range items {
		if s.Spend(nodeSteps) {
			s.set(each.Name.Value, item)
			s.write(&output, s.list(c.Do, input))
		}
	}
	return output.String()
}

// search walks the statements and substitutions inside a node that has no other effect.
func (s *Shell) search(root syntax.Node, input string) string {
	var output strings.Builder
	syntax.Walk(root, func(node syntax.Node) bool {
		switch n := node.(type) {
		case nil:
			s.leave()
		case *syntax.Stmt:
			s.write(&output, s.statement(n, input))
		case *syntax.Word:
			s.text(n, input)
		default:
			return s.enter()
		}
		return false
	})
	return output.String()
}
