package contract

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// Hooks compiles the contracts that one charter names.
type Hooks struct{ *compiler }

// NewHooks takes tools, which may be nil, only for warnings.
func NewHooks(trees Trees, tools schemas.Registry) Hooks { return Hooks{newCompiler(trees, tools)} }

// Setting returns what the contracts that have been compiled read.
func (h Hooks) Setting() *rule.Setting { return h.setting }

// Compile leaves the contract in its normal form. Only a post hook may read the outcome.
func (h Hooks) Compile(node *value.Value, post bool, report *source.Report) []*rule.Rule {
	h.post, h.contractIDs, h.ruleIDs = post, map[string]string{}, map[string]bool{}
	found := reader{report, h.compiler}.contracts(node)
	if len(found) == 0 {
		return nil
	}
	*node = found[0].node
	return found[0].rules
}

// A Found is a contract that has not been checked.
type Found struct {
	Node value.Value
	File string
}

// Index returns the contracts in all the packs beside a file, by id, with the built-in ones whose ids are
// not taken. It also names the files that cannot be parsed.
func Index(beside string, packs Packs) (byID map[string][]Found, unreadable []string) {
	byID = map[string][]Found{}
	add := func(file string, text []byte, yields bool) {
		document := source.Parse(file, text, new(source.Report))
		if document == nil {
			unreadable = append(unreadable, file)
			return
		}
		nodes := []value.Value{*document}
		if document.Is(value.List) {
			nodes = document.Items
		}
		for _, node := range nodes {
			if id := node.Get("id"); id != nil && (!yields || byID[id.Text] == nil) {
				byID[id.Text] = append(byID[id.Text], Found{node, file})
			}
		}
	}
	for _, pack := range slices.Sorted(maps.Keys(packs)) {
		for _, file := range slices.Sorted(maps.Keys(packs[pack])) {
			if !strings.EqualFold(pack, "_drafts") {
				add(path.Join(path.Dir(beside), "packs", pack, file), []byte(packs[pack][file]), false)
			}
		}
	}
	for _, name := range []string{"baseline", "session"} {
		text, _ := builtIn.ReadFile("packs/" + name + ".yaml") // it is embedded
		add("built-in pack "+name, text, true)
	}
	return byID, unreadable
}
