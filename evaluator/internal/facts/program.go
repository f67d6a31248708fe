package facts

import (
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/shell"
)

// temporary is what mktemp prints.
const temporary = "/tmp/tmp." + shell.Unknown

// Run is told of a program, and returns what it would print.
func (r *reader) Run(program string, args []string, input string) string {
	if f, ok := filterOf(program); ok {
		return r.filter(program, f, args, input)
	}
	switch program {
	case "which":
		return shell.OnPath + strings.Join(shell.Split(args, "").Operands, "\n"+shell.OnPath)
	case "ls":
		return r.ls(shell.Split(args, "-I -w --ignore"))
	case "mktemp":
		return temporary
	case "tree", "stat", "file", "test", "[", "du", "df", "realpath", "readlink", "basename", "dirname", "type", "true", "false", ":",
		"sleep", "exit", "return", "kill", "tr", "man", "alias", "virtualenv", "venv", "ssh-add", "fd", "lsof", "test-path", "get-childitem":
	case "rm", "unlink", "rmdir", "shred", "trash", "rimraf", "remove-item":
		a := shell.Split(args, "")
		r.raise(IsDestructive, program == "shred" || a.Has("-f --force"))
		recursive := a.Has("-r -R --recursive") || program == "rimraf" || program == "trash"
		each(a.Operands, func(name string) {
			r.remove(name, recursive || program != "rmdir" && strings.HasSuffix(name, allBelow))
		})
	case "cp", "mv", "ln", "install":
		r.copy(program, shell.Split(args, "-t -S -m -o -g --target-directory --suffix --mode --owner --group"))
	case "tee", "sponge", "touch", "truncate":
		r.raise(IsDestructive, program == "truncate")
		each(shell.Split(args, "-s -r -d -t --size --reference --date").Operands, r.write)
		return input
	case "chmod", "chown", "chgrp", "chattr", "chflags", "setfacl", "mkdir", "sqlite3", "sqlite":
		each(shell.Split(args, "").Operands, func(name string) {
			name, _, _ = strings.Cut(strings.TrimPrefix(name, "file:"), "?")
			r.alter(name)
		})
	case "dd":
		for _, arg := range args {
			if key, name, _ := strings.Cut(arg, "="); key == "if" || key == "of" {
				r.Open(name, key == "of")
			}
		}
	case "tar", "zip", "unzip":
		r.archive(program, args)
	case "find":
		return r.find(args)
	case "git":
		r.raise(ReadsSecret, printsSecret(program, args))
		r.sh.Subshell(func() { r.git(args) })
	case "writ":
		r.writ(args)
	case "apply_patch", "applypatch":
		r.Flags |= WritesFile
		r.patch(strings.Join(args, "\n")+"\n"+input, r.expand)
	case "ssh-keygen":
		a := shell.Split(args, "-f -t -b -C -N -P -F -R")
		if name, ok := a.Value("-f"); ok && !a.Has("-l -y -F -R -e") {
			r.write(name)
		}
	case "wipefs", "mkswap", "blkdiscard", "mke2fs":
		r.raise(IsDestructive, !asksForHelp(args))
	default:
		return r.other(program, args, input)
	}
	return shell.Blur(input)
}

func (r *reader) other(program string, args []string, input string) string {
	if asksForHelp(args) && (program != "ssh" || len(args) == 1) {
		return shell.Unknown
	}
	if printsSecret(program, args) { // from a source that is configured
		r.Flags |= ReadsSecret
		r.query(program, shell.Split(args, serviceValued))
		return shell.Unknown
	}
	if r.network(program, args, input) {
		return shell.Fetched
	}
	switch language := strings.TrimRight(program, "0123456789."); language {
	case "python", "pypy", "node", "nodejs", "ruby", "perl", "php", "lua":
		return r.interpreter(language, args, input)
	case "go":
		if a := shell.Leading(args[min(1, len(args)):], "-tags"); len(args) > 1 && args[0] == "run" && path.Base(a.Operand(0)) == "writ" {
			r.writ(a.From(1))
		}
	case "claude", "codex":
		r.raise(ChangesWrit, dropsHooks(args))
	default:
		if i := slices.Index(args, "-in"); i > 0 && program == "openssl" && args[0] == "x509" { // it takes only the certificate
			args = slices.Concat(args[:i], args[min(i+2, len(args)):])
		}
		r.raise(IsDestructive, strings.HasPrefix(program, "mkfs"))
		r.service(language, args)
		r.connect(program, args)
	}
	r.unknown(args)
	return shell.Blur(input)
}

func asksForHelp(args []string) bool {
	n := len(args)
	return n == 1 && words("--help --version -h -V version help").Has(args[0]) ||
		n > 1 && args[n-1] == "--help" && !strings.HasPrefix(args[n-2], "-")
}

// unknown takes a credential among a program's arguments for read, unless the option before it
// says that it is left out, written, or used only to sign in or as settings.
func (r *reader) unknown(args []string) {
	previous := ""
	for _, arg := range args {
		option, name := previous, arg
		if previous = arg; strings.Contains(arg, "=") {
			option, name, _ = strings.Cut(arg, "=")
			previous = ""
		}
		switch {
		case !strings.ContainsAny(name, "./_") || strings.Contains(name, "://") || strings.Contains(name, " ") && name[0] != '/':
		case words("-o --out --output -out -keyout").Has(option):
			r.change(name)
		case !hasPrefix(option, "--exclude --ignore --env-file --kubeconfig --cert --cacert --key --tls --ssl --identity --private-key --grep --title --message"):
			r.touch(strings.TrimPrefix(name, "@"))
		}
	}
}

// interpreter looks at where the code comes from, and not into it.
func (r *reader) interpreter(language string, args []string, input string) string {
	inline, valued := words("-e -E"), words("-I -M -r")
	switch language {
	case "python", "pypy":
		for i, arg := range args {
			if arg == "-m" {
				return r.sh.Exec(args[i+1:], input)
			} else if arg == "-c" || !strings.HasPrefix(arg, "-") {
				break
			}
		}
		inline, valued = "-c -m", "-W -X"
	case "node", "nodejs":
		inline, valued = "-e -p --eval --print", "-r --require --import --loader --input-type --env-file"
	case "php":
		inline, valued = "-r -R -f", "-d"
	}
	a := shell.Leading(args, inline+" "+valued)
	code, isInline := a.Value(inline)
	switch {
	case isInline:
	case len(a.Operands) == 0 || language == "php" && len(args) > 0 && args[0] == "--":
		code = input
	default:
		code = shell.Content(a.Operands[0], input)
	}
	r.raise(RunsDownload, strings.HasPrefix(strings.TrimSpace(strings.TrimLeft(code, shell.Unknown+shell.Unset)), shell.Fetched))
	if isInline && a.Has("-i") && (language == "perl" || language == "ruby") {
		each(a.Operands, r.write)
		return ""
	}
	r.unknown(a.Operands)
	return shell.Blur(input)
}

func each(names []string, effect func(string)) {
	for _, name := range names {
		effect(name)
	}
}
