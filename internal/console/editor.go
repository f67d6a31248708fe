package console

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/schemas"
)

// A longer draft shows each rule as its sentence, until it is opened.
const unfoldedRules = 5

// An editor holds a draft for the length of a request.
type editor struct {
	*visit
	values url.Values
	tools  schemas.Registry
	focus  string // the rule or the condition that was just changed

	form   *form.Form
	valid  *workspace.Validation // nil unless it could be ratified
	others []string              // the errors that have no field
}

// editor reads the form's own fields or, on a later page, the one field that carries them all.
func (v *visit) editor() (e *editor, err error) {
	e = &editor{visit: v, values: maps.Clone(v.PostForm)}
	if v.PostForm.Has("draft") {
		if e.values, err = url.ParseQuery(v.PostForm.Get("draft")); err != nil {
			return nil, fault.Malformed.Errorf("the draft cannot be read: %w", err)
		}
	}
	e.values.Del("edit")
	e.tools, err = v.registry()
	return e, err
}

func (v *visit) editorOf(normal []byte, evidence map[string]string) (e *editor, err error) {
	e = &editor{visit: v}
	if e.tools, err = v.registry(); err == nil {
		e.values, err = form.Load(normal, evidence, e.tools)
	}
	return e, err
}

func build(v *visit) error {
	if v.has("policy") {
		return editPolicy(v)
	}
	e, err := v.editorOf([]byte("{}"), nil)
	if err == nil && v.has("tool") {
		e.focus, err = form.Edit(e.values, "add:typed", e.tools)
		e.values.Set(e.focus+".tool", v.get("tool"))
	}
	if err != nil {
		return err
	}
	return e.show()
}

// editPolicy notes which version the draft begins from, since another may be ratified meanwhile.
func editPolicy(v *visit) error {
	p, err := v.workspace.Policy(v.ctx, v.caller, v.get("policy"), v.policyQuery())
	if err != nil {
		return err
	} else if p.Charter {
		return errCharter
	}
	e, err := v.editorOf(p.Source, nil)
	if err != nil {
		return err
	}
	if e.values.Set("base", p.PolicyID); !p.Shadow {
		e.values.Set("base-version", strconv.Itoa(p.Version))
	} else if v.has("enforce") {
		e.values.Del("mode")
	}
	return e.show()
}

// edit replies with 200 to a draft that has errors: they are what was asked for.
func edit(v *visit) error {
	e, err := v.editor()
	if err != nil {
		return err
	}
	if v.has("edit") {
		e.values.Del("insist")
		if e.focus, err = form.Edit(e.values, v.get("edit"), e.tools); err == nil && strings.HasPrefix(v.get("edit"), "rule:") {
			e.values.Set(e.focus+".note", "From a probe. Its numbers are the strictest that make sense: raise them to what your agents need.")
		}
	}
	if err := v.blame(noField, err); err != nil {
		return err
	}
	return e.show()
}

func (e *editor) draft() workspace.Draft {
	return workspace.Draft{Document: workspace.Document{Source: e.form.YAML}}
}

// check lays out the form, and has the compiler judge it.
func (e *editor) check() (err error) {
	if e.form, err = form.Build(e.values, e.tools); err != nil {
		return err
	}
	e.valid, e.others = nil, nil
	if len(e.form.Cards) > 0 || e.form.Rest.Value != "" {
		valid, err := e.workspace.Validate(e.ctx, e.caller, workspace.ValidateRequest{Draft: e.draft()})
		switch refused := new(workspace.Refused); {
		case err == nil:
			if e.others = e.form.Mark(nil, valid.Warnings); e.form.Complete() {
				e.valid = valid
			}
		case !errors.As(err, &refused) && !errors.Is(err, fault.Invalid) && !errors.Is(err, fault.TooLarge):
			return err
		case source.ErrorsIn(err) == nil:
			e.others = []string{err.Error()}
		default:
			e.others = e.form.Mark(source.ErrorsIn(err), refused.Warnings)
		}
	}
	if e.values.Has("insist") {
		e.form.Insist()
	}
	return nil
}

// insist shows the form again, with every empty field marked.
func (e *editor) insist() error {
	e.values.Set("insist", "yes")
	e.focus = "fault"
	return e.show()
}

func (e *editor) show() error {
	lists, err := e.suggestions(e.tools)
	if err = cmp.Or(err, e.check()); err != nil {
		return err
	}
	carried := url.Values{}
	for _, name := range []string{"step", "insist", "base", "base-version"} {
		if e.values.Has(name) {
			carried.Set(name, e.values.Get(name))
		}
	}
	d := data{
		"Title": "Build it yourself", "Form": e.form, "Kinds": form.Kinds, "Valid": e.valid, "Others": e.others, "Faulty": e.form.Faulty(),
		"Few": len(e.form.Cards) <= unfoldedRules, "Fresh": e.Method == http.MethodGet, "Focus": e.focus, "Lists": lists, "Carried": carried, "Notes": e.values["notes"],
	}
	if e.values.Get("step") == "review" {
		d["Title"], d["Review"], d["Section"] = "Review the draft", true, "wizard"
	} else if e.values.Has("base") {
		d["Title"] = "Edit " + e.values.Get("base")
	}
	return e.visit.show("build", d)
}

// suggestions are the names that a field offers as one types, by the name of their list.
func (v *visit) suggestions(tools schemas.Registry) (map[string][]string, error) {
	list, err := v.workspace.Agents(v.ctx, v.caller)
	if err != nil {
		return nil, err
	}
	few := func(names []string) []string { return names[:min(len(names), limit.FormMaxOptions)] }
	return map[string][]string{"tools": few(tools.Names()), "departments": few(slices.Sorted(maps.Keys(departmentsOf(list))))}, nil
}

func draftFile(v *visit) error {
	e, err := v.editor()
	if err == nil {
		err = e.check()
	}
	if err != nil {
		return err
	} else if e.valid == nil {
		return e.insist()
	}
	return v.download(e.valid.PolicyID+".yaml", "application/yaml", []byte(e.form.YAML))
}
