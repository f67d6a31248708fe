package source

import (
	"cmp"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// The methods in this file read one node each. A nil node is a key that was left out: they return
// the zero result for it and report nothing, which is Need's job.

// Expect reports whether v has one of the types in kinds.
func (r *Report) Expect(v *value.Value, kinds value.Kind, what string) bool {
	switch {
	case v == nil:
	case v.Is(kinds):
		return true
	case v.Is(value.Null):
		r.Errorf(v, "wrong_type", "%s has no value: it must be %s", what, kinds)
	default:
		r.Errorf(v, "wrong_type", "%s must be %s, not %s", what, kinds, v.Show())
	}
	return false
}

// Keys refuses each key of object that is not known.
func (r *Report) Keys(object *value.Value, what string, known ...string) {
	for i := range object.Items {
		if member := &object.Items[i]; !slices.Contains(known, member.Key) && !r.Full() {
			hint := cmp.Or(Suggest(member.Key, known), "; its keys are "+strings.Join(known, ", "))
			r.Errorf(member, "unknown_key", "%s has no key %s%s", what, value.Quote(member.Key), hint)
		}
	}
}

// Need returns a member that object must have.
func (r *Report) Need(object *value.Value, what, key string) *value.Value {
	member := object.Get(key)
	if member == nil {
		r.Errorf(object, "missing_key", "%s needs %q", what, key)
	}
	return member
}

// Name reads an id or a name. A number counts as its digits, since `id: 7` means the text.
func (r *Report) Name(v *value.Value, what string) string {
	if v.Is(value.Number) {
		v.Kind = value.String
	}
	if !r.Expect(v, value.String, what) {
		return ""
	}
	if err := limit.CheckName(what, v.Text); err != nil {
		r.Errorf(v, "bad_name", "%s", err)
		return ""
	}
	return v.Text
}

// Names reads a list of names. One name alone is turned into a list of one.
func (r *Report) Names(v *value.Value) []string {
	if v.Is(value.String) {
		v.Kind, v.Items, v.Text = value.List, []value.Value{{Kind: value.String, Line: v.Line, Text: v.Text}}, ""
	}
	if v == nil || !r.Expect(v, value.List, v.Key) {
		return nil
	}
	var names []string
	for i := range v.Items {
		if name := r.Name(&v.Items[i], "an entry of "+v.Key); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Choice reads one of the given words, in any letter case, and respells v as that word.
func (r *Report) Choice(v *value.Value, words ...string) string {
	if v == nil {
		return ""
	}
	if i := slices.IndexFunc(words, func(w string) bool { return strings.EqualFold(w, strings.TrimSpace(v.Text)) }); i >= 0 && v.Is(value.String) {
		v.Text = words[i]
		return v.Text
	}
	r.Errorf(v, "bad_value", "%s must be one of %s, not %s%s", v.Key, strings.Join(words, ", "), v.Show(), Suggest(v.Text, words))
	return ""
}

// Whole reads a whole number from low to high.
func (r *Report) Whole(v *value.Value, low, high int64) int64 {
	if v == nil {
		return 0
	}
	d, parsed := value.ParseComparable(v.Text)
	n, whole := d.Int()
	if !v.Is(value.Number) || !parsed || !whole || n < low || n > high {
		r.Errorf(v, "bad_value", "%s must be a whole number from %d to %d, not %s", v.Key, low, high, v.Show())
		return 0
	}
	return n
}

// ID reads a name by which findings are known.
func (r *Report) ID(v *value.Value) string {
	id := r.Name(v, "id")
	if id != strings.TrimSpace(id) {
		r.Errorf(v, "bad_name", "the id %s has a space at one end", value.Quote(id))
	}
	return id
}

// Prose reads optional text for people. It leaves it trimmed, or takes it out if it is blank.
func (r *Report) Prose(object *value.Value, key string) string {
	v := object.Get(key)
	if !r.Expect(v, value.String, key) {
		return ""
	}
	if v.Text = strings.TrimSpace(v.Text); v.Text != "" {
		return v.Text
	}
	object.Delete(key)
	return ""
}

// Choose reads one of words from an optional key. The first word is the default, which it takes out.
func (r *Report) Choose(object *value.Value, key string, words ...string) string {
	word := r.Choice(object.Get(key), words...)
	if word == "" || word == words[0] {
		object.Delete(key)
		return words[0]
	}
	return word
}
