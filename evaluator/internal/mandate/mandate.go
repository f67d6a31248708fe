// Package mandate compiles mandates to the rule form. It reports every error that it can find, and
// rewrites the document into its normal form as it goes: words in one letter case, each rule with
// its id, and no key that only states a default.
package mandate

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// Given is what a mandate is compiled against.
type Given struct {
	Tools    schemas.Registry
	Packs    contract.Packs
	Trees    contract.Trees // it gains those that it lacks
	Ratified bool
}

type compiler struct {
	*source.Report
	registry schemas.Registry
	ratified bool // the document is a normal form, whose numbers are written out in full

	tools  map[*schemas.Tool]*tool
	fields map[string]*rule.Field

	strangers int // action types that name no registered tool
	guards    int
}

// Compile checks document, the content of the report's file. The result means nothing if the report
// has errors.
func Compile(document *value.Value, given Given, report *source.Report) *rule.Policy {
	file := report.File
	c := &compiler{Report: report, registry: given.Tools, ratified: given.Ratified, tools: map[*schemas.Tool]*tool{}, fields: map[string]*rule.Field{}}
	if document.Get("constraints") != nil || document.Is(value.List) && len(document.Items) > 0 && document.Items[0].Get("constraints") != nil {
		c.Errorf(document, "misplaced", "this is a contract, not a mandate: put it in a folder packs/NAME, and name that pack in a mandate that stands beside packs")
		return nil
	}
	if document.Is(value.List) || document.Get("type") != nil {
		if wrapRules(file, document); document.Levels() > limit.DocumentMaxLevels {
			c.Errorf(document, "too_deep", "as a mandate, these rules nest deeper than the limit of %d levels", limit.DocumentMaxLevels)
			return nil
		}
	}
	if !c.Expect(document, value.Object, "a mandate") {
		return nil
	}
	c.Keys(document, "a mandate", "id", "description", "agents", "departments", "status", "mode", "unknown_agent", "escalation", "escalate_fallback", "redact", "rules",
		"packs", "limits", "ceilings", "case", "tools", "unknown_tool")

	p := &rule.Policy{ID: c.ID(c.Need(document, "a mandate", "id")), Status: c.status(document)}
	p.Description = c.Prose(document, "description")
	p.Agents, p.Departments = c.governed(document, "agents"), c.governed(document, "departments")
	p.Shadow, p.Wary = c.Choose(document, "mode", "enforce", "shadow") == "shadow", c.Choose(document, "unknown_agent", "allow", "block") == "block"
	p.ResolveWait, p.UseWait = c.terms(document)
	if c.Choose(document, "escalate_fallback", "deny", "allow") == "allow" {
		p.Fallback = events.Allow
	}
	p.Rules = c.rules(document)
	for _, t := range c.tools {
		p.Schemas = append(p.Schemas, t.SchemaRef)
	}
	advising := given.Tools
	if given.Ratified {
		advising = nil // nobody reads its warnings
	}
	contract.Compile(document, p, given.Packs, given.Trees, advising, report)
	if p.Redact = c.redactions(document, p); len(p.Rules) == 0 && !p.Wary && p.Redact == nil && len(c.Errors) == 0 {
		c.Warnf(document, "no_rules", "the mandate has no rules: it stops nothing unless it is paused")
	}
	if p.Setting != nil {
		p.Schemas = append(p.Schemas, p.Setting.Know(given.Tools)...)
	}
	slices.SortFunc(p.Schemas, func(a, b events.SchemaRef) int { return strings.Compare(a.Name, b.Name) })
	p.Schemas = slices.Compact(p.Schemas)
	return p
}

// wrapRules turns a bare rule, or a list of rules, into a mandate named after its file.
func wrapRules(file string, document *value.Value) {
	rules := *document
	if !rules.Is(value.List) {
		rules = value.Value{Kind: value.List, Line: document.Line, Items: []value.Value{rules}}
	}
	*document = value.Value{Kind: value.Object, Line: rules.Line}
	if base := path.Base(strings.ReplaceAll(file, `\`, "/")); file != "" {
		document.Set("id", value.Value{Kind: value.String, Line: rules.Line, Text: strings.TrimSuffix(base, path.Ext(base))})
	}
	document.Set("rules", rules)
}

func (c *compiler) status(document *value.Value) string {
	v := document.Get("status")
	if !c.Expect(v, value.Scalar, "status") {
		return ""
	}
	if value.Fold(v.Text) == "active" {
		document.Delete("status")
		return ""
	}
	c.Warnf(v, "inactive", "status is %s, not active: this mandate blocks every call that it governs", v.Show())
	if v.Kind = value.String; v.Text == "" {
		return `""`
	}
	return v.Show()
}

// governed reads a list whose order means nothing.
func (c *compiler) governed(document *value.Value, key string) map[string]bool {
	v := document.Get(key)
	names := slices.Compact(slices.Sorted(slices.Values(c.Names(v))))
	if v.Is(value.List) && len(v.Items) == 0 {
		c.Warnf(v, "empty_list", "%s is empty, which is the same as leaving it out", key)
		document.Delete(key)
		return nil
	}
	set := make(map[string]bool, len(names))
	for i, name := range names {
		set[name], v.Items[i] = true, value.Text(name)
	}
	if len(names) > 0 {
		v.Items = v.Items[:len(names)]
	}
	return set
}

func (c *compiler) rules(document *value.Value) []*rule.Rule {
	list := document.Get("rules")
	if list == nil || list.Is(value.List) && len(list.Items) == 0 {
		document.Delete("rules")
		return nil
	}
	if !c.Expect(list, value.List, "rules") {
		return nil
	}
	var rules []*rule.Rule
	lines, budgets := map[string]int32{}, map[string]*rule.Rule{}
	for i := 0; i < len(list.Items) && !c.Full(); i++ {
		v := &list.Items[i]
		if !c.Expect(v, value.Object, "a rule") {
			continue
		}
		r := c.rule(v, i+1)
		switch line, taken := lines[r.ID]; {
		case r.ID == rule.StatusID || r.ID == rule.PausedID:
			c.Errorf(v.Get("id"), "duplicate_id", "the rule id %q belongs to the kill switch: choose another", r.ID)
		case r.ID == rule.UnknownAgentID || r.ID == rule.UnknownToolID && !c.ratified:
			c.Errorf(v.Get("id"), "duplicate_id", "the rule id %q belongs to the setting of that name: choose another", r.ID)
		case taken && r.ID != "":
			c.Errorf(v.Get("id"), "duplicate_id", "the rule id %s is taken by the rule at line %d", value.Quote(r.ID), line)
		}
		c.checkCurrencies(v, r, budgets)
		rules, lines[r.ID] = append(rules, r), v.Line
	}
	return rules
}

// ruleKeys are those that a rule of any type may have.
func ruleKeys() []string { return []string{"id", "type", "decision", "reason", "action_types"} }

func (c *compiler) rule(v *value.Value, position int) *rule.Rule {
	r := new(rule.Rule)
	kind := c.Need(v, "a rule", "type")
	ruleType := c.Choice(kind, "argument", "metadata", "action_type", "sequence", "content_pattern", "temporal", "semantic")
	if v.Get("id") == nil && ruleType != "" {
		v.Set("id", value.Value{Kind: value.String, Line: v.Line, Text: fmt.Sprintf("%s-%d", ruleType, position)})
	}
	r.ID = c.ID(v.Get("id"))
	_ = r.Verdict.UnmarshalText([]byte(c.Choice(c.Need(v, "a rule", "decision"), "block", "escalate", "allow"))) // Choice has reported it
	if r.Reason = c.Prose(v, "reason"); len(r.Reason) > limit.ReasonMaxBytes {
		c.Errorf(v.Get("reason"), "too_large", "the reason is longer than the limit of %d bytes", limit.ReasonMaxBytes)
	}
	r.Only = c.patterns(v.Get("action_types"))

	common, what := ruleKeys(), "a rule of type "+ruleType
	switch ruleType {
	case "argument", "metadata":
		c.Keys(v, what, append(common, "tool", "conditions", "on_missing")...)
		c.argumentRule(v, r, ruleType == "metadata")
	case "sequence":
		c.Keys(v, what, append(common, "conditions", "on_missing")...)
		c.sequenceRule(v, r)
	case "content_pattern":
		selectAny(r)
		c.contentRule(v, r)
	case "temporal":
		selectAny(r)
		c.temporalRule(v, r)
	case "semantic":
		selectAny(r)
		c.guardRule(v, r)
	case "action_type":
		c.Keys(v, what, common...)
		c.Need(v, what, "action_types")
		r.Actions, r.Only = r.Only, nil
	}
	return r
}

func (c *compiler) patterns(v *value.Value) (patterns rule.Patterns) {
	for _, name := range c.Names(v) {
		patterns = append(patterns, c.glob(v, name))
	}
	if v.Is(value.List) && len(v.Items) == 0 {
		c.Errorf(v, "empty_list", "%s is empty, so the rule could never fire", v.Key)
	}
	return patterns
}

// ignoresMissing reads on_missing, which overrides what an enclosing rule or group says.
func (c *compiler) ignoresMissing(object *value.Value, inherited bool) bool {
	if inherited {
		return c.Choose(object, "on_missing", "ignore", "violation") == "ignore"
	}
	return c.Choose(object, "on_missing", "violation", "ignore") == "ignore"
}
