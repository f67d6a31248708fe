// Package redact removes arguments from a call, and says which readings of it that changes.
//
// Doubt removes more, so a path is matched by its words: each is folded, a key such as "card.number" or
// "items[0]" is the words that it spells, and a list may stand wherever an object is expected.
package redact

import (
	"iter"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

const (
	element   = "[]"        // the word for any element of a list
	arguments = "arguments" // the member of metadata at which paths begin once more
)

func isMark(r rune) bool { return r == '.' || r == '[' || r == ']' }

// spell yields the words of a key. An index is an element, unless it would begin a path.
func spell(key string, begins bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		none := true
		for word := range strings.FieldsFuncSeq(key, isMark) {
			if (!none || !begins) && strings.Trim(word, "0123456789") == "" {
				word = element
			}
			if none = false; !yield(word) {
				return
			}
		}
		if none {
			yield(".")
		}
	}
}

func wordsOf(path value.Path) (words []string) {
	for i, step := range path {
		if step.Each {
			words = append(words, element)
		} else {
			words = slices.AppendSeq(words, spell(step.Key, i == 0))
		}
	}
	return words
}

func folded(path value.Path) []string {
	words := wordsOf(path)
	for i := range words {
		words[i] = value.Fold(words[i])
	}
	return words
}

// Name is equal for two paths that differ only in letter case and in their lists.
func Name(path value.Path) string {
	return strings.Join(slices.DeleteFunc(folded(path), func(word string) bool { return word == element }), ".")
}

// A Loss is what a stored call lacks, or what a path could take from one.
type Loss struct {
	paths  [][]string
	fields []string
}

// Of returns the loss of a stored call, or nil if it has had none.
func Of(r *events.Redaction) *Loss {
	if r == nil || len(r.Paths) == 0 {
		return nil
	}
	l := &Loss{fields: r.Fields}
	for _, text := range r.Paths {
		path, _ := value.ParsePath(text) // one that cannot be read has no words, and so overlaps all
		l.paths = append(l.paths, folded(path))
	}
	return l
}

// At returns what redacting a path could take.
func At(path value.Path) *Loss { return &Loss{paths: [][]string{folded(path)}} }

// Touches reports whether what is read at a path may have changed. An empty one stands for all the arguments.
func (l *Loss) Touches(path value.Path) bool {
	read := folded(path)
	return slices.ContainsFunc(l.paths, func(lost []string) bool {
		return overlap(lost, read) || read[0] == arguments && overlap(lost, read[1:])
	})
}

func overlap(lost, read []string) bool {
	for ; len(lost) > 0 && len(read) > 0; read = read[1:] {
		switch {
		case lost[0] == read[0]:
			lost = lost[1:]
		case lost[0] == element: // an object in a list's place loses its members
			return true
		case read[0] != element:
			return false
		}
	}
	return true
}

// TouchesKey reports whether anything is lost at or below a key that reads accepts. It is shown folded keys
// of the arguments, or of metadata.
func (l *Loss) TouchesKey(reads func(key string) bool) bool {
	return slices.ContainsFunc(l.paths, func(lost []string) bool { return len(lost) == 0 || reads(lost[0]) })
}

// TouchesField reports whether one of these fields of the call itself is lost.
func (l *Loss) TouchesField(names ...string) bool {
	return slices.ContainsFunc(l.fields, func(field string) bool { return slices.Contains(names, field) })
}
