// Package facts says what a call of a coding agent's tool would do. It reads nothing but the call.
package facts

import "github.com/writ-ledger/writ/internal/value"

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

// BuiltIn returns the families of a well-known tool, by its folded name.
func BuiltIn(name string) Families { return 0 }

// Of reads a call, whose tool has this folded name and these families.
func Of(name string, families Families, call *value.Value) Facts { return Facts{} }
