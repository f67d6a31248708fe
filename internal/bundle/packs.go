package bundle

import (
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// The folder of packs stands beside a mandate. Nothing in a folder of drafts is ever loaded.
const (
	PacksFolder  = "packs"
	DraftsFolder = "_drafts"
)

// PacksNamed returns the packs that these documents load by name. It passes over what the compiler will refuse.
func PacksNamed(mandates ...*value.Value) (names []string) {
	for _, mandate := range mandates {
		if list := mandate.Get("packs"); list != nil {
			names = append(names, list.Text)
			for _, entry := range list.Items {
				names = append(names, entry.Text)
			}
		}
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// HasHooks reports whether a document is a charter that names a contract, which may be in any pack.
func HasHooks(charter *value.Value) bool {
	list := charter.Get("constraints")
	return list != nil && slices.ContainsFunc(list.Items, func(v value.Value) bool { return v.Get("hook_name") != nil })
}

// PacksIn picks, from files by their paths, the packs of a mandate that stands in dir.
func PacksIn(files map[string]string, dir string) evaluator.Packs {
	packs, prefix := evaluator.Packs{}, path.Join(dir, PacksFolder)+"/"
	for name, text := range files {
		rest, inside := strings.CutPrefix(name, prefix)
		if pack, file, nested := strings.Cut(rest, "/"); inside && nested && !slices.Contains(strings.Split(rest, "/"), DraftsFolder) {
			if packs[pack] == nil {
				packs[pack] = map[string]string{}
			}
			packs[pack][file] = text
		}
	}
	return packs
}

// AddPacks is the reverse of PacksIn.
func AddPacks(files map[string]string, dir string, packs evaluator.Packs) {
	for pack, own := range packs {
		for file, text := range own {
			files[path.Join(dir, PacksFolder, pack, file)] = text
		}
	}
}

// misplacedInPack reports only a mandate. All else that is wrong in a pack is for those who name it.
func misplacedInPack(f file) *source.Report {
	report, first := &source.Report{File: f.name}, f.tree
	if first.Is(value.List) && len(first.Items) > 0 {
		first = &first.Items[0]
	}
	if hasAny(first, "rules", "packs", "type", "unknown_agent") && !hasAny(first, "constraints") || hasAny(first, "charter_dsl") {
		report.Errorf(first, "misplaced", "this is a policy, but a folder in %s holds only contracts: move it", PacksFolder)
	}
	return report
}

func inPack(name string) bool {
	folders := strings.Split(path.Dir(name), "/")
	return slices.Contains(folders[:len(folders)-1], PacksFolder)
}
