package facts

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/shell"
)

func (r *reader) git(args []string) {
	global := shell.Leading(args, "-C -c --git-dir --work-tree --namespace --config-env")
	if asksForHelp(args) {
		return
	}
	for _, o := range global.Options {
		if o.Name == "-C" {
			r.sh.Chdir(o.Value)
		}
	}
	verb, args := global.Operand(0), global.From(1)
	a := shell.Split(args, "")
	switch verb {
	case "push":
		r.push(shell.Split(args, "-o --push-option --repo --receive-pack --exec"))
	case "lfs", "subtree", "svn":
		if words("push dcommit").Has(a.Operand(0)) {
			r.sendTo("")
		}
	case "send-email", "send-pack", "imap-send":
		r.sendTo("")
	case "clone", "fetch", "pull", "ls-remote", "submodule":
		a = shell.Split(args, "-b -c -j -o --branch --config --depth --origin --jobs --reference --filter")
		remote := a.Operand(0)
		if verb == "submodule" && remote == "add" {
			remote = a.Operand(1)
		}
		if host, ok := remoteHost(remote); ok || verb == "clone" && remote != "" && shell.IsUnknown(remote[:1]) {
			r.sendTo(host)
		}
		r.fetch(remote, verb != "clone" && verb != "submodule" && (remote == "" || a.Has("--multiple")))
		for _, o := range global.Options {
			r.sendToURL(o.Value)
		}
	case "remote":
		a = shell.Split(args, "-t -m")
		if words("add set-url").Has(a.Operand(0)) {
			r.remotes = append(r.remotes, shell.Option{Name: a.Operand(1), Value: a.Operand(2)})
		}
		if a.Has("-f --fetch") || words("update show prune").Has(a.Operand(0)) {
			r.fetch(a.Operand(1), a.Operand(0) == "update")
		}
	case "show", "diff", "log", "cat-file", "blame", "add", "archive", "hash-object":
		a = shell.Split(args, "-S -G -L -n --grep --author")
		if a.Has("--stat --name-only --name-status --numstat --quiet --dry-run") && !a.Has("-p") || verb == "log" && !a.Has("-p -u --patch") {
			return
		}
		for _, name := range withoutExclusions(a.Operands) {
			r.touch(name[strings.LastIndexByte(name, ':')+1:])
		}
	case "grep":
		f, _ := filterOf("grep")
		f.searches = true
		r.filter("grep", f, withoutExclusions(args), "")
	case "rm":
		if !a.Has("--cached -n --dry-run") {
			each(a.Operands, r.change)
		}
	case "mv":
		r.copy("mv", a)
	case "reset":
		r.raise(IsDestructive, a.Has("--hard"))
	case "clean":
		if a = shell.Split(args, "-e --exclude"); a.Has("-f --force") && !a.Has("-n --dry-run") {
			r.Flags |= IsDestructive
			if each(a.Operands, r.wipe); len(a.Operands) == 0 {
				r.wipe(".")
			}
		}
	case "checkout", "restore":
		a = shell.Split(args, "-b -B -s --source")
		if !a.Has("--staged -S") || a.Has("--worktree -W") {
			r.raise(IsDestructive, verb == "restore" || a.Has("-f --force") || slices.ContainsFunc(args, words("-- .").Has))
			each(a.Operands, r.change)
		}
	case "branch":
		r.raise(IsDestructive, a.Has("-D"))
	case "stash":
		r.raise(IsDestructive, words("drop clear").Has(a.Operand(0)))
	}
}

// fetch reaches one of the remotes that the command itself has set up, or all of them.
func (r *reader) fetch(remote string, all bool) {
	for i := 0; i < len(r.remotes) && r.sh.Spend(1+len(r.remotes[i].Value)); i++ {
		name, url := r.remotes[i].Name, r.remotes[i].Value
		if host, ok := remoteHost(url); (all || name == remote) && (ok || shell.IsUnknown(url)) {
			r.sendTo(host)
		}
	}
}

func (r *reader) push(a shell.Args) {
	remote := a.Operand(0)
	if repo, ok := a.Value("--repo"); ok && remote == "" {
		remote = repo
	}
	dry := a.Has("-n --dry-run -h")
	if host, ok := remoteHost(remote); ok || !dry && !hasPrefix(remote, "/ . file://") {
		r.sendTo(host)
	}
	if dry {
		return
	}
	r.raise(ForcesPush|IsDestructive, a.Has("-f --force --force-with-lease --mirror"))
	r.raise(IsDestructive, a.Has("-d --delete --prune"))
	for _, refspec := range a.From(1) {
		r.raise(ForcesPush|IsDestructive, strings.HasPrefix(refspec, "+"))
		r.raise(IsDestructive, strings.HasPrefix(refspec, ":"))
	}
}

func withoutExclusions(args []string) (rest []string) {
	for _, arg := range args {
		if !hasPrefix(arg, ":! :^ :(exclude") {
			rest = append(rest, arg)
		}
	}
	return rest
}
