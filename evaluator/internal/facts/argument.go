package facts

import (
	"strings"

	"github.com/writ-ledger/writ/internal/value"
)

// The keys of arguments, in lower case and without _ or -.
const (
	commandKeys words = "command cmd"
	folderKeys  words = "workdir workingdirectory cwd"
	sourceKeys  words = "source src from oldpath sourcepath"
	pathKeys          = sourceKeys + " path paths file files filepath filepaths filename notebookpath dirpath directory" +
		" destination dest dst to newpath destinationpath targetfile"
	urlKeys   words = "url urls uri"
	globKeys  words = "glob include"
	patchKeys words = "patch input"
	placeKeys words = "cwd home writpaths" // of metadata
)

// Reads reports whether Of looks under a key of the arguments, or of metadata.
func Reads(name string, families Families, key string) bool {
	arg := &value.Value{Key: key}
	reads := func(of Families, keys words) bool { return families&of != 0 && hasKey(arg, keys) }
	const withFacts = Read | Write | Command | Egress | Browser
	return reads(withFacts, placeKeys) || reads(withFacts, folderKeys) || reads(withFacts&^Command, pathKeys) || reads(Command, commandKeys) ||
		reads(Read, globKeys) || reads(Write, patchKeys) || reads(Egress|Browser, urlKeys) || name == "apply_patch"
}

// MayRead reports whether it looks under that key for some family.
func MayRead(key string) bool { return Reads("", ^Families(0), key) }

func hasKey(arg *value.Value, keys words) bool {
	return keys.Has(strings.ReplaceAll(strings.ReplaceAll(value.Fold(arg.Key), "_", ""), "-", ""))
}

// arguments returns the texts under all of these keys, but not empty ones.
func arguments(args *value.Value, keys words) (all []string) {
	for i := range args.Items {
		if arg := &args.Items[i]; hasKey(arg, keys) && (arg.Text != "" || arg.Is(value.List)) {
			all = append(all, texts(arg)...)
		}
	}
	return all
}

func text(v *value.Value) string {
	if v.Is(value.String) {
		return v.Text
	}
	return ""
}

// texts returns a string, or the strings in a list.
func texts(v *value.Value) (all []string) {
	if v.Is(value.String) {
		return []string{v.Text}
	}
	for i := 0; v.Is(value.List) && i < len(v.Items); i++ {
		if v.Items[i].Kind == value.String {
			all = append(all, v.Items[i].Text)
		}
	}
	return all
}

func size(v *value.Value) (bytes int) {
	if v == nil {
		return 0
	}
	for i := range v.Items {
		bytes += 1 + size(&v.Items[i])
	}
	return bytes + len(v.Text)
}
