package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// tilde expands a leading ~ or ~user.
func (s *Shell) tilde(text string) string {
	if !strings.HasPrefix(text, "~") {
		return text
	}
	switch user, _, _ := strings.Cut(text[1:], "/"); {
	case user == "":
		return s.lookup("HOME") + text[1:]
	case user == "root":
		return "/" + text[1:]
	case syntax.ValidName(user):
		return "/home/" + text[1:]
	}
	return text
}

const alwaysSet Words = "USER LOGNAME UID RANDOM PPID BASHPID HOSTNAME"

// noUnset is among the variables after `set -u`.
const noUnset = "-u"

// lookup returns the text of a variable, with gaps between the items of a list.
func (s *Shell) lookup(name string) string {
	if text, ok := s.variables[name]; ok {
		return text
	}
	switch {
	case name == "HOME":
		return s.home
	case name == "PWD":
		return s.place.dir
	case syntax.ValidName(name):
		if _, strict := s.variables[noUnset]; !strict && !alwaysSet.Has(name) {
			return Unset
		}
	case s.params == nil || name == "":
	case name == "@" || name == "*":
		if text := strings.Join(s.params[1:], gap); s.Spend(len(text)) {
			return text
		}
	case '0' <= name[0] && name[0] <= '9':
		if n, err := strconv.Atoi(name); err == nil && n < len(s.params) {
			return s.params[n]
		}
		return ""
	}
	return Unknown
}

func (s *Shell) parameter(p *syntax.ParamExp, input string) string {
	index, _ := p.Index.(*syntax.Word)
	whole := p.Index == nil || index != nil && (index.Lit() == "@" || index.Lit() == "*")
	if p.Param == nil || !whole || p.Excl || p.Length || p.Slice != nil || p.Repl != nil || len(p.Modifiers) > 0 {
		s.search(p, input)
		return Unknown
	}
	text := s.lookup(p.Param.Value)
	if p.Exp == nil {
		return text
	}
	operand := s.text(p.Exp.Word, input)
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if operand != "" && (text == "" || IsUnknown(text)) {
			return operand
		}
		return text
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if text == Unset {
			text = Unknown
			s.set(p.Param.Value, text)
		}
		return text
	case syntax.RemSmallSuffix:
		if !strings.ContainsAny(operand, "*?["+Unknown+Unset) {
			return strings.TrimSuffix(text, operand)
		}
	}
	return Unknown
}

func (s *Shell) assign(a *syntax.Assign, input string) {
	text := s.text(a.Value, input)
	if a.Array != nil {
		var items []string
		for _, item := range a.Array.Elems {
			if item.Value != nil {
				items = s.fields(items, item.Value, input)
			}
		}
		text = strings.Join(items, gap)
	}
	switch {
	case !s.Spend(nodeSteps) || a.Name == nil || a.Naked:
	case a.Index != nil:
		s.search(a.Index, input)
		s.set(a.Name.Value, Unknown)
	case a.Append:
		if a.Array != nil {
			text = gap + text
		}
		if old := s.lookup(a.Name.Value); s.Spend(len(old)) {
			s.set(a.Name.Value, old+text)
		}
	default:
		s.set(a.Name.Value, text)
	}
}

type function struct {
	body            *syntax.Stmt
	called, running bool
}

func (s *Shell) declare(d *syntax.FuncDecl) {
	f := &function{body: d.Body}
	s.declared = append(s.declared, f)
	if d.Name != nil {
		if s.functions == nil {
			s.functions = map[string]*function{}
		}
		s.functions[d.Name.Value] = f
	}
}

func (s *Shell) invoke(f *function, params []string, input string) string {
	outer := s.params
	s.params, f.called, f.running = params, true, true
	output := s.statement(f.body, input)
	s.params, f.running = outer, false
	return output
}

// callUnused walks the functions after the first n that nothing has called, since a later command may.
func (s *Shell) callUnused(n int) {
	for i := n; i < len(s.declared); i++ {
		if f := s.declared[i]; !f.called {
			s.Subshell(func() { s.invoke(f, nil, Unknown) })
		}
	}
	s.declared = s.declared[:n]
}
