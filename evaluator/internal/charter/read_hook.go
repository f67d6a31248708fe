package charter

import (
	"cmp"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A hookShelf holds the contracts that a charter may name. It is filled when the first is asked for.
type hookShelf struct {
	byID       map[string][]contract.Found
	ids        nameSet
	unreadable []string
	compiler   contract.Hooks
	bytes      int // of the contracts that have been written in

	report source.Report // about the contracts' own files
	said   map[source.Diagnostic]bool
}

func (s *hookShelf) fill(beside string, given Given) {
	s.byID, s.unreadable = contract.Index(beside, given.Packs)
	s.ids, s.said = nameSet{}, map[source.Diagnostic]bool{}
	for id := range s.byID {
		s.ids[id] = true
	}
	if given.Trees == nil {
		given.Trees = contract.Trees{}
	}
	s.compiler = contract.NewHooks(given.Trees, given.Tools)
}

// contractOf returns the normal form of the contract that a hook_name names.
func (r *fileReader) contractOf(name *value.Value, post bool) []byte {
	s := &r.hooks
	if s.byID == nil {
		s.fill(r.File, r.given)
	}
	switch found := s.byID[name.Text]; {
	case len(found) == 0:
		hint := ""
		if len(s.unreadable) > 0 {
			hint = "; it may be in a file that cannot be parsed: " + strings.Join(s.unreadable[:min(len(s.unreadable), 3)], ", ")
		}
		r.Errorf(name, "unknown_hook", "no pack beside the charter has the contract %s%s", name.Show(), cmp.Or(hint, s.ids.suggest(name.Text)))
	case len(found) > 1:
		r.Errorf(name, "ambiguous_hook", "the id %s is that of contracts at both %s:%d and %s:%d", name.Show(), found[0].File, found[0].Node.Line, found[1].File, found[1].Node.Line)
	case s.bytes <= limit.PolicyMaxBytes:
		if s.bytes += len(found[0].Node.AppendJSON(nil)); s.bytes <= limit.PolicyMaxBytes {
			return s.compile(found[0], post)
		}
		r.Errorf(name, "too_large", "with the contract %s written in, the charter is larger than the limit of %d MiB", name.Show(), limit.PolicyMaxBytes/limit.MiB)
	}
	return nil
}

// compile says each thing once, however many constraints name the contract.
func (s *hookShelf) compile(found contract.Found, post bool) []byte {
	node, report := found.Node.Clone(), source.Report{File: found.File}
	s.compiler.Compile(&node, post, &report)
	unsaid := func(all []source.Diagnostic) (fresh []source.Diagnostic) {
		for _, d := range all {
			if !s.said[d] {
				fresh, s.said[d] = append(fresh, d), true
			}
		}
		return fresh
	}
	s.report.Adopt(&source.Report{Errors: unsaid(report.Errors), Warnings: unsaid(report.Warnings)})
	if len(s.report.Errors) > 0 {
		return nil
	}
	return node.Canonical()
}
