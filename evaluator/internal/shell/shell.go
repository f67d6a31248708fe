// Package shell finds the programs that a shell command would run and the files that it would
// open. It runs nothing: it takes every branch once, in order, and expands what the text spells out.
package shell

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/writ-ledger/writ/internal/limit"
)

// Marks stand in words, paths and output for what the text does not spell out.
const (
	Unknown = "\x01" // any text
	Fetched = "\x02" // any text that came from the network
	Unset   = "\x03" // any text or none: a variable that the command neither sets nor checks
	Piped   = "\x04" // begins the name of a process substitution; its content follows
)

// SomeHome is the home folder when its path is not known.
const SomeHome = "/~"

// OnPath stands for the folder in which a program is found.
const OnPath = Unknown + "PATH/"

// Spelt reports whether s is free of marks.
func Spelt(s string) bool { return !strings.ContainsAny(s, Unknown+Fetched+Unset+Piped) }

// IsUnknown reports whether s stands for any text, with no part of it spelt out.
func IsUnknown(s string) bool { return s == Unknown || s == Unset }

// Blur returns the output of a program that does something unknown to its input.
func Blur(input string) string {
	if strings.Contains(input, Fetched) {
		return Fetched
	}
	return Unknown
}

// An Observer is told what a command does. It may call back into the Shell.
type Observer interface {
	// Run is given each program but the shells and wrappers, and returns what it would print.
	Run(program string, args []string, input string) string
	// Open is given the target of each redirection.
	Open(name string, write bool)
}

// A Shell is the state of one walk.
type Shell struct {
	Unparsed    bool // some of the text was not understood, or passed a limit
	RanDownload bool // fetched text stood where a program's name does

	observer  Observer
	parser    *syntax.Parser
	steps     int // that are left
	level     int
	home      string
	place     place
	params    []string // $0, $1 and so on; nil if unknown
	variables map[string]string
	shadowed  []binding // what a subshell must put back
	functions map[string]*function
	declared  []*function
}

// A place is the working folder, and those that `cd -` and popd return to.
type place struct {
	dir  string
	from *place
}

type binding struct {
	name, text string
	wasSet     bool
}

// New returns a shell for a call whose arguments have this size. Dir and home may be empty.
func New(observer Observer, dir, home string, sizeBytes int) *Shell {
	s := &Shell{observer: observer, home: SomeHome, place: place{dir: "."}}
	s.steps = limit.ShellMaxSteps + limit.ShellByteMaxSteps*sizeBytes
	if home != "" {
		s.home = s.Resolve(home)
	}
	if dir != "" {
		s.place.dir = s.Resolve(dir)
	}
	return s
}

// Home returns the home folder that the shell began with.
func (s *Shell) Home() string { return s.home }

// Spend accounts for work that can outgrow the text, and reports whether the walk may go on.
func (s *Shell) Spend(steps int) bool {
	if s.steps -= steps; s.steps < 0 {
		s.Unparsed = true
	}
	return s.steps >= 0
}

// nodeSteps is the cost of a statement or a word, apart from its text.
const nodeSteps = 4

// enter goes one level deeper. If it returns true, the caller must leave.
func (s *Shell) enter() bool {
	if s.level >= limit.ShellMaxLevels || !s.Spend(nodeSteps) {
		s.Unparsed = true
		return false
	}
	s.level++
	return true
}

func (s *Shell) leave() { s.level-- }

// Resolve cleans a path, and joins it to the working folder.
func (s *Shell) Resolve(name string) string {
	if !s.Spend(len(s.place.dir) + len(name)) {
		return Unknown
	}
	switch {
	case hasDrive(name):
		name = strings.ToUpper(name[:1]) + strings.ReplaceAll(name[1:], `\`, "/")
	case hasDrive(s.home) && len(name) > 1 && name[0] == '/' && isDrive(name[1]) && (len(name) == 2 || name[2] == '/'):
		name = strings.ToUpper(name[1:2]) + ":" + name[2:] // Git Bash writes C:\a as /c/a
	case name == "" || name[0] != '/' && Spelt(name[:1]):
		name = s.place.dir + "/" + name
	}
	cleaned := path.Clean(name)
	if Spelt(cleaned) && !Spelt(name) {
		return path.Join(Unknown, path.Base(path.Join("/", cleaned))) // $dir/.. may be anywhere
	}
	return cleaned
}

func hasDrive(name string) bool {
	return len(name) > 2 && isDrive(name[0]) && name[1] == ':' && (name[2] == '\\' || name[2] == '/')
}

func isDrive(c byte) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// Chdir changes the working folder.
func (s *Shell) Chdir(name string) {
	from := s.place
	s.place = place{s.Resolve(strings.ReplaceAll(name, Unset, Unknown)), &from}
}

// Variable returns what the command has put in a variable, if anything.
func (s *Shell) Variable(name string) (string, bool) {
	text, ok := s.variables[name]
	if !s.Spend(len(text)) {
		return Unknown, ok
	}
	return text, ok
}

func (s *Shell) set(name, text string) {
	if s.variables == nil {
		s.variables = map[string]string{}
	}
	old, wasSet := s.variables[name]
	s.shadowed = append(s.shadowed, binding{name, old, wasSet})
	s.variables[name] = text
}

func (s *Shell) unset(name string) {
	if old, wasSet := s.variables[name]; wasSet {
		s.shadowed = append(s.shadowed, binding{name, old, true})
		delete(s.variables, name)
	}
}

// unwind undoes all but the first n assignments.
func (s *Shell) unwind(n int) {
	for i := len(s.shadowed) - 1; i >= n; i-- {
		if b := s.shadowed[i]; b.wasSet {
			s.variables[b.name] = b.text
		} else {
			delete(s.variables, b.name)
		}
	}
	s.shadowed = s.shadowed[:n]
}

// Subshell calls run, and then forgets its changes of folder and variables.
func (s *Shell) Subshell(run func()) {
	place, params, assigned := s.place, s.params, len(s.shadowed)
	run()
	s.place, s.params = place, params
	s.unwind(assigned)
}
