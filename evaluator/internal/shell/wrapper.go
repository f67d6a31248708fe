package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A wrapper is a program that runs another.
type wrapper struct {
	valued Words // options that take a value, besides the next two
	chdir  Words // those whose value is the folder to run in
	script Words // those whose value is a script
	idle   Words // those with which nothing is run
	shell  Words // those with which, given no program, it runs its standard input
	skip   int   // operands before the program
	joins  bool  // its operands together are a script
	inline bool  // it runs builtins in this very shell
}

// wrapperOf also returns the arguments after a subcommand, as in `uv run`.
func wrapperOf(program string, args []string) (w wrapper, rest []string, ok bool) {
	const npx = "-p --package -w --workspace --registry --cache"
	const uv = "-p --python --with --from --project --package --extra --group --env-file --spec"
	switch program {
	case "sudo", "doas":
		w = wrapper{valued: "-u -g -h -p -C -R -T -U -r -t --user --group --host --prompt", chdir: "-D --chdir", idle: "-l -v -V", shell: "-s -i --shell --login"}
	case "su", "runuser":
		w = wrapper{valued: "-s -g -u --shell", script: "-c --command", skip: 1}
	case "env", "cross-env":
		w = wrapper{valued: "-u -P --unset", chdir: "-C --chdir", script: "-S --split-string"}
	case "command", "builtin", "noglob":
		w = wrapper{idle: "-v -V", inline: true}
	case "exec":
		w = wrapper{valued: "-a"}
	case "nohup", "setsid", "busybox", "unbuffer", "chronic", "torsocks":
	case "caffeinate", "proxychains", "xvfb-run":
		w = wrapper{valued: "-f -n -t -w"}
	case "time", "nice", "ionice", "stdbuf":
		w = wrapper{valued: "-f -o -n -c -i -e --format --output --adjustment"}
	case "strace", "ltrace":
		w = wrapper{valued: "-e -o -p -s -u"}
	case "timeout", "gtimeout", "taskset", "chroot":
		w = wrapper{valued: "-s -k --signal --kill-after", skip: 1}
	case "flock":
		w = wrapper{valued: "-w -E --timeout", script: "-c --command", skip: 1}
	case "sshpass":
		w = wrapper{valued: "-p -f -d -P"}
	case "watch":
		w = wrapper{valued: "-n --interval", joins: true}
	case "pwsh", "powershell":
		w = wrapper{valued: "-ExecutionPolicy -File", script: "-c -Command -command"}
	case "npx", "bunx", "pnpx":
		w = wrapper{valued: npx, script: "-c --call"}
	case "uvx":
		w = wrapper{valued: uv}
	case "npm", "pnpm", "yarn", "bun", "bundle":
		a := Leading(args, "-C -F --dir --filter --prefix --workspace --cwd")
		return wrapper{valued: npx, script: "-c --call"}, a.From(1), Words("exec dlx x").Has(a.Operand(0))
	case "uv", "poetry", "pipx", "pipenv", "pdm", "conda", "micromamba":
		a := Leading(args, "")
		return wrapper{valued: uv + " -n --name", chdir: "--directory"}, a.From(1), a.Operand(0) == "run"
	default:
		return w, nil, false
	}
	return w, args, true
}

func (s *Shell) unwrap(w wrapper, args []string, input string) (output string) {
	valued := w.valued + " " + w.chdir + " " + w.script
	a := Leading(args, valued)
	skip := func(operands int) {
		more := Leading(a.From(operands), valued)
		a = Args{append(a.Options, more.Options...), more.Operands}
	}
	if a.Operand(0) == "-" {
		skip(1)
	}
	if w.skip > 0 {
		skip(w.skip)
	}
	switch {
	case a.Has(w.idle) || a.Has("--help --version"):
		return OnPath + a.Operand(0) + "\n" // for $(command -v curl)
	case w.inline:
		return s.Exec(a.Operands, input)
	}
	s.Subshell(func() {
		if dir, ok := a.Value(w.chdir); ok {
			s.Chdir(dir)
		}
		argv := s.export(a.Operands)
		switch script, ok := a.Value(w.script); {
		case ok:
			output = s.Script(script+" "+Join(argv), input)
		case w.joins:
			output = s.Script(strings.Join(argv, " "), input)
		case len(argv) == 0 && a.Has(w.shell):
			output = s.source("-", input)
		default:
			output = s.Exec(argv, input)
		}
	})
	return output
}

// export sets the variables that stand before a program, and returns the rest.
func (s *Shell) export(argv []string) []string {
	for ; len(argv) > 0; argv = argv[1:] {
		name, text, ok := strings.Cut(argv[0], "=")
		if !ok || !syntax.ValidName(name) {
			break
		}
		s.set(name, text)
	}
	return argv
}

func (s *Shell) xargs(args []string, input string) string {
	a := Leading(args, "-a -d -E -I -J -L -n -P -s -j --arg-file --delimiter --max-args --max-procs")
	if name, ok := a.Value("-a --arg-file"); ok {
		s.observer.Open(name, false)
		input = Content(name, input)
	}
	hole, _ := a.Value("-I -J")
	switch {
	case len(a.Operands) == 0:
		return input
	case hole == "" && !a.Has("-i --replace") && !slices.Contains(a.Operands, "{}"):
		return s.Exec(slices.Concat(a.Operands, strings.Fields(input)), Unknown)
	case hole == "":
		hole = "{}"
	}
	s.Each(a.Operands, hole, strings.Fields(strings.ReplaceAll(input, Fetched, Unknown)))
	return Unknown
}

// Each walks a program once for each item, which takes the place of hole in its arguments.
func (s *Shell) Each(argv []string, hole string, items []string) {
	for _, item := range items {
		var filled []string
		for _, arg := range argv {
			if !s.Spend(1 + len(arg) + strings.Count(arg, hole)*len(item)) {
				return
			}
			filled = append(filled, strings.ReplaceAll(arg, hole, item))
		}
		s.Subshell(func() { s.Exec(filled, Unknown) })
	}
}

// Join writes arguments as one command.
func Join(argv []string) string {
	words := slices.Clone(argv)
	for i, word := range words {
		if word == "" || strings.ContainsAny(word, " \t\r\n\"'`\\$&|;<>(){}[]*?#~") {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
