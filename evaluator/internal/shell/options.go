package shell

import "strings"

// Words is a set, written with spaces between its members. Unlike a map, it costs nothing at start.
type Words string

// Has reports whether word is a member.
func (w Words) Has(word string) bool {
	if word == "" || len(word) > len(w) || strings.Contains(word, " ") {
		return false
	}
	for at := 0; ; at++ {
		i := strings.Index(string(w[at:]), word)
		if i < 0 {
			return false
		}
		at += i
		if end := at + len(word); (at == 0 || w[at-1] == ' ') && (end == len(w) || w[end] == ' ') {
			return true
		}
	}
}

// An Option has its dashes in its name.
type Option struct{ Name, Value string }

// Args are a program's arguments, with clusters such as -rf taken apart.
type Args struct {
	Options  []Option
	Operands []string
}

// Split reads arguments among which options may stand anywhere. Those in valued take a value.
func Split(args []string, valued Words) Args { return split(args, valued, false) }

// Leading is like Split, but the first operand ends the options.
func Leading(args []string, valued Words) Args { return split(args, valued, true) }

func split(args []string, valued Words, leading bool) (a Args) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		add := func(name, value string, attached bool) {
			if !attached && valued.Has(name) && i+1 < len(args) {
				i++
				value = args[i]
			}
			a.Options = append(a.Options, Option{name, value})
		}
		switch {
		case arg == "--":
			a.Operands = append(a.Operands, args[i+1:]...)
			return a
		case len(arg) < 2 || arg[0] != '-':
			if leading {
				a.Operands = args[i:]
				return a
			}
			a.Operands = append(a.Operands, arg)
		case arg[1] == '-' || len(arg) == 2 || valued.Has(arg):
			add(strings.Cut(arg, "="))
		default:
			var seen [256]bool
			for j := 1; j < len(arg); j++ {
				if name := "-" + arg[j:j+1]; valued.Has(name) {
					add(name, arg[j+1:], j+1 < len(arg))
					break
				} else if !seen[arg[j]] {
					seen[arg[j]] = true
					add(name, "", true)
				}
			}
		}
	}
	return a
}

// Value returns the value of the last option that has one of these names.
func (a Args) Value(names Words) (string, bool) {
	for i := len(a.Options) - 1; i >= 0; i-- {
		if names.Has(a.Options[i].Name) {
			return a.Options[i].Value, true
		}
	}
	return "", false
}

// Has reports whether one of these options is given, and not as --name=false.
func (a Args) Has(names Words) bool {
	value, ok := a.Value(names)
	return ok && !Words("false False FALSE 0 none").Has(value)
}

// Operand returns one of the operands, or "".
func (a Args) Operand(i int) string {
	if i < len(a.Operands) {
		return a.Operands[i]
	}
	return ""
}

// From returns the operands after the first n.
func (a Args) From(n int) []string { return a.Operands[min(n, len(a.Operands)):] }
