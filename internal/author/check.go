package author

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/value"
)

// check makes a draft of a reply that fits its schema: by its quotations, the compiler and the fixtures.
func (b *Brief) check(f form, reply *value.Value, modelName string) (*Drafted, error) {
	items := reply.Get("rules").Items
	d := &Drafted{Kind: f.kind(), ID: b.id(), Model: modelName, Rules: make([]Rule, len(items))}
	var problems []error
	comments, taken := make([]string, len(items)), map[string]bool{}
	for i := range items {
		id := unique(slug(items[i].Get("id").Text, "rule"), func(id string) bool { return taken[id] })
		items[i].Set("id", value.Text(id))
		if taken[id] = true; b.From == nil {
			continue
		}
		r := &d.Rules[i]
		var err error
		if r.Quote, r.Line, err = cite(b.From.Text, items[i].Get("quote").Text); err != nil {
			problems = append(problems, fmt.Errorf("the rule %s: %w", id, err))
		}
		comments[i] = fmt.Sprintf("%q, line %d: %q", b.From.Name, r.Line, r.Quote)
	}
	d.Source = fmt.Sprintf("# Drafted by the model %q. It enforces nothing: read it before you use it.\n", modelName)
	if b.From == nil {
		d.Source += fmt.Sprintf("# It was asked for: %q\n", b.Describe)
	}
	d.Source += f.render(d.ID, reply, comments)
	policy, err := f.compile(d.Source)
	if err != nil {
		problems = append(problems, errors.New(explain(err, "\n")))
	}
	if problems != nil {
		return nil, errors.Join(problems...)
	}

	suite := policy.Tests(b.Tools)
	for i, summary := range policy.Rules() {
		r := &d.Rules[i]
		r.RuleID, r.Summary = summary.RuleID, summary.Summary
		tool, numbers := f.terms(&items[i])
		d.try(suite, r.RuleID, tool)
		for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
			if !statesNumber(cmp.Or(r.Quote, b.Describe), number) {
				d.Notes = append(d.Notes, fmt.Sprintf("The rule %s uses the number %s, which does not stand in its words.", r.RuleID, number))
			}
		}
	}
	return d, d.pass(policy, b.Fixtures)
}

// id is never the model's, since it names a file.
func (b *Brief) id() string {
	name := b.Action
	if name == "" && b.From != nil {
		name = strings.TrimSuffix(path.Base(b.From.Name), path.Ext(b.From.Name))
	}
	return unique(slug(cmp.Or(name, b.Describe), "draft"), b.Taken)
}

const slugMaxBytes = 40

// slug keeps the first words of a text that fit, in lower-case ASCII.
func slug(text, otherwise string) (id string) {
	for _, word := range strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') }) {
		if len(id)+len(word) > slugMaxBytes {
			break
		}
		id += word + "-"
	}
	return cmp.Or(strings.TrimSuffix(id, "-"), otherwise)
}

func unique(name string, taken func(string) bool) string {
	id := name
	for n := 2; taken != nil && taken(id); n++ {
		id = fmt.Sprint(name, "-", n)
	}
	return id
}

// IsID reports whether a draft's id is one that this package could have made, and so is safe in a file's name.
func IsID(id string) bool {
	return id != "" && id[0] != '-' && strings.Trim(id, "abcdefghijklmnopqrstuvwxyz0123456789-") == ""
}
