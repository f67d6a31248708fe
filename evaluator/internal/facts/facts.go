// Package facts says what a call of a coding agent's tool would do. It reads nothing but the call.
package facts

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/shell"
	"github.com/writ-ledger/writ/internal/value"
)

// Families is a set of kinds of tools.
type Families uint8

// The families, in the order of FamilyNames.
const (
	Read Families = 1 << iota
	Write
	Command
	Egress
	Browser
	Delegate
	Other
)

// FamilyNames are the names that policies use.
var FamilyNames = []string{"read", "write", "command", "egress", "browser", "delegate", "other"}

// Flags is a set of yes-or-no facts.
type Flags uint16

// The flags, in the order of FlagNames.
const (
	IsEgress Flags = 1 << iota
	ReadsSecret
	WritesFile
	WritesSecret
	IsDestructive
	DeletesRootOrHome
	RunsDownload
	ForcesPush
	ChangesWrit
	IsUnparsed
)

// FlagNames are the names that contracts read, after "tool.".
var FlagNames = []string{
	"is_egress", "reads_secret", "writes_file", "writes_secret", "is_destructive",
	"deletes_root_or_home", "runs_download", "forces_push", "changes_writ", "is_unparsed",
}

// Facts are about one call. Each list is sorted, and has no entry twice.
type Facts struct {
	Flags
	Read, Written []string // cleaned paths of files
	Paths         []string // those that a tool of the read or write family names
	Hosts         []string // "" stands for one that the call does not spell out
	Command       string
}

// Of reads a call, whose tool has this folded name and these families.
func Of(name string, families Families, call *value.Value) (facts Facts) {
	if families&^(Delegate|Other) == 0 {
		return Facts{}
	}
	r := &reader{}
	defer func() {
		if recover() != nil { // the parser has panics of its own
			r.Flags |= IsUnparsed
		}
		facts = r.finish()
	}()
	r.call(name, families, call)
	return facts
}

// A reader gathers the facts of one call.
type reader struct {
	Facts
	sh       *shell.Shell
	project  string         // the folder in which the agent works
	guarded  []string       // Writ's own paths, in lower case. The first and the last are data folders
	remotes  []shell.Option // the URLs that the command gives to git's remotes
	loopback []string
}

type words = shell.Words

func (r *reader) raise(flags Flags, when bool) {
	if when {
		r.Flags |= flags
	}
}

func (r *reader) finish() Facts {
	if r.sh != nil {
		r.raise(IsUnparsed, r.sh.Unparsed)
		r.raise(RunsDownload, r.sh.RanDownload)
	}
	if r.Flags&IsUnparsed != 0 {
		r.sendTo("")
	}
	if len(r.Hosts) == 0 {
		r.Hosts = r.loopback
	}
	for _, list := range [...]*[]string{&r.Read, &r.Written, &r.Paths, &r.Hosts} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return r.Facts
}
