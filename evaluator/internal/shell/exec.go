package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (s *Shell) call(c *syntax.CallExpr, input string) string {
	args := make([]string, 0, len(c.Args))
	for _, word := range c.Args {
		args = s.fields(args, word, input)
	}
	assigned := len(s.shadowed)
	for _, a := range c.Assigns {
		s.assign(a, input)
	}
	if len(args) == 0 {
		return ""
	}
	if len(c.Assigns) > 0 && args[0] != "read" {
		defer s.unwind(assigned)
	}
	if f := s.functions[args[0]]; f != nil && !f.running {
		return s.invoke(f, args, input)
	}
	return s.Exec(args, input)
}

// Exec walks one program with its arguments, and returns what it would print.
func (s *Shell) Exec(argv []string, input string) string {
	size := len(input)
	for _, arg := range argv {
		size += 1 + len(arg)
	}
	if len(argv) == 0 || !s.Spend(size) || !s.enter() {
		return ""
	}
	defer s.leave()
	if strings.HasPrefix(argv[0], Fetched) && !strings.Contains(argv[0], "/") { // not $(npm bin)/tool, late in a pipe
		s.RanDownload = true
	}
	program, args := programName(argv[0]), argv[1:]
	if output, ok := s.builtin(program, args, input); ok {
		return output
	}
	if w, rest, ok := wrapperOf(program, args); ok {
		return s.unwrap(w, rest, input)
	}
	switch program {
	case "sh", "bash", "zsh", "dash", "ksh", "mksh", "ash", "fish", "csh", "tcsh":
		return s.inner(args, input)
	case "xargs", "parallel":
		return s.xargs(args, input)
	}
	return s.observer.Run(program, args, input)
}

// programName drops the folder, the letter case (which macOS ignores) and the version of npx's name@1.
func programName(word string) string {
	name := strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:])
	name, _, _ = strings.Cut(name, "@")
	return strings.TrimSuffix(name, ".exe")
}

func (s *Shell) builtin(program string, args []string, input string) (output string, ok bool) {
	switch program {
	case "cd", "pushd", "popd":
		switch a := Leading(args, ""); {
		case program != "popd" && len(a.Operands) == 0:
			s.Chdir(s.lookup("HOME"))
		case program != "popd" && a.Operands[0] != "-":
			s.Chdir(a.Operands[0])
		case s.place.from == nil:
			s.Chdir(Unknown)
		default:
			s.place = *s.place.from
		}
	case "pwd":
		return s.place.dir + "\n", true
	case "echo":
		for len(args) > 0 && Words("-n -e -E -ne -en").Has(args[0]) {
			args = args[1:]
		}
		return strings.ReplaceAll(strings.Join(args, " "), `\n`, "\n") + "\n", true
	case "printf":
		return s.printf(Leading(args, "-v")), true
	case "eval", "iex", "invoke-expression":
		if len(args) == 0 && program != "eval" {
			return s.Script(input, Unknown), true
		}
		return s.Script(strings.Join(args, " "), input), true
	case "trap":
		s.Subshell(func() { s.Script(Leading(args, "").Operand(0), Unknown) })
	case "source", ".":
		if len(args) > 0 {
			return s.source(args[0], input), true
		}
	case "unset":
		if a := Leading(args, ""); !a.Has("-f") {
			for _, name := range a.Operands {
				s.unset(name)
			}
		}
	case "read", "mapfile", "readarray":
		text := Blur(input)
		for _, name := range Leading(args, "-d -n -p -t -u").Operands {
			s.set(name, text)
		}
	case "shift", "set":
		a := Leading(args, "-o")
		if a.Has("-u") || slices.Contains(args, "nounset") && a.Has("-o") {
			s.set(noUnset, "")
		}
		if slices.ContainsFunc(a.Operands, allowsUnset) {
			s.unset(noUnset)
		}
		if program == "shift" && len(args) == 0 && len(s.params) > 1 {
			s.params = s.params[1:]
		} else if program == "shift" || len(a.Operands) > 0 {
			s.params = nil
		}
	default:
		return "", false
	}
	return "", true
}

// allowsUnset knows the words of `set +u` and `set +o nounset`.
func allowsUnset(word string) bool {
	return word == "nounset" || strings.HasPrefix(word, "+") && strings.Contains(word, "u")
}

// printf is exact for a format alone, and for one that prints each argument.
func (s *Shell) printf(a Args) string {
	output := unescapeC(a.Operand(0))
	if between, ok := strings.CutPrefix(output, "%s"); ok && len(between) <= 1 {
		output = strings.Join(a.From(1), between) + between
	} else if strings.Contains(output, "%") {
		output = Blur(strings.Join(a.Operands, ""))
	}
	if name, ok := a.Value("-v"); ok {
		s.set(name, output)
		return ""
	}
	return output
}

func (s *Shell) source(name, input string) string {
	s.observer.Open(name, false)
	if content := Content(name, input); !IsUnknown(content) {
		return s.Script(content, Unknown)
	}
	return Unknown
}

// inner walks another shell, whose script is an argument, a file or its standard input.
func (s *Shell) inner(args []string, input string) (output string) {
	a := Leading(args, "-o -O --rcfile --init-file")
	s.Subshell(func() {
		s.params = nil
		if !a.Has("-u") {
			s.unset(noUnset)
		}
		switch {
		case a.Has("-n --version --help"):
			output = Unknown
		case a.Has("-c"):
			if len(a.Operands) > 1 {
				s.params = a.From(1)
			}
			output = s.Script(a.Operand(0), input)
		case a.Has("-s") || len(a.Operands) == 0:
			output = s.source("-", input)
		default:
			if output = s.source(a.Operands[0], input); len(a.Operands) > 1 {
				s.observer.Run(Unknown, a.From(1), input)
			}
		}
	})
	return output
}
