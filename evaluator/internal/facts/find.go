package facts

import (
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/shell"
)

// In what find prints, these stand for any folders between two parts, and for all files at any depth.
const (
	anyDepth = "/" + shell.Unknown + "**/"
	allBelow = "/**"
)

// find returns the paths that it would print, as far as its tests tell.
func (r *reader) find(args []string) string {
	for len(args) > 0 && words("-H -L -P -E").Has(args[0]) {
		args = args[1:]
	}
	n := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "(" || arg == "!" })
	if n < 0 {
		n = len(args)
	}
	roots, tests := args[:n], args[n:]
	if n == 0 {
		roots = []string{"."}
	}
	var names []string
	var programs [][]string
	narrowed, deletes := false, false
	for i := 0; i < len(tests); i++ {
		switch test := tests[i]; {
		case words("-exec -execdir -ok -okdir").Has(test):
			start := i + 1
			for i < len(tests) && tests[i] != ";" && tests[i] != "+" {
				i++
			}
			programs = append(programs, tests[start:i])
		case words("-name -iname -path -ipath").Has(test) && i+1 < len(tests):
			negated := i > 0 && words("! -not").Has(tests[i-1]) || i+2 < len(tests) && tests[i+2] == "-prune"
			if i++; !negated && tests[i] != "*" {
				names = append(names, anyDepth+path.Base(tests[i]))
			}
		case test == "-delete":
			deletes = true
		case hasPrefix(test, "-regex -iregex -empty -mtime -mmin -atime -ctime -newer -size -user -perm -xtype -lname"):
			narrowed = true
		}
	}
	switch {
	case len(names) > 0:
	case narrowed:
		names = []string{"/" + shell.Unknown}
	case slices.Contains(tests, "-maxdepth"):
		names = []string{"/*"}
	default:
		names = []string{allBelow}
	}
	var found []string
	for _, root := range roots {
		for i := 0; i < len(names) && r.sh.Spend(len(root)+len(names[i])); i++ {
			found = append(found, root+names[i])
		}
	}
	for i := 0; deletes && i < len(found); i++ {
		r.remove(found[i], true)
	}
	for i := 0; i < len(programs) && r.sh.Spend(len(found)); i++ {
		r.sh.Each(programs[i], "{}", found)
	}
	return strings.Join(found, "\n")
}

// ls returns the names that it would print. An operand may be a folder, unless it is a pattern or a credential.
func (r *reader) ls(a shell.Args) string {
	if a.Has("-l") {
		return shell.Unknown
	} else if len(a.Operands) == 0 {
		return "*"
	}
	names := slices.Clone(a.Operands)
	for i, name := range names {
		switch {
		case a.Has("-d") || strings.Contains(name, "*") || isSecret(name):
		case path.Clean(name) == "." || path.Clean(name) == r.sh.Home():
			names[i] = "*"
		default:
			names[i] = shell.Unknown
		}
	}
	return strings.Join(names, "\n")
}
