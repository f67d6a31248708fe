package console

import (
	"cmp"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (v *visit) askCard() data {
	return data{
		"Model": v.workspace.Model != nil, "ByCall": v.Form.Has("agent"),
		"Question": v.field(form.Control{Name: "question", Label: "Question", Required: true, Hint: "Such as: may payments pay 30,000 EUR for fuel?"}),
		"Call": v.fields(
			form.Control{Name: "agent", Label: "Agent", Required: true},
			form.Control{Name: "tool", Label: "Tool", Required: true},
			form.Control{Name: "arguments", Label: "Arguments", Type: form.Code, Hint: "As JSON or YAML, such as amount: 30000"},
		),
	}
}

func askPage(v *visit) error { return showAnswer(v, nil) }

func showAnswer(v *visit, asked *workspace.Asked) error {
	card := v.askCard()
	card["Asked"] = asked
	return v.show("ask", data{"Title": "Ask", "Ask": card})
}

func ask(v *visit) error {
	asked, err := v.workspace.Ask(v.ctx, v.caller, workspace.AskRequest{Question: v.typed("question")})
	if err != nil {
		return v.refuse("question", err, askPage)
	}
	return showAnswer(v, asked)
}

func preflight(v *visit) error {
	call, report := value.Value{Kind: value.Object}, new(source.Report)
	for _, name := range []string{"agent", "tool"} {
		if err := limit.CheckName("the "+name, v.typed(name)); err != nil {
			return v.refuse(name, err, askPage)
		}
		call.Set(name, value.Text(v.typed(name)))
	}
	arguments := source.Parse("", []byte(cmp.Or(v.typed("arguments"), "{}")), report)
	if !report.Expect(arguments, value.Object, "this") {
		return v.refuse("arguments", report.Err(fault.Malformed), askPage)
	}
	call.Set("arguments", *arguments)
	parsed, err := events.ParseCall(call.Canonical())
	if err != nil {
		return v.refuse("arguments", err, askPage)
	}
	plan, err := v.workspace.Preflight(v.ctx, v.caller, []*events.Call{parsed})
	if err != nil {
		return v.refuse("arguments", err, askPage)
	}
	return showAnswer(v, &workspace.Asked{Call: call.Canonical(), Answer: plan.Steps[0]})
}
