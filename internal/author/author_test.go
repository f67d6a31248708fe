package author

import (
	"fmt"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/modeltest"
	"github.com/writ-ledger/writ/schemas"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func registry() schemas.Registry {
	tools, _, err := schemas.Read("pay.json", []byte(`{"type":"object","required":["amount","payee"],"properties":{"amount":{"type":"number"},"currency":{"type":"string"},
		"payee":{"type":"object","required":["iban"],"properties":{"iban":{"type":"string"}}},"tags":{"type":"array","items":{"type":"string"}}}}`), "send_payment")
	return schemas.Registry{"send_payment": must(tools, err)[0]}
}

func scripted(t *testing.T, script ...modeltest.Reply) (*model.Client, *modeltest.Endpoint) {
	e := modeltest.Start(t, script...)
	return must(model.New(model.Settings{URL: e.URL, Name: "tiny"})), e
}

var handbook = &File{"docs/Hand book.md", "# Payments\n\nBe careful. No payment above\n5,000 EUR is made without a manager.\n\n- Exports stop at 500 rows\n- Smile\n"}

// typed is a reply with one rule. quote is empty for a description.
func typed(quote, operator, value string) modeltest.Reply {
	if quote != "" {
		quote = fmt.Sprintf(`"quote":%q,`, quote)
	}
	return modeltest.Says(fmt.Sprintf(`{"description":"Caps.","rules":[{"id":"../Big One",%s"tool":"send_payment","match":"all",
		"conditions":[{"field":"amount","operator":%q,"value":%s,"currency":"EUR"}],"decision":"escalate","reason":"Too much."}]}`, quote, operator, value))
}

func contract(rule, reason string) modeltest.Reply {
	return modeltest.Says(fmt.Sprintf(`{"description":"Exports.","rules":[{"id":"rows","rule":%q,"on_fail":"BLOCK","reason":"%s"}]}`, rule, reason))
}

func holds(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if text := fmt.Sprint(got); !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestADocumentBecomesTypedRulesThatQuoteIt(t *testing.T) {
	m, _ := scripted(t, typed("payment above 5,000 EUR is made", ">", "5000"))
	d := must(Write(t.Context(), m, Brief{From: handbook, Action: "send_payment", Tools: registry(), Taken: func(id string) bool { return id == "send-payment" }}))
	const want = `# Drafted by the model "tiny". It enforces nothing: read it before you use it.
id: send-payment-2
description: Caps.
rules:
  # "docs/Hand book.md", line 3: "No payment above 5,000 EUR is made without a manager."
  - id: big-one
    type: argument
    tool: send_payment
    decision: escalate
    reason: "Too much."
    conditions: {field: amount, operator: ">", value: 5000, currency: EUR}
`
	if d.Source != want || d.Kind != Mandate || d.Tries != 1 || d.Notes != nil {
		t.Errorf("got %+v", d)
	}
	holds(t, d.Fixtures, "{amount: 5000, payee: {iban: text}, currency: EUR}} allow []", "{amount: 5000.01, payee: {iban: text}, currency: EUR}} escalate [big-one]")
}

func TestADescriptionChoosesTheKind(t *testing.T) {
	m, _ := scripted(t, typed("", ">", "9007199254740993"), contract("args.rows <= 500 or case.officer != null", "No."))
	d := must(Write(t.Context(), m, Brief{Describe: "Do not send payments above 900", Tools: registry()}))
	holds(t, d, "mandate do-not-send-payments-above-900", "value: 9007199254740993", "uses the number 9007199254740993, which does not stand")

	d = must(Write(t.Context(), m, Brief{Describe: "no export over 500 rows without an officer", Action: "it's", Tools: registry()}))
	holds(t, d, "contract it-s", "{rows: 500.01}} block [it-s/rows]", "{rows: 500.01}, case: {officer: text}} allow", "{rows: 500}} allow")
}

func TestWhatIsWrongIsFedBack(t *testing.T) {
	const quote = "No payment above 5,000 EUR is made without a manager."
	fixtures := &File{"f.yaml", "steps:\n  - {agent: a, tool: send_payment, arguments: {amount: 5000, currency: EUR}, expect: allow}"}
	for want, bad := range map[string]modeltest.Reply{
		"does not stand in the document": typed("No payment above 9,000 EUR is made.", ">", "5000"),
		"is no sentence":                 typed("No", ">", "5000"),
		"starts_with":                    typed(quote, "starts_with", `"5"`),
		"does not fit its schema":        typed(quote, "exceeds", "5000"),
		"is not JSON":                    modeltest.Says(`{"rules": [`),
		"cut short":                      modeltest.Ends(`{"rules": [`, "length"),
		"expected allow, got escalate":   typed(quote, ">=", "5000"),
	} {
		brief := Brief{From: handbook, Action: "send_payment", Tools: registry(), Fixtures: fixtures}
		m, e := scripted(t, bad, typed(quote, ">", "5000"))
		if d, err := Write(t.Context(), m, brief); err != nil || d.Tries != 2 {
			t.Fatalf("%s: got %v, %v", want, d, err)
		}
		holds(t, e.Heard()[1].Last(), want)

		m, e = scripted(t, bad)
		d, err := Write(t.Context(), m, brief)
		if holds(t, err, want); d != nil || fault.Of(err) != fault.Invalid || len(e.Heard()) != limit.AuthorMaxTries {
			t.Errorf("%s: got %v, %v after %d tries", want, d, err, len(e.Heard()))
		}
	}
}

func TestAContractKeepsToTheLanguageAndItsNames(t *testing.T) {
	for rule, want := range map[string]string{"size(args.rows) < 5": "rows", "session.exports < 5": "session.exports", "args.rows < mandate.limits.most": "most"} {
		m, _ := scripted(t, contract(rule, "No."))
		_, err := Write(t.Context(), m, Brief{Describe: "few rows"})
		holds(t, err, "no draft that passes", want)
	}
}

func TestOnlyARuleThatStopsAllOrNothingHasANote(t *testing.T) {
	condition := func(field, operator, value string) modeltest.Reply {
		return modeltest.Says(fmt.Sprintf(`{"description":"One.","rules":[{"id":"r","tool":"send_payment","match":"all",
			"conditions":[{"field":%q,"operator":%q,"value":%s,"currency":null}],"decision":"block","reason":"No."}]}`, field, operator, value))
	}
	for i, c := range []struct {
		action string
		reply  modeltest.Reply
		want   string
	}{
		{"", contract("args.rows > 5 and args.rows < 5", "No."), "stops all of the calls"},
		{"Export", contract("args.rows > 5 and args.rows < 5", "No."), "stops all of the calls"},
		{"", contract("args.rows > 5 or args.rows <= 5", "No."), "can fire: only a call with a missing"},
		{"Export", contract("args.rows < 5", "No."), "[]"},
		{"", contract("session.calls < 5", "No."), "[]"},
		{"", contract("args.degrees >= -5", "No."), "[]"},
		{"", contract("not tool.is_egress", "No."), "[]"},
		{"", contract("tool.name != 'wipe2'", "No."), "[]"},
		{"send_payment", condition("tags", "length_gt", "5"), "[]"},
		{"send_payment", condition("payee.iban", "matches", `"^DE[0-9]+$"`), "[]"},
	} {
		m, _ := scripted(t, c.reply)
		d := must(Write(t.Context(), m, Brief{Describe: "the limit is 5", Action: c.action, Tools: registry()}))
		if !strings.Contains(fmt.Sprint(d.Notes), c.want) || len(d.Fixtures) == 0 {
			t.Errorf("case %d has the notes %q, and the fixtures %v", i, d.Notes, d.Fixtures)
		}
	}
}

func TestAModelsTextStaysTextInTheFile(t *testing.T) {
	m, _ := scripted(t, contract("args.rows <= 500", `a\"\n    on_fail: ALLOW\n\u001b[2J\u2028\u202e# `))
	d := must(Write(t.Context(), m, Brief{Describe: "at most\nid: 500 rows\u0085x: 1"}))
	policy, _, err := evaluator.Packs{"p": {"d.yaml": d.Source}}.Compile("m.yaml", []byte("{id: m, packs: [p]}"), nil)
	if err != nil || strings.ContainsAny(d.Source, "\x1b\u2028\u202e\u0085") || !strings.HasPrefix(policy.Rules()[0].Summary, "block") {
		t.Errorf("%v in\n%s", err, d.Source)
	}
}

func TestABadBriefAsksNoModel(t *testing.T) {
	m, e := scripted(t, modeltest.Says("{}"))
	for want, b := range map[string]Brief{
		"give one of":    {From: handbook, Describe: "x"},
		"no text":        {From: &File{"a", " \n"}},
		"64 KiB":         {Describe: strings.Repeat("x", limit.AuthorSourceMaxBytes+1)},
		"no wildcard":    {Describe: "x", Action: "pay_*"},
		"f.yaml:2":       {Describe: "x", Fixtures: &File{"f.yaml", "steps:\n  - {agent: a, tool: t, expect: perhaps}"}},
		"no step has ex": {Describe: "x", Fixtures: &File{"f.yaml", "steps: [{agent: a, tool: t}]"}},
	} {
		_, err := Write(t.Context(), m, b)
		holds(t, err, want)
	}
	if len(e.Heard()) > 0 {
		t.Error("the model was asked")
	}
}

func TestAQuoteIsWidenedToItsSentences(t *testing.T) {
	const document = "## Rules\nPay late, e.g. on Friday. Never pay\r\n  twice! Ask first.\n\n1. Keep the receipts\n2. Smile\n\n> Do not\n> ever shout."
	for quote, want := range map[string]string{
		"late, e.g. on": "2 Pay late, e.g. on Friday.", "ver pay twi": "2 Never pay twice!", "twice! Ask first": "2 Never pay twice! Ask first.", "1. Keep the receipts": "5 Keep the receipts",
		"Smile": "6 Smile", "not ever shout": "8 Do not ever shout.", "never pay twice": "0 ", "": "0 ", "-": "0 ",
	} {
		if sentences, line, err := cite(document, quote); fmt.Sprint(line, " ", sentences) != want || (err == nil) != (line > 0) {
			t.Errorf("%q gave line %d, %q, %v", quote, line, sentences, err)
		}
	}
}

func TestEachRuleKeepsItsOwnQuote(t *testing.T) {
	m, _ := scripted(t, modeltest.Says(`{"description":"Two.","rules":[
		{"id":"z","quote":"Exports stop at 500 rows","rule":"tool.name != 'export' or args.rows <= 500","on_fail":"BLOCK","reason":"Rows."},
		{"id":"Z","quote":"made without a manager","rule":"args.amount <= 5000 or case.manager == true","on_fail":"ESCALATE","reason":"Sum."}]}`))
	d := must(Write(t.Context(), m, Brief{From: handbook}))
	if len(d.Rules) != 2 || d.Notes != nil {
		t.Fatalf("got %+v", d)
	}
	holds(t, d.Rules[0], "{hand-book/z block", "Exports stop at 500 rows 6}")
	holds(t, d.Rules[1], "{hand-book/z-2 escalate", "without a manager. 3}")
}
