package charter

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// The methods in this file read one node each. For a node that is nil or wrong they return the zero result.

func (r *fileReader) usable(v *value.Value) bool {
	if r.refused[v] {
		r.skipped++
		return false
	}
	return v != nil && !r.Full()
}

// mapping reports whether v is one, and checks its keys, which are given with spaces between them. code is
// for a required key that is missing.
func (r *fileReader) mapping(v *value.Value, what, code, required, optional string) bool {
	if !r.usable(v) || !r.Expect(v, value.Object, what) {
		return false
	}
	r.Keys(v, what, strings.Fields(required+" "+optional)...)
	for key := range strings.FieldsSeq(required) {
		if v.Get(key) == nil {
			r.Errorf(v, code, "%s needs %q", what, key)
		}
	}
	return true
}

// items gives each item the key "an entry of …", by which messages name it.
func (r *fileReader) items(list *value.Value) (items []*value.Value) {
	if !r.usable(list) || !r.Expect(list, value.List, list.Key) {
		return nil
	}
	key := "an entry of " + list.Key
	for i := range list.Items {
		list.Items[i].Key = key
		items = append(items, &list.Items[i])
	}
	return items
}

// each reads a list of names, and returns them sorted and without repeats.
func (r *fileReader) each(list *value.Value, read func(*value.Value) string) (names []string) {
	for _, item := range r.items(list) {
		if name := read(item); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// word reads one of words, in any letter case.
func (r *fileReader) word(v *value.Value, code string, words ...string) string {
	if !r.usable(v) {
		return ""
	}
	for _, word := range words {
		if v.Is(value.String) && strings.EqualFold(word, strings.TrimSpace(v.Text)) {
			return word
		}
	}
	r.Errorf(v, code, "%s must be one of %s, not %s%s", v.Key, strings.Join(words, ", "), v.Show(), source.Suggest(v.Text, words))
	return ""
}

func (r *fileReader) words(list *value.Value, code string, words ...string) []string {
	return r.each(list, func(v *value.Value) string { return r.word(v, code, words...) })
}

func (r *fileReader) flag(v *value.Value) bool {
	return r.usable(v) && r.Expect(v, value.Bool, v.Key) && v.Text == "true"
}

// exact reads a name that holds none of the characters in wildcards.
func (r *fileReader) exact(v *value.Value, wildcards string) string {
	if !r.usable(v) {
		return ""
	}
	name := r.Name(v, v.Key)
	switch at := strings.IndexAny(name, wildcards); {
	case at >= 0:
		r.Errorf(v, "wildcard", "%s has the wildcard %q in %s: names match exactly, so write out each one", v.Key, name[at:at+1], v.Show())
	case name != strings.TrimSpace(name):
		r.Errorf(v, "bad_name", "%s has a space at one end: %s", v.Key, v.Show())
	case strings.ContainsFunc(name, func(c rune) bool { return unicode.In(c, unicode.Cc, unicode.Cf) }):
		r.Errorf(v, "bad_name", "%s holds a character that cannot be seen: %s", v.Key, v.Show())
	default:
		return name
	}
	return ""
}

// Brackets are at home in paths and in the names of models, and a question mark in a URL.
func (r *fileReader) name(v *value.Value) string    { return r.exact(v, "*?") }
func (r *fileReader) tool(v *value.Value) string    { return r.exact(v, "*?[{") }
func (r *fileReader) address(v *value.Value) string { return r.exact(v, "*") }

// resource reads a name, a URL or a path. A call's path is cleaned, so one that is not clean would match none.
func (r *fileReader) resource(v *value.Value) string {
	if v != nil && !strings.HasPrefix(v.Text, "/") && strings.Contains(v.Text, "://") {
		return r.address(v)
	}
	name := r.name(v)
	if !strings.HasPrefix(name, "/") {
		return name
	}
	clean := path.Clean(name)
	if strings.HasSuffix(name, "/") && clean != "/" {
		clean += "/"
	}
	if clean != name {
		r.Errorf(v, "unclean_path", `the path %s has a "..", a "." or a "//"; did you mean %s?`, v.Show(), value.Quote(clean))
		return ""
	}
	return name
}

// prose reads words for people. How they are spaced or wrapped means nothing.
func (r *fileReader) prose(v *value.Value) string {
	if !r.usable(v) || !r.Expect(v, value.String, v.Key) {
		return ""
	}
	text := strings.Join(strings.Fields(v.Text), " ")
	if text == "" {
		r.Errorf(v, "empty_text", "%s is empty", v.Key)
	} else if len(text) > limit.ReasonMaxBytes {
		r.Errorf(v, "text_too_long", "%s is %d bytes long; the limit is %d", v.Key, len(text), limit.ReasonMaxBytes)
	}
	return text
}

// ruleID reads the id of a rule or a constraint. Findings are known by it, so they share one namespace.
func (r *fileReader) ruleID(v *value.Value, code string) string {
	id := r.name(v)
	switch line, taken := r.ruleIDs[id]; {
	case id == "":
	case id == "paused" || strings.HasPrefix(id, OwnPrefix):
		r.Errorf(v, "reserved_id", `the id %s is kept for Writ's own findings, which are "paused" and all that begin with %q`, v.Show(), OwnPrefix)
	case taken:
		r.ErrorAt(int(max(line, v.Line)), code, "the id %s is taken by the rule or constraint on line %d", v.Show(), min(line, v.Line))
	default:
		r.ruleIDs[id] = v.Line
	}
	return id
}

// A nameSet holds what is declared. It holds "" if a declaration could not be read: that may have been any name.
type nameSet map[string]bool

func (s nameSet) lacks(name string) bool { return name != "" && !s[name] && !s[""] }

// suggestMaxNames keeps the search for hints linear in the size of the file.
const suggestMaxNames = 200

func (s nameSet) suggest(name string) string {
	if len(s) > suggestMaxNames {
		return ""
	}
	return source.Suggest(name, slices.Sorted(maps.Keys(s)))
}

func (r *fileReader) role(v *value.Value) string {
	role := r.name(v)
	if r.roles.lacks(role) {
		r.Errorf(v, "unknown_role", "no agent has the role %s%s", v.Show(), cmp.Or(r.roles.suggest(role), ": roles are declared under agents"))
	}
	return role
}
