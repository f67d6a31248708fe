package facts

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/shell"
)

// copy reads cp, mv and their like.
func (r *reader) copy(program string, a shell.Args) {
	sources := a.Operands
	target, isFolder := a.Value("--target-directory -t")
	switch last := len(sources) - 1; {
	case program == "install" && a.Has("-d"):
		each(sources, r.alter)
		return
	case isFolder && target != "":
	case last < 1:
		return
	default:
		sources, target = sources[:last], sources[last]
		isFolder = last > 1 || strings.HasSuffix(target, "/") || words(". ..").Has(path.Base(target)) || target == r.sh.Home()
	}
	recursive := program == "ln" || a.Has("-r -R -a --recursive --archive")
	for _, source := range sources {
		switch {
		case program == "mv":
			r.move(source)
		case recursive:
			r.readTree(source)
		default:
			r.read(source)
		}
		r.land(source, target, isFolder)
	}
}

// land writes the copy of source. A target that is not evidently a folder may still be one.
func (r *reader) land(source, target string, isFolder bool) {
	if !r.sh.Spend(len(target)) {
		return
	}
	name := path.Base(source)
	if name == "." || name == ".." {
		name = shell.Unknown
		r.fill(target)
	} else {
		r.fill(target + "/" + name)
	}
	if inside := target + "/" + name; isFolder {
		r.write(inside)
	} else {
		r.write(target)
		r.alter(inside)
		r.raise(WritesSecret, r.holdsSecrets(r.sh.Resolve(target)) && isSecret(inside))
	}
}

func (r *reader) archive(program string, args []string) {
	switch program {
	case "zip":
		if i := slices.Index(args, "-x"); i >= 0 {
			args = args[:i]
		}
		a := shell.Split(args, "-P")
		r.write(a.Operand(0))
		each(a.From(1), r.readTree)
	case "unzip":
		if a := shell.Split(args, "-d -P"); !a.Has("-l -t -p -v") {
			dir, _ := a.Value("-d")
			r.Flags |= WritesFile
			r.fill(cmp.Or(dir, "."))
		}
	default:
		if len(args) > 0 && !strings.HasPrefix(args[0], "-") {
			letters := "-" + args[0]
			if before, after, ok := strings.Cut(letters, "f"); ok {
				letters = before + after + "f" // without a dash, f takes the next word wherever it stands
			}
			args = append([]string{letters}, args[1:]...)
		}
		a := shell.Split(args, "-f -C -T -X --file --directory --exclude --exclude-from --files-from")
		creates := a.Has("-c -r -u --create --append")
		if file, ok := a.Value("-f --file"); ok {
			r.Open(file, creates)
		}
		r.sh.Subshell(func() {
			if dir, ok := a.Value("-C --directory"); ok {
				r.sh.Chdir(dir)
			}
			if creates {
				each(a.Operands, r.readTree)
			} else if a.Has("-x --extract") && !a.Has("-O") {
				r.Flags |= WritesFile
				r.fill(".")
			}
		})
	}
}
