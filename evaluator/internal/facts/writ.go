package facts

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/shell"
)

const (
	hookSettings  words = ".claude/settings.json .claude/settings.local.json .codex/hooks.json .codex/config.toml"
	clientFolders words = ".claude .codex"
	dataFiles     words = "ledger.db signing.key installed.json"
)

// isWrit reports whether p is at or under one of Writ's own paths or, with parents, above one.
func (r *reader) isWrit(p string, parents bool) bool {
	lower := strings.ToLower(p)
	if endsIn(lower, hookSettings) || parents && endsIn(lower, clientFolders) || p == shell.OnPath+"writ" {
		return true
	}
	if root, name, ok := strings.Cut(lower, anyDepth); ok && r.findsWrit(root, name) {
		return true
	}
	if i := strings.Index(p, "/.writ"); i > 0 && within(p[i:], "/.writ") && r.isHome(p[:i]) {
		return true
	}
	for _, own := range r.guarded {
		if !r.sh.Spend(1 + (len(own)+len(p))/16) {
			break
		}
		if reaches(lower, own, parents) {
			return true
		}
	}
	return false
}

// findsWrit reports whether a search beneath root for this name would come upon a file of Writ's.
func (r *reader) findsWrit(root, name string) bool {
	if endsIn(root+"/"+name, hookSettings) {
		return true
	}
	finds := func(dir string, files words) bool {
		return r.sh.Spend(1+(len(dir)+len(root))/16) && slices.ContainsFunc(strings.Fields(string(files)), func(file string) bool {
			return matches(name, path.Base(file)) && reaches(root, path.Join(dir, file), true)
		})
	}
	for i, own := range r.guarded {
		if !r.sh.Spend(1 + (len(own)+len(root))/16) {
			break
		}
		if matches(name, path.Base(own)) && reaches(root, own, true) || (i == 0 || i == len(r.guarded)-1) && finds(own, dataFiles) {
			return true
		}
	}
	return finds(strings.ToLower(r.sh.Home()), hookSettings)
}

// dropsHooks reports whether Claude Code or Codex is told to go without hooks.
func dropsHooks(args []string) bool {
	a := shell.Split(args, "--settings --disable -c --config")
	if words("config features").Has(a.Operand(0)) && words("set add remove rm disable").Has(a.Operand(1)) {
		return strings.Contains(strings.ToLower(a.Operand(2)), "hooks")
	}
	return slices.ContainsFunc(a.Options, func(o shell.Option) bool {
		text := strings.Join(strings.Fields(o.Value), "")
		return o.Name == "--settings" && strings.Contains(text, `"disableAllHooks":true`) || o.Name == "--disable" && strings.HasSuffix(text, "hooks") ||
			words("-c --config").Has(o.Name) && strings.HasSuffix(text, "hooks=false")
	})
}

// reaches reports whether p, which may have wildcards, is at or under own or, with parents, above it.
func reaches(p, own string, parents bool) bool {
	for p = strings.TrimSuffix(p, "/"); ; {
		part, rest, more := strings.Cut(p, "/")
		ownPart, ownRest, ownMore := strings.Cut(own, "/")
		switch {
		case !matches(part, ownPart):
			return false
		case !ownMore:
			return true
		case !more:
			return parents
		}
		p, own = rest, ownRest
	}
}

// writ takes every command for a change but those that are known to read.
func (r *reader) writ(args []string) {
	a := splitWrit(args)
	if out, ok := a.Value("--out"); ok {
		r.alter(out)
	}
	command, sub := a.Operand(0), a.Operand(1)
	switch {
	case command == "" || isOn(a, "--help -h") || isOn(a, "--dry-run"):
		return
	case words("help version completion demo validate compile test backtest shadow schema preflight decisions receipt query export verify" +
		" diff probe suggest budgets audit ask").Has(command):
		return
	case command == "break-glass" && sub == "request": // which grants nothing
		return
	case words("policies tools agents keys escalations vault hook case proposals break-glass certificates").Has(command) &&
		(sub == "" || words("list show get status session wait key checkpoint receipt").Has(sub)):
		return
	}
	_, served := r.setting(a, "--server", "WRIT_SERVER")
	data, _ := r.setting(a, "--data", "WRIT_DATA")
	file, _ := a.Value("--settings")
	installs := command == "hook" && sub != "run" // the client's settings change, whatever the data folder
	r.raise(ChangesWrit, served || a.Has("--kafka") || !r.isElsewhere(data) || installs && !r.isElsewhere(file))
}

// writSwitches are the flags that take no value.
const writSwitches words = "--all --alone --contract --csv --dry-run --first --follow --force --generate --help --json --kafka-tls --keep --keep-outliers --markdown" +
	" --no-payloads --no-projector --ocsf --once --prepare --projection --propose --prune --rebuild --replace --replay --serve --shadow --with-key --without-key --yes"

// splitWrit gives every other flag a value, so that none can pass its value off as a command that only reads.
func splitWrit(args []string) shell.Args {
	var valued []string
	for _, arg := range args {
		if name, _, _ := strings.Cut(arg, "="); strings.HasPrefix(name, "--") && !writSwitches.Has(name) && !slices.Contains(valued, name) && len(valued) < writMaxFlags {
			valued = append(valued, name)
		}
	}
	return shell.Split(args, words(strings.Join(valued, " ")))
}

// writMaxFlags is more than any of Writ's commands has.
const writMaxFlags = 64

func isOn(a shell.Args, flag words) bool {
	text, given := a.Value(flag)
	on, _ := strconv.ParseBool(text)
	return given && (on || text == "")
}

// setting returns the value of a flag, or else of a variable that the command sets.
func (r *reader) setting(a shell.Args, flag words, variable string) (string, bool) {
	if text, ok := a.Value(flag); ok {
		return text, true
	}
	return r.sh.Variable(variable)
}

// isElsewhere reports whether a name is evidently none of Writ's own paths.
func (r *reader) isElsewhere(name string) bool {
	p := r.sh.Resolve(r.expand(name))
	return name != "" && shell.Spelt(strings.TrimPrefix(p, temporary)) && !r.isWrit(p, false)
}
