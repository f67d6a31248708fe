package mandate

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/redact"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// redactions reads the paths that p, whose rules are compiled, keeps out of the ledger. Their order means nothing.
func (c *compiler) redactions(document *value.Value, p *rule.Policy) *redact.List {
	list := document.Get("redact")
	if list.Is(value.String) {
		*list = value.Value{Kind: value.List, Key: list.Key, Line: list.Line, Items: []value.Value{*list}}
	}
	if list == nil || !c.Expect(list, value.List, "redact") || len(list.Items) == 0 {
		document.Delete("redact")
		return nil
	}
	if len(list.Items) > limit.RedactMaxPaths {
		c.Errorf(list, "too_large", "a mandate has a limit of %d paths to redact: name an object in place of its members", limit.RedactMaxPaths)
		return nil
	}
	known, sound, byText := c.knownPaths(p), len(c.Errors) == 0, map[string]value.Path{}
	for i := range list.Items {
		v := &list.Items[i]
		v.Key = "an entry of redact"
		path := c.path(v)
		if path == nil {
			continue
		}
		if byText[path.String()] = path; !c.ratified && known[redact.Name(path)] == "" {
			c.warnOfStranger(v, known)
		}
		if !sound {
			continue
		}
		if what, _ := p.Blinded(redact.At(path), true); what != "" {
			c.Errorf(v, "redacted_state", "%s cannot be redacted: %s. Take it out of redact, or drop that rule", v.Show(), what)
		}
	}
	var paths []value.Path
	list.Items = nil
	for _, text := range slices.Sorted(maps.Keys(byText)) {
		paths, list.Items = append(paths, byText[text]), append(list.Items, value.Text(text))
	}
	return redact.NewList(paths)
}

// knownPaths returns those of every tool's schema and of p's rules, by their names.
func (c *compiler) knownPaths(p *rule.Policy) map[string]string {
	if c.ratified {
		return nil // nobody reads its warnings
	}
	known := map[string]string{}
	for _, name := range c.registry.Names() {
		paths, _ := c.registry.Get(name).Paths() // it was flattened when it was registered
		for _, each := range paths {
			if path, err := value.ParsePath(each.Path); err == nil {
				known[redact.Name(path)] = cmp.Or(known[redact.Name(path)], each.Path)
			}
		}
	}
	for i := 0; i < len(p.Rules) && len(c.Errors) == 0; i++ {
		p.Rules[i].Fields(func(f *rule.Field) {
			if !f.OfCall && !strings.HasPrefix(redact.Name(f.Path), "arguments.") {
				known[redact.Name(f.Path)] = f.Path.String()
			}
		})
	}
	return known
}

func (c *compiler) warnOfStranger(v *value.Value, known map[string]string) {
	hint := ""
	if c.strangers++; c.strangers <= strangersMaxCount {
		bare := strings.TrimPrefix(strings.TrimPrefix(strings.TrimPrefix(v.Text, "metadata."), "arguments."), "args.")
		hint = source.Suggest(bare, slices.Sorted(maps.Values(known)))
	}
	c.Warnf(v, "unknown_field", "no registered tool has an argument %s, and a misspelt path redacts nothing%s", v.Show(), hint)
}
