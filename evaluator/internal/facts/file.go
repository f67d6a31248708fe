package facts

import (
	"path"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/shell"
)

// Each effect takes a name as the call gives it, which may hold wildcards and marks.

// Open is told of a redirection.
func (r *reader) Open(name string, write bool) {
	for _, device := range [...]string{"/dev/tcp/", "/dev/udp/"} {
		if address, ok := strings.CutPrefix(name, device); ok {
			r.sendTo(hostOf(address))
			return
		}
	}
	if write {
		r.write(name)
	} else {
		r.read(name)
	}
}

// file resolves a name, unless it stands for a stream.
func (r *reader) file(name string) (string, bool) {
	if name == "" || name == "-" || strings.HasPrefix(name, shell.Piped) {
		return "", false
	}
	p := r.sh.Resolve(name)
	device, ok := strings.CutPrefix(p, "/dev/")
	return p, !ok || !strings.HasPrefix(device, "fd/") && !words("null zero random urandom stdin stdout stderr tty").Has(device)
}

// list adds p if it is the path of one evident file.
func (r *reader) list(paths []string, p string) []string {
	if !shell.Spelt(p) || strings.ContainsAny(p, "*?") {
		return paths
	}
	if within(p, shell.SomeHome) {
		p = p[1:]
	}
	return append(paths, p)
}

func (r *reader) read(name string) {
	if p, ok := r.file(name); ok {
		r.Read = r.list(r.Read, p)
		r.raise(ReadsSecret, isSecret(p))
	}
}

// touch is for a name that may be a file or a folder that is read, or no path at all.
func (r *reader) touch(name string) {
	if p, ok := r.file(name); ok {
		r.raise(ReadsSecret, isSecret(p) || r.holdsSecrets(p))
	}
}

// readTree reads a file, or all that is in a folder.
func (r *reader) readTree(name string) {
	if p, ok := r.file(name); ok {
		r.raise(ReadsSecret, isSecret(p) || r.holdsSecrets(p) || p == r.sh.Home())
	}
}

// include is for a pattern that chooses the files of a search.
func (r *reader) include(glob string) {
	r.raise(ReadsSecret, !strings.HasPrefix(glob, "!") && isSecret(glob))
}

func (r *reader) write(name string) {
	p, ok := r.file(name)
	if !ok {
		return
	}
	if device, ok := strings.CutPrefix(p, "/dev/"); ok && !strings.HasPrefix(device, "shm/") {
		r.raise(IsDestructive, hasPrefix(device, "sd hd vd xvd nvme mmcblk disk rdisk mapper/ md loop"))
		return
	}
	r.Flags |= WritesFile
	r.Written = r.list(r.Written, p)
	r.change(name)
}

// change is for a file that may be overwritten or removed.
func (r *reader) change(name string) {
	if p, ok := r.file(name); ok {
		r.raise(WritesSecret, isSecret(p) || strings.HasPrefix(path.Base(p), "authorized_keys"))
		r.raise(ChangesWrit, r.isWrit(p, false))
	}
}

// alter is for a change that leaves a credential as it was, such as one of mode.
func (r *reader) alter(name string) {
	if p, ok := r.file(name); ok {
		r.raise(ChangesWrit, r.isWrit(p, false))
	}
}

// fill is for a folder that is given files whose names the call does not tell.
func (r *reader) fill(name string) {
	if p, ok := r.file(name); ok {
		dir := path.Dir(p)
		r.raise(ChangesWrit, r.isWrit(p, false) || endsIn(strings.ToLower(p), clientFolders) && (dir == r.project || r.isHome(dir)))
	}
}

// vacate is for a file or a folder that is taken from its place, with all that is in it.
func (r *reader) vacate(name string) {
	if p, ok := r.file(name); ok {
		r.change(name)
		r.raise(WritesSecret, r.holdsSecrets(p))
		r.raise(ChangesWrit, r.isWrit(p, true))
	}
}

// move counts as a read too, since a credential under a new name is no longer seen.
func (r *reader) move(name string) {
	r.vacate(name)
	r.touch(name)
}

func (r *reader) remove(name string, recursive bool) {
	if _, ok := r.file(name); ok && recursive {
		r.Flags |= IsDestructive
		r.wipe(name)
		r.vacate(name)
	} else {
		r.change(name)
	}
}

// wipe is for a folder that loses all that is in it. A variable in its name may turn out to be empty.
func (r *reader) wipe(name string) {
	for _, name := range [...]string{name, strings.ReplaceAll(name, shell.Unset, "")} {
		if p, ok := r.file(name); ok {
			r.raise(DeletesRootOrHome, r.isRootOrHome(p))
		}
	}
}

// isRootOrHome reports whether p is the root, a home folder, a parent of one, or all that is in one.
func (r *reader) isRootOrHome(p string) bool {
	isAbsolute := path.IsAbs(p)
	for words("* ** .* .[!.]* .[^.]* .??*").Has(path.Base(p)) {
		if p = p[:max(strings.LastIndexByte(p, '/'), 0)]; p == "" {
			return isAbsolute
		}
	}
	return p == "/" || r.isHome(p) || within(r.sh.Home(), p) || words("/home /users").Has(strings.ToLower(p))
}

func (r *reader) isHome(p string) bool {
	dir, _ := path.Split(p)
	return p == r.sh.Home() || p == "/root" || p == "/var/root" || dir == "/home/" || strings.EqualFold(dir, "/Users/")
}
