package study

import (
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/sample"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A draft is a call as a scenario writes it. Beside the call's own fields it may have these, which say
// what stands behind it. It never changes.
type draft struct{ value.Value }

const (
	departmentsKey = "departments" // absent for an agent that no admin has set
	caseKey        = "case"
	historyKey     = "history" // the counts of its agent session
	guardsKey      = "guards"  // what a model is to say
	argumentsKey   = "arguments"
)

// An edit puts a value, or nothing, at a path of a draft.
type edit struct {
	path value.Path
	to   *value.Value
}

func keys(names ...string) (path value.Path) {
	for _, name := range names {
		path = append(path, value.Step{Key: name})
	}
	return path
}

func argument(path value.Path) value.Path { return append(keys(argumentsKey), path...) }

func set(key, text string) edit { return edit{keys(key), new(value.Text(text))} }

func unset(key string) edit { return edit{path: keys(key)} }

func listOf(items ...value.Value) *value.Value {
	list := &value.Value{Kind: value.List}
	for _, item := range items {
		item.Key = ""
		list.Items = append(list.Items, item)
	}
	return list
}

func texts(words ...string) (values []value.Value) {
	for _, word := range words {
		values = append(values, value.Text(word))
	}
	return values
}

func (d *draft) with(edits ...edit) *draft {
	next := d.Value
	for _, e := range edits {
		next = sample.With(&next, e.path, e.to)
	}
	return &draft{next}
}

func (d *draft) at(path value.Path) *value.Value { return sample.At(&d.Value, path) }

func (d *draft) text(key string) string {
	if v := d.Get(key); v != nil {
		return v.Text
	}
	return ""
}

func (d *draft) tool() string { return d.text("tool") }

// has reports whether the edits stand in d.
func (d *draft) has(edits []edit) bool {
	for _, e := range edits {
		if !same(d.at(e.path), e.to) {
			return false
		}
	}
	return true
}

// same lets an object gain members, so that a rule on one of them can be met in a list of a given length.
func same(have, want *value.Value) bool {
	switch {
	case have == nil || want == nil:
		return have == want
	case have.Kind != want.Kind || have.Text != want.Text:
		return false
	case want.Kind == value.Object:
		return true
	case len(have.Items) != len(want.Items):
		return false
	}
	for i := range want.Items {
		if !same(&have.Items[i], &want.Items[i]) {
			return false
		}
	}
	return true
}

// payload is the call as rules read it.
func (d *draft) payload() *value.Value {
	metadata := value.Value{Kind: value.Object, Key: "metadata"}
	if arguments := d.Get(argumentsKey); arguments != nil {
		metadata.Items = []value.Value{*arguments}
	}
	call := &value.Value{Kind: value.Object, Items: []value.Value{metadata}}
	if content := d.Get("action_content"); content != nil {
		call.Items = append(call.Items, *content)
	}
	return call
}

// name is a path as its policy writes it.
func name(path value.Path) string {
	text := strings.TrimPrefix(path.String(), argumentsKey+".")
	if rest, ok := strings.CutPrefix(text, historyKey+"."); ok {
		return "session." + rest
	}
	return text
}

func (e edit) String() string {
	if e.to == nil {
		return name(e.path) + " is missing"
	}
	return name(e.path) + " is " + rule.Abridge(source.Flow(e.to), 60)
}
