package report

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A reader puts a policy's source into words. What it has no words for it shows as it stands, so a
// key from a later build is never hidden.
type reader struct {
	room  int // bytes of HTML
	cut   bool
	terms []html
	rules *grid
}

func rulesOf(source data) html {
	r := &reader{room: limit.ReportPolicyMaxBytes, rules: newGrid("story rules", "Rule", "Applies to", "Effect")}
	top := &object{v: source.Value}
	switch {
	case !source.Is(value.Object):
		r.term("Source", r.plain(source.Value, 0))
	case isCharter(source):
		r.charter(top)
	default:
		r.mandate(top)
	}
	before := facts(r.terms...)
	r.terms = nil
	for _, member := range top.rest() {
		if r.spent() {
			break
		}
		r.term(r.key(member.Key), r.plain(member, 0))
	}
	return join("\n", before, r.rules.html(), facts(r.terms...),
		when(r.cut, `<p class="notice">These rules are cut. The whole text is in the policy’s ratification, in this folder.</p>`))
}

// An object hands out its members, and knows which are left.
type object struct {
	v     *value.Value
	taken []string
}

// take returns a member if it has one of those types, and else leaves it.
func (o *object) take(key string, kinds value.Kind) *value.Value {
	v := o.v.Get(key)
	if !v.Is(kinds) {
		return nil
	}
	o.taken = append(o.taken, key)
	return v
}

// is takes a member if it is that word.
func (o *object) is(key, word string) bool {
	return data{o.v}.raw(key) == word && o.take(key, value.String) != nil
}

func (o *object) child(key string) *object { return &object{v: o.take(key, value.Object)} }

// children takes a list, if it holds only objects.
func (o *object) children(key string) (all []*object) {
	list := o.v.Get(key)
	if !list.Is(value.List) || slices.ContainsFunc(list.Items, func(v value.Value) bool { return v.Kind != value.Object }) {
		return nil
	}
	for i := range o.take(key, value.List).Items {
		all = append(all, &object{v: &list.Items[i]})
	}
	return all
}

func (o *object) rest() (members []*value.Value) {
	if o.v.Is(value.Object) {
		for i := range o.v.Items {
			if m := &o.v.Items[i]; !slices.Contains(o.taken, m.Key) {
				members = append(members, m)
			}
		}
	}
	return members
}

// spent is asked before something is written, so a yes means that it is lost.
func (r *reader) spent() bool {
	r.cut = r.cut || r.room <= 0
	return r.room <= 0
}

func (r *reader) charge(markup html) html {
	r.room -= len(markup)
	return markup
}

func (r *reader) text(s string) string {
	r.cut = r.cut || len(s) > limit.ReportTextMaxBytes
	return clip(s, limit.ReportTextMaxBytes)
}

func (r *reader) key(key string) html {
	return r.charge(h("{}", strings.ReplaceAll(r.text(key), "_", " ")))
}

func (r *reader) term(term, definition html) { r.terms = append(r.terms, fact(term, definition)) }

// each adds a row for each object while there is room.
func (r *reader) each(all []*object, row func(*object) (name, appliesTo, effect html)) {
	for _, o := range all {
		if r.spent() {
			return
		}
		room := r.room
		name, appliesTo, effect := row(o)
		r.room = room - r.rules.row(name, appliesTo+small(r.rest(o, 0)), effect)
	}
}

// show takes a member of any type. It is empty for an empty list.
func (r *reader) show(o *object, key string) html {
	if v := o.take(key, value.Any); v != nil && (v.Kind != value.List || len(v.Items) > 0) {
		return r.plain(v, 0)
	}
	return ""
}

// phrase puts a member in format, if it is there.
func (r *reader) phrase(format html, o *object, key string) html {
	shown := r.show(o, key)
	return when(shown != "", h(format, shown))
}

// words takes a member that is text for people.
func (r *reader) words(o *object, key string) html {
	if v := o.take(key, value.String); v != nil {
		return r.charge(h("{}", prose(r.text(v.Text))))
	}
	return ""
}

func (r *reader) seconds(format html, o *object, key string) html {
	n, ok := whole(o.v.Get(key))
	return when(ok && o.take(key, value.Number) != nil, h(format, duration(n)))
}

func (r *reader) rest(o *object, level int) html {
	var parts []html
	for _, member := range o.rest() {
		if r.spent() {
			return join("; ", append(parts, "…")...)
		}
		parts = append(parts, r.key(member.Key)+": "+r.plain(member, level+1))
	}
	return join("; ", parts...)
}

// plain shows any value.
func (r *reader) plain(v *value.Value, level int) html {
	switch {
	case r.tooDeep(level) || r.spent():
		return "…"
	case v == nil || v.Is(value.List|value.Object) && len(v.Items) == 0:
		return r.charge("none")
	case v.Kind == value.Object:
		return either(level > 0, "(", "") + r.rest(&object{v: v}, level) + either(level > 0, ")", "")
	case v.Kind != value.List:
		return r.charge(h("<code>{}</code>", r.text(v.Text)))
	}
	return r.items(v, ", ", level)
}

// series is show with other words between a list's items.
func (r *reader) series(o *object, key string, between html) html {
	if v := o.take(key, value.Any); v.Is(value.List) && len(v.Items) > 0 {
		return r.items(v, between, 0)
	} else if v != nil {
		return r.plain(v, 0)
	}
	return ""
}

func (r *reader) items(list *value.Value, between html, level int) html {
	var parts []html
	for i := range list.Items {
		if r.spent() {
			parts = append(parts, "…")
			break
		}
		r.charge(between + "()")
		item := &list.Items[i]
		nested := item.Kind == value.List && len(item.Items) > 1
		parts = append(parts, when(nested, "(")+r.plain(item, level+1)+when(nested, ")"))
	}
	return join(between, parts...)
}

func (r *reader) tooDeep(level int) bool {
	r.cut = r.cut || level > limit.ReportRuleMaxLevels
	return level > limit.ReportRuleMaxLevels
}
