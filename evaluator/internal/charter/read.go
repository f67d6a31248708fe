package charter

import (
	"bytes"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

var (
	charterInYAML = lazy.Regexp(`(?m)(^|\r)(["']?charter_dsl["']?\s*:|kind\s*:\s*["']?(agent|session)_charter|metadata:\s+charter_id\s*:)`)
	charterInJSON = lazy.Regexp(`(?s)^\s*\{(.*?[{,])?\s*"?charter_dsl"?\s*:`)
)

// Is reports whether a file is meant as a charter. document is nil if the text could not be parsed.
func Is(document *value.Value, text []byte) bool {
	if document == nil {
		text = decodedText(text)
		return bytes.Contains(text, []byte("charter")) && (charterInYAML().Match(text) || charterInJSON().Match(text))
	}
	count := func(keys ...string) int {
		return len(slices.DeleteFunc(keys, func(key string) bool { return document.Get(key) == nil }))
	}
	switch kind := document.Get("kind"); {
	case count("charter_dsl") > 0:
		return true
	case count("id", "rules", "packs", "decision") > 0: // a mandate, or a bare rule
		return false
	case kind != nil && slices.Contains(kindWords, value.Fold(kind.Text)):
		return true
	}
	return document.Get("metadata").Get("charter_id") != nil || count("charter_id", "registry", "sod", "permissions", "trace") > 1
}

// Given is what a charter is read with. Any of it may be missing.
type Given struct {
	Packs   contract.Packs   // beside the file, for its hooks
	Trees   contract.Trees   // which gains the hooks' expressions
	Tools   schemas.Registry // only for warnings about hooks
	Sealing bool             // the hash is about to be written, so whatever stands in its place is no error
}

// Read validates the charter in the file report.File. It returns the canonical JSON of its Form, of which
// value.Hash is the charter's hash, or nil after errors. The status is "" if it could not be read.
func Read(text []byte, given Given, report *source.Report) (normal []byte, status string) {
	r := &fileReader{
		Report: &source.Report{File: report.File}, given: given, refused: map[*value.Value]bool{},
		agentIDs: nameSet{}, roles: nameSet{}, actions: nameSet{}, registered: nameSet{}, ruleIDs: map[string]int32{},
	}
	defer report.Adopt(r.Report)
	document := r.parse(text)
	if !r.Expect(document, value.Object, "a charter") {
		return nil, ""
	}
	if document.Get("metadata") == nil && (document.Get("gate_bindings") != nil || document.Get("permission_policy") != nil) {
		r.Errors = nil
		r.Errorf(document, "compiled_form", "this is a compiled charter, which has no status and cannot be read back: give the file that it was compiled from")
		return nil, ""
	}
	r.document(document)
	if len(r.Errors)+len(r.hooks.report.Errors) == 0 {
		normal = r.normal(document)
	}
	r.checkHash(document.Get("metadata").Get("ratification"), normal)
	r.settle()
	if len(r.Errors) > 0 {
		return nil, r.status
	}
	return normal, r.status
}

// A fileReader fills in a Form, and goes on past each error. What it cannot read it leaves empty.
type fileReader struct {
	*source.Report
	given  Given
	form   Form
	status string
	hooks  hookShelf

	refused map[*value.Value]bool // texts with a forbidden token, of which nothing more is said
	skipped int                   // how often one of those was asked for

	agentIDs, roles, actions nameSet // that the agents declare
	registered               nameSet // tools
	ruleIDs                  map[string]int32
	noGlass                  bool // break-glass has been read, and is not enabled

	entryNodes, allowNodes []*value.Value // in step with the form's lists, until those are sorted
}

func (r *fileReader) document(v *value.Value) {
	r.scan(v, v.Get("metadata").Get("ratification").Get("hash"))
	r.mapping(v, "a charter", "missing_block", "charter_dsl kind metadata agents registry constraints sod permissions trace", "break_glass")
	if dsl := v.Get("charter_dsl"); r.usable(dsl) && dsl.Text != dslVersion {
		r.Errorf(dsl, "bad_dsl_version", "charter_dsl must be %q, not %s", dslVersion, dsl.Show())
	}
	r.form.DSL, r.form.Kind = dslVersion, r.word(v.Get("kind"), "bad_kind", kindWords...)
	r.metadata(v.Get("metadata"))

	before := len(r.Errors) + r.skipped
	r.agents(v.Get("agents"))
	r.registry(v.Get("registry"))
	r.checkRegistered(v.Get("agents"))
	r.breakGlass(v.Get("break_glass"))
	r.permissions(v.Get("permissions"))
	// Advice that rests on a block with an error would only repeat that error.
	sound := len(r.Errors)+r.skipped == before && len(r.form.Agents) > 0 && !r.Full()

	r.constraints(v.Get("constraints"))
	r.duties(v.Get("sod"))
	r.trace(v.Get("trace"))
	if sound {
		r.checkUse(v)
	}
}

// normal sorts the lists of mappings. Lists of names were sorted as they were read.
func (r *fileReader) normal(document *value.Value) []byte {
	f := &r.form
	slices.SortFunc(f.Agents, func(a, b Agent) int { return strings.Compare(a.ID, b.ID) })
	slices.SortFunc(f.Bindings, func(a, b Binding) int { return strings.Compare(a.ID, b.ID) })
	slices.SortFunc(f.Duties.Rules, func(a, b Pair) int { return strings.Compare(a.ID, b.ID) })
	for _, rules := range [][]Permission{f.Permissions.Allow, f.Permissions.Deny} {
		slices.SortFunc(rules, func(a, b Permission) int { return strings.Compare(a.ID, b.ID) })
	}
	slices.SortFunc(f.Registry, func(a, b Entry) int {
		if order := slices.Compare([]string{a.Category, a.Value, a.Scope, a.ScopeID, a.Reason}, []string{b.Category, b.Value, b.Scope, b.ScopeID, b.Reason}); order != 0 {
			return order
		}
		return slices.Compare(a.EvidenceRefs, b.EvidenceRefs)
	})
	text, err := json.Marshal(f)
	var tree value.Value
	if err == nil {
		tree, err = value.Parse(text, limit.DocumentMaxLevels)
	}
	if err != nil {
		r.Errorf(document, "syntax", "the charter cannot be written as JSON: %s", err)
		return nil
	}
	if text = tree.Canonical(); len(text) > limit.PolicyMaxBytes {
		r.Errorf(document, "too_large", "compiled, the charter is larger than the limit of %d MiB", limit.PolicyMaxBytes/limit.MiB)
		return nil
	}
	return text
}

// settle adds what was found in the hooks' files, and holds an accepted charter to having no warning.
func (r *fileReader) settle() {
	if r.status == "accepted" {
		for _, report := range []*source.Report{r.Report, &r.hooks.report} {
			for i := range report.Warnings {
				report.Warnings[i].Message = "an accepted charter may have no warning: " + report.Warnings[i].Message
			}
			report.Errors, report.Warnings = append(report.Errors, report.Warnings...), nil
		}
		slices.SortStableFunc(r.Errors, func(a, b source.Diagnostic) int { return a.Line - b.Line })
	}
	r.Adopt(&r.hooks.report)
}
