package console

import (
	"fmt"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/workspace"
)

// windows are lengths of history. The first is what a ratification seals.
var windows = form.Options("30d", "The last 30 days", "24h", "The last 24 hours", "7d", "The last 7 days", "90d", "The last 90 days", "all", "All history")

func (v *visit) windowField(label string) *form.Control {
	return v.field(form.Control{Name: "last", Label: label, Options: windows})
}

func (v *visit) window() workspace.Window {
	if last := v.windowField("").Value; last != "all" {
		return workspace.Window{From: last}
	}
	return workspace.Window{}
}

func wizard(v *visit) error {
	tools, err := v.registry()
	if err != nil {
		return err
	}
	lists, err := v.suggestions(tools)
	if err != nil {
		return err
	}
	return v.show("wizard", data{
		"Title": "Wizard", "Model": v.host.DraftingModel() != nil, "Lists": lists,
		"Describe": v.fields(
			form.Control{Name: "describe", Label: "What should hold?", Type: form.Area, Required: true, Hint: "Such as: no payment above 25,000 EUR goes out without a person's approval."},
			form.Control{Name: "action", Label: "About this tool", Suggest: "tools", Hint: "With a registered tool, the rules are typed and you can edit them in a form."},
		),
		"Suggest": append(v.fields(
			form.Control{Name: "departments", Label: "For these departments", Suggest: "departments", Hint: "Leave it empty for all agents."},
		), v.windowField("Learn from")),
		"Paste": v.field(form.Control{Name: "yaml", Label: "Mandate", Type: form.Code, Required: true}),
	})
}

func describe(v *visit) error {
	drafted, err := v.workspace.Author(v.ctx, v.caller, v.host.DraftingModel(), workspace.AuthorRequest{Describe: v.typed("describe"), Action: v.typed("action")})
	if err != nil {
		return v.refuse("describe", err, wizard)
	}
	draft := workspace.Draft{Document: workspace.Document{Source: drafted.Source}}
	if drafted.Kind == "contract" {
		draft.Source = fmt.Sprintf("id: %q\npacks: [drafted]\n", drafted.ID)
		draft.Packs = evaluator.Packs{"drafted": {"contract.yaml": drafted.Source}}
	}
	return review(v, "describe", draft, nil, append([]string{"A model wrote this draft. Read every rule before you go on."}, drafted.Notes...))
}

func suggest(v *visit) error {
	s, err := v.workspace.Suggest(v.ctx, v.caller, workspace.SuggestRequest{Window: v.window(), Departments: form.Split(v.get("departments"))})
	if err != nil {
		return v.refuse("last", err, wizard)
	}
	evidence, notes := map[string]string{}, s.Notes
	for _, r := range s.Rules {
		evidence[r.RuleID] = r.Evidence
	}
	for _, o := range s.Outliers {
		notes = append(notes, o.Message)
	}
	return review(v, "last", workspace.Draft{Document: workspace.Document{Source: s.Source}}, evidence, notes)
}

func paste(v *visit) error {
	return review(v, "yaml", workspace.Draft{Document: workspace.Document{Source: strings.ReplaceAll(v.get("yaml"), "\r\n", "\n")}}, nil, nil)
}

var errCharter = fault.Malformed.Errorf("the form edits mandates: a charter is kept in a file, and ratified with `writ ratify`")

// review opens a draft in the form. What is wrong with it stands beside the field that it came from.
func review(v *visit, field string, draft workspace.Draft, evidence map[string]string, notes []string) error {
	valid, err := v.workspace.Validate(v.ctx, v.caller, workspace.ValidateRequest{Draft: draft})
	if err == nil && valid.Charter {
		err = errCharter
	}
	var e *editor
	if err == nil {
		e, err = v.editorOf(valid.Compiled().Policy, evidence)
	}
	if err != nil {
		return v.refuse(field, err, wizard)
	}
	e.values.Set("step", "review")
	e.values["notes"] = notes
	return e.show()
}
