package contract

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/expr"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

type compiler struct {
	setting  *rule.Setting
	trees    Trees
	registry schemas.Registry // only for warnings
	paths    map[*schemas.Tool][]schemas.Path

	post        bool              // the contract at hand is judged on an outcome
	contractIDs map[string]string // with the place of each
	ruleIDs     map[string]bool
	constraints int
	strangers   int             // names of tools that were looked for in vain
	bytes       int             // of the packs' files
	read        map[string]bool // limits and ceilings
	optional    map[string]bool // those that it lacks, and that a contract does without
}

func newCompiler(trees Trees, tools schemas.Registry) *compiler {
	return &compiler{
		setting: &rule.Setting{Mandate: value.Value{Kind: value.Object}}, trees: trees, registry: tools, paths: map[*schemas.Tool][]schemas.Path{},
		contractIDs: map[string]string{}, ruleIDs: map[string]bool{}, read: map[string]bool{}, optional: map[string]bool{},
	}
}

// Compile adds to p what the mandate's packs, limits, ceilings, case, tools and unknown_tool say.
func Compile(mandate *value.Value, p *rule.Policy, packs Packs, trees Trees, tools schemas.Registry, report *source.Report) {
	r := reader{report, newCompiler(trees, tools)}
	for _, taken := range p.Rules {
		r.ruleIDs[taken.ID] = true
	}
	for _, key := range []string{"limits", "ceilings"} {
		if v := r.mapping(mandate, key); v != nil {
			r.setting.Mandate.Set(key, *v)
		}
	}
	r.setting.Case = r.mapping(mandate, "case")
	r.tools(r.mapping(mandate, "tools"))

	before := len(p.Rules)
	if verdict := r.Choose(mandate, "unknown_tool", "allow", "block", "escalate"); verdict != "allow" {
		unknown := &rule.Rule{
			ID: rule.UnknownToolID, Actions: anyCall, Reason: "the mandate does not know this tool",
			Must: &rule.Constraint{Rule: &expr.Node{Op: expr.Name, Path: []string{"tool", "is_known"}}, Summary: "a call of any tool that is in no family and had no schema at ratification"},
		}
		_ = unknown.Verdict.UnmarshalText([]byte(verdict)) // Choose has checked it
		p.Rules, r.setting.ReadsKnown = append(p.Rules, unknown), true
	}
	if p.Rules = append(p.Rules, r.packs(mandate, packs)...); len(p.Rules) > before {
		p.Setting = r.setting
	}
	for _, key := range []string{"limits", "ceilings", "case", "tools"} {
		if v := mandate.Get(key); v != nil && p.Setting == nil && len(r.Errors) == 0 {
			r.Warnf(v, "unused", "only contracts read %s, and this mandate names no pack", key)
		}
	}
	r.findSlips()
}

// mapping reads an optional mapping of anything. The result shares its members with the document.
func (r reader) mapping(mandate *value.Value, key string) *value.Value {
	v := mandate.Get(key)
	if v.Is(value.Null) || !r.Expect(v, value.Object, key) || len(v.Items) == 0 {
		mandate.Delete(key)
		return nil
	}
	r.checkNumbers(v)
	return new(*v)
}

// checkNumbers refuses what would read differently once the normal form has written it out in full.
func (r reader) checkNumbers(v *value.Value) {
	if v.Is(value.Number) {
		_, fits := value.ParseComparable(v.Text)
		if fits {
			_, fits = value.ParseComparable(string(v.Canonical()))
		}
		if !fits {
			r.Errorf(v, "bad_value", "written out, %s passes the limit of %d digits", v.Show(), limit.NumberMaxDigits)
		}
	}
	for i := range v.Items {
		r.checkNumbers(&v.Items[i])
	}
}

func (r reader) tools(v *value.Value) {
	if v == nil {
		return
	}
	for i := range v.Items {
		tool := &v.Items[i]
		if err := limit.CheckName("a tool's name", tool.Key); err != nil {
			r.Errorf(tool, "bad_name", "%s", err)
		} else if tool.Is(value.List) && len(tool.Items) == 0 {
			r.Errorf(tool, "empty_list", "the tool %s has no family: give it other if none fits", value.Quote(tool.Key))
		}
		r.setting.Tools.Add(rule.Patterns{rule.Glob(tool.Key)}, i)
		r.setting.Families = append(r.setting.Families, r.families(tool))
	}
	r.setting.ToolsHash = value.Hash(v.Canonical())
}

// findSlips warns of a limit that no contract reads, where one does without another.
func (r reader) findSlips() {
	wanted := slices.Sorted(maps.Keys(r.optional))
	for _, section := range r.setting.Mandate.Items {
		for _, member := range section.Items[:min(len(section.Items), suggestMaxNames)] {
			name := "mandate." + section.Key + "." + member.Key
			meant := slices.IndexFunc(wanted, func(other string) bool {
				return strings.HasPrefix(other, "mandate."+section.Key+".") || strings.HasSuffix(other, "."+member.Key)
			})
			if meant >= 0 && !r.read[name] {
				r.Warnf(&member, "unknown_name", "no contract reads %s%s", name, cmp.Or(source.Suggest(name, wanted), "; did you mean "+value.Quote(wanted[meant])+"?"))
			}
		}
	}
}
