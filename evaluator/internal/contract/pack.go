package contract

import (
	"embed"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// Packs has the text of each file, by its pack's name and its own.
type Packs = map[string]map[string]string

//go:embed packs
var builtIn embed.FS

// packs reads those that the mandate names, and no other.
func (r reader) packs(mandate *value.Value, given Packs) (rules []*rule.Rule) {
	list := mandate.Get("packs")
	if list.Is(value.String) {
		r.Names(list)
	}
	if list.Is(value.Null) || !r.Expect(list, value.List, "packs") || len(list.Items) == 0 {
		mandate.Delete("packs")
		return nil
	}
	elsewhere, named := new(source.Report), map[string]bool{}
	for i := 0; i < len(list.Items) && !r.Full(); i++ {
		entry, at := &list.Items[i], &list.Items[i]
		if entry.Is(value.Object) {
			r.Keys(entry, "a pack that is written in place", "name", "contracts")
			at = r.Need(entry, "a pack that is written in place", "name")
		}
		name := r.Name(at, "a pack's name")
		var found []compiled
		switch {
		case name == "":
		case named[name]:
			r.Errorf(at, "duplicate_id", "the pack %s is named twice", value.Quote(name))
		case strings.EqualFold(name, "_drafts"):
			r.Errorf(at, "bad_name", "_drafts is never loaded: move a draft that you have approved into another pack")
		case !entry.Is(value.Object):
			found = r.folder(at, given, elsewhere)
		case r.Expect(r.Need(entry, "a pack that is written in place", "contracts"), value.List, "contracts"):
			if found = r.contracts(entry.Get("contracts")); len(entry.Get("contracts").Items) == 0 {
				r.Errorf(at, "missing_pack", "the pack %s holds no contract", value.Quote(name))
			}
		}
		named[name] = true

		slices.SortStableFunc(found, func(a, b compiled) int { return strings.Compare(a.id, b.id) })
		contracts := value.Value{Kind: value.List}
		for _, c := range found {
			contracts.Items, rules = append(contracts.Items, c.node), append(rules, c.rules...)
		}
		*entry = value.Value{Kind: value.Object}
		entry.Set("name", value.Text(name))
		entry.Set("contracts", contracts)
	}
	r.Adopt(elsewhere)
	return rules
}

// folder reads a pack by its name. A folder with a built-in pack's name adds to that pack, and its
// contracts replace those with the same ids: so no protection goes unless someone rewrites it.
func (r reader) folder(at *value.Value, given Packs, elsewhere *source.Report) (found []compiled) {
	name, sound := at.Text, true
	read := func(file string, text []byte, keep func(value.Value) bool) {
		own := reader{&source.Report{File: file}, r.compiler}
		if document := source.Parse(file, text, own.Report); document != nil {
			if r.bytes += len(document.AppendJSON(nil)); keep != nil {
				document.Items = slices.DeleteFunc(document.Items, func(v value.Value) bool { return !keep(v) })
			}
			found = append(found, own.contracts(document)...)
		}
		sound = sound && len(own.Errors) == 0
		elsewhere.Adopt(own.Report)
	}
	for _, file := range slices.Sorted(maps.Keys(given[name])) {
		if r.bytes+len(given[name][file]) > limit.PolicyMaxBytes {
			r.Errorf(at, "too_large", "with the pack %s, the policy passes the limit of %d MiB", value.Quote(name), limit.PolicyMaxBytes/limit.MiB)
			return nil
		}
		read(path.Join(path.Dir(r.File), "packs", name, file), []byte(given[name][file]), nil)
	}

	own := found
	if text, err := builtIn.ReadFile("packs/" + name + ".yaml"); err == nil {
		read("built-in pack "+name, text, func(v value.Value) bool {
			return !slices.ContainsFunc(own, func(c compiled) bool { return c.id == v.Get("id").Text })
		})
	} else if _, exists := given[name]; !exists {
		known := append(slices.Sorted(maps.Keys(given)), "baseline", "session")
		r.Errorf(at, "missing_pack", "there is no pack %s: it is not built in, and no folder packs/%s stands beside the mandate%s", value.Quote(name), name, source.Suggest(name, known))
	} else if len(found) == 0 && sound {
		r.Errorf(at, "missing_pack", "the pack %s holds no contract: its files are named *.yaml, *.yml or *.json", value.Quote(name))
	}
	return found
}
