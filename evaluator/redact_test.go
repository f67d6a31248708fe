package evaluator_test

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

func hiding(t testing.TB, paths string) *evaluator.Policy {
	t.Helper()
	return compile(t, "id: hide\nredact: ["+paths+"]")
}

func parsed(t testing.TB, members string) *events.Call {
	t.Helper()
	call, err := events.ParseCall([]byte(`{"agent":"ann",` + members + `}`))
	if err != nil {
		t.Fatalf("%s: %v", members, err)
	}
	return call
}

// stored also checks that the whole call is left as it was.
func stored(t testing.TB, call *events.Call, policies ...*evaluator.Policy) *events.Call {
	t.Helper()
	kept, lost, err := evaluator.NewSet(policies...).Redact(call, new(evaluator.Roster))
	if tree, _ := call.Tree(); err != nil || string(tree.AppendJSON(nil)) != string(call.Payload) {
		t.Fatalf("redacting changed %s: %v", call.Payload, err)
	}
	if lost == nil {
		return call
	}
	return call.Redacted(kept, lost)
}

func TestDoubtRemovesMore(t *testing.T) {
	p := hiding(t, `card.number, "items[].iban", pin, 'a\.b'`)
	for _, c := range [][3]string{
		{`{"arguments":{"card":{"number":"S","cvc":1},"n":1.50}}`, `{"arguments":{"card":{"cvc":1},"n":1.50}}`, "card.number"},
		{`{"card":{"number":{"x":"S"}},"pin":true}`, `{"card":{}}`, "card.number pin"},
		{`{"arguments":{"CARD":{" Number":"S"},"card":{"number":"S"}}}`, `{"arguments":{"CARD":{},"card":{}}}`, "card.number"},
		{`{"arguments":{"n":1},"pin":"S"}`, `{"arguments":{"n":1}}`, "pin"},
		{`{"card.number":"S","card[number]":"S","card.number.x":"S","card.cvc":1}`, `{"card.cvc":1}`, "card.number"},
		{`{"items":[{"iban":"S","n":1},{"n":2},null]}`, `{"items":[{"n":1},{"n":2},null]}`, "items[].iban"},
		{`{"items[0].iban":"S","items.1":{"iban":"S"},"items[0].n":1}`, `{"items.1":{},"items[0].n":1}`, "items[].iban"},
		{`{"items":["S",[{"iban":"S"}]]}`, `{"items":[null,[{}]]}`, "items[] items[].iban"},
		{`{"items":{"first":{"iban":"S"}}}`, `{"items":{}}`, "items"},
		{`{"card":[{"number":"S","cvc":1}]}`, `{"card":[{"cvc":1}]}`, "card.number"},
		{`{"card":"{\"number\":\"S\"}"}`, `{}`, "card"},
		{`{"card":4111}`, `{}`, "card"},
		{`{"arguments":"{\"pin\":\"S\"}","n":1}`, `{"n":1}`, "arguments"},
		{`{"arguments":[{"pin":"S"},"S"]}`, `{"arguments":[{},null]}`, "arguments pin"},
		{`{"Arguments":{"pin":"S"},"arguments.pin":"S"}`, `{"Arguments":{}}`, "pin"},
		{`{"a.b":"S","a":{"b":"S"}}`, `{"a":{}}`, "a.b"},
		{`{"arguments":{"card":{"cvc":1},"pin":null,"items":[],"pins":1,"x":{"pin":1}}}`, "", ""},
	} {
		call := parsed(t, `"tool":"t","metadata":`+c[0])
		got := stored(t, call, p)
		tree, _ := got.Tree()
		if left := string(tree.Get("metadata").AppendJSON(nil)); c[1] == "" && got != call || c[1] != "" && left != c[1] || strings.Join(got.Redaction().Hidden(), " ") != c[2] {
			t.Errorf("%s is stored as %s", c[0], got.Payload)
		}
	}
}

func TestAFieldThatRepeatsARedactedValueGoesToo(t *testing.T) {
	many := `[` + strings.Repeat(`"x",`, limit.RedactMaxSearches) + `"x"]`
	for members, want := range map[string]string{
		`"action_content":"Pay 4111 now","url":"https://a/?n=4111","resource":"r","arguments":{"pin":4111}`: "pin action_content url",
		`"action_content":"Pay 41 now","resource":"41","arguments":{"pin":{"a":[" 41"]}}`:                   "pin resource",
		`"action_content":"","resource":"r","arguments":{"pin":""}`:                                         "pin",
		`"mcp_endpoint":"e","arguments":{"pin":` + many + `}`:                                               "pin mcp_endpoint",
	} {
		got := stored(t, parsed(t, `"tool":"t",`+members), hiding(t, "pin"))
		if strings.Join(got.Redaction().Hidden(), " ") != want || strings.Contains(string(got.Payload), "4111") {
			t.Errorf("%s is stored as %s", members, got.Payload)
		}
	}
}

func TestEveryMandateThatGovernsTheAgentRedacts(t *testing.T) {
	var policies []*evaluator.Policy
	for key, setting := range map[string]string{"a": "mode: shadow", "b": "status: suspended", "c": "agents: ann", "d": "agents: bob", "e": "departments: ops", "f": "departments: hr"} {
		policies = append(policies, compile(t, fmt.Sprintf("{id: %s, redact: %[1]s, %s}", key, setting)))
	}
	roster := new(evaluator.Roster)
	roster.Set("ann", []string{"ops"})
	_, lost, err := evaluator.NewSet(policies...).Redact(parsed(t, `"tool":"t","arguments":{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1}`), roster)
	if got := fmt.Sprint(lost.Hidden()); got != "[a b c e]" || err != nil {
		t.Error(got, err)
	}
}

func TestRedactIsCheckedAndNormalised(t *testing.T) {
	if a, b := hiding(t, "name, payee.iban, name"), hiding(t, "payee.iban, name"); a.Hash() != b.Hash() || fmt.Sprint(a.Redacts()) != "[name payee.iban]" {
		t.Errorf("%s differs from %s", a.Source(), b.Source())
	}
	if d := evaluator.Diff(hiding(t, "name"), hiding(t, "name, tags")); len(d) != 1 || d[0].Path != "redact" || string(d[0].After) != `["name","tags"]` {
		t.Errorf("the difference is %+v", d)
	}
	const own = `, rules: [{type: metadata, decision: block, conditions: {field: token, operator: exists}}]`
	for text, want := range map[string]string{
		`[Payee.IBAN, "items[].amount", payee]`: "", "token" + own: "",
		"payee.ibna": `did you mean "payee.iban"`, "iban": `did you mean "payee.iban"`, "metadata.arguments.name": `did you mean "name"`, "token": "redacts nothing",
		"[a..b]": "is not a path", "[1]": "an entry of redact", "{a: b}": "must be a list", "[" + strings.Repeat("a,", limit.RedactMaxPaths) + "a]": "limit of 256",
	} {
		_, warnings, err := evaluator.Compile("p.yaml", []byte("{id: p, redact: "+text+"}"), registry(t, paySchema))
		if said := append(evaluator.Diagnose(err), warnings...); len(said) != min(len(want), 1) || want != "" && !strings.Contains(said[0].Message, want) {
			t.Errorf("%s: got %v, want %q", text, said, want)
		}
	}
}

func summing(field, more string) string {
	return fmt.Sprintf(`rules: [{type: sequence, decision: block, conditions: {mode: sum, tool: pay, field: %q, max_sum: 9, window_seconds: 60, %s}}]`, field, more)
}

func TestRedactionNeverBlindsAStatefulRule(t *testing.T) {
	for _, c := range []struct {
		redact, reader string
		refused        bool
	}{
		{"Amount", summing("amount", ""), true},
		{"payee", summing("payee.fee", ""), true},
		{"price.unit", summing("price", ""), true},
		{"currency", summing("amount", "currency: USD"), true},
		{"items.amount", summing("items[].amount", ""), true},
		{`"payee[].iban"`, summing("payee.fee", ""), true},
		{"payee.iban", summing("payee.fee", ""), false},
		{`"items[].currency"`, summing("items[].amount", ""), false},
		{"command", "packs: [session]", true},
		{"filePath", "packs: [session]", true},
		{"cwd", "packs: [session]", true},
		{"content", "packs: [session]", false},
		{"command", "packs: [baseline]", false},
	} {
		_, _, err := evaluator.Compile("p.yaml", fmt.Appendf(nil, "{id: p, redact: [%s], %s}", c.redact, c.reader), registry(t, paySchema))
		if said := evaluator.Diagnose(err); (err != nil) != c.refused || c.refused && said[0].Code != "redacted_state" {
			t.Errorf("%s in one mandate with %s: %v", c.redact, c.reader, err)
		}
		if err := evaluator.Clash(compile(t, "{id: p, "+c.reader+"}"), hiding(t, c.redact)); (err != nil) != c.refused {
			t.Errorf("%s beside %s: %v", c.redact, c.reader, err)
		}
	}
	for reader, refused := range map[string]bool{
		"agents: bob, " + summing("amount", ""): false, "agents: bob, " + summing("amount", "scope: session"): false, "agents: bob, packs: session": false,
		"agents: [ann, bob], " + summing("amount", ""): true, "departments: ops, " + summing("amount", ""): true, "mode: shadow, " + summing("amount", ""): true,
		"agents: bob, " + summing("amount", "scope: workspace"): true, "agents: bob, " + summing("amount", "scope: department"): true,
	} {
		if err := evaluator.Clash(compile(t, "{id: q, agents: ann, redact: [amount, url]}"), compile(t, "{id: p, "+reader+"}")); (err != nil) != refused {
			t.Errorf("beside %s: %v", reader, err)
		}
	}
}

func lacks(d *desk, call *events.Call) bool {
	in := d.set.Prepare(call)
	return in.Lacks(d.at)
}

func contractOf(when, rule string) string {
	return fmt.Sprintf(`packs: [{name: own, contracts: [{id: c, description: d, applies_when: %q, constraints: [{id: k, rule: %q, on_fail: block, reason: r}]}]}]`, when, rule)
}

func comparing(kind, condition string) string {
	return fmt.Sprintf(`rules: [{type: %s, tool: pay, decision: block, conditions: {%s}}]`, kind, condition)
}

func TestOnlyWhatAJudgeNeedsIsLacking(t *testing.T) {
	hide := hiding(t, "payee.iban, currency, name, command")
	payment := stored(t, parsed(t, `"tool":"pay","action_content":"to SA44","arguments":{"amount":1,"currency":"USD","payee":{"iban":"SA44"}}`), hide)
	iban := comparing("argument", "field: payee.iban, operator: exists")
	for policy, want := range map[string]bool{
		iban: true, "mode: shadow, " + iban: true, "agents: bob, " + iban: false, "departments: ops, " + iban: false, "status: suspended, " + iban: false,
		comparing("argument", "field: payee.fee, operator: exists"):                    false,
		comparing("argument", "field: name, operator: exists"):                         false,
		comparing("argument", `field: amount, operator: ">", value: 1, currency: USD`): true,
		comparing("metadata", "field: payee, operator: exists"):                        true,
		comparing("metadata", "field: payee.iban.x, operator: exists"):                 true,
		comparing("metadata", "field: arguments.currency, operator: exists"):           true,
		"rules: [{type: content_pattern, decision: block, patterns: a}]":               true,
		summing("amount", ""): false, summing("amount", "currency: USD"): true,
		contractOf("true", "args.amount < 2"): false, contractOf("true", "args.currency == 'USD'"): true, "packs: baseline": false,
		contractOf("args.currency != null", "false"): true, contractOf("tool.name == 'mail'", "args.currency == 'USD'"): false,
	} {
		if lacks(newDesk(compile(t, "{id: p, "+policy+"}")), payment) != want {
			t.Errorf("%s: want %t", policy, want)
		}
	}
	if !lacks(newDesk(compile(t, "{id: p, packs: baseline}")), stored(t, parsed(t, `"tool":"Bash","arguments":{"command":"ls"}`), hide)) {
		t.Error("a command's facts are known without the command")
	}
	paused := newDesk(compile(t, "{id: p, "+iban+"}"))
	if paused.at.Paused = []string{"p"}; lacks(paused, payment) {
		t.Error("a paused policy needs an argument")
	}
}

func TestAChartersChecksKnowWhatIsLost(t *testing.T) {
	const guarded = `{rule_id: etc, scope: resource, action: tool_call, resources: [/etc/], because: b},`
	valid := func(attach string) string { return gate("valid", "gate_id: validate_adapter_input", "hard", attach) }
	call := parsed(t, `"tool":"pay","model":"m","task_id":"t","arguments":{"path":"/etc/x","name":"n"}`)
	for _, c := range []struct {
		team
		redact        string
		lacks, blinds bool
	}{
		{team{allow: anyCalls}, "path", false, false},
		{team{allow: anyCalls, deny: guarded}, "path", true, false},
		{team{allow: anyCalls, deny: guarded}, "name", false, false},
		{team{allow: anyCalls, constraints: valid(onCalls)}, "name", true, false},
		{team{allow: anyCalls, constraints: valid("level: action, action: evidence_emit")}, "name", false, true},
	} {
		p, hide := compile(t, c.String()), hiding(t, c.redact)
		if got, err := lacks(newDesk(p), stored(t, call, hide)), evaluator.Clash(p, hide); got != c.lacks || (err != nil) != c.blinds {
			t.Errorf("%+v: %t, %v", c, got, err)
		}
	}

	// These calls were redacted by a mandate that was retired before the charter came.
	lost := stored(t, call, hiding(t, "name"))
	d := newDesk(compile(t, team{allow: anyCalls, constraints: valid("level: action, action: evidence_emit")}.String()))
	in, decided := d.set.Prepare(lost), d.judge(call).Evidence
	if _, err := d.set.Conclude(&in, d.at, d.memory, decided, new(events.OutcomeRecorded), nil); err == nil || !strings.Contains(err.Error(), "was redacted") {
		t.Errorf("the outcome: %v", err)
	}
	d = newDesk(compile(t, team{allow: anyCalls, constraints: valid("level: action, action: certificate_mint")}.String()))
	review := d.set.Charter("ann").Review("t")
	if err := review.Add(&events.Record{Call: *lost, Annex: events.Annex{Evidence: decided}}); err != nil {
		t.Fatal(err)
	}
	if items, _, err := review.Finish(d.set, d.at, d.memory); err != nil || items[0].Verdict != events.Fail {
		t.Errorf("the minting: %+v, %v", items, err)
	}
}

func TestARedactedDelegateeIsNoEvidence(t *testing.T) {
	d := newDesk(compile(t, team{allow: `{rule_id: hand, scope: global, action: delegate, because: b}`}.String()))
	call := parsed(t, `"tool":"delegate","operation":"delegate","model":"m","arguments":{"to":"bob","note":"n"}`)
	for path, want := range map[string]string{"to": "", "note": "bob"} {
		d.at.Redaction = stored(t, call, hiding(t, path)).Redaction()
		if got := d.judge(call).Evidence.Items[0]; got.Type != events.Delegation || got.To != want {
			t.Errorf("without %s: %+v", path, got)
		}
	}
}

// tangle writes an object of any shape, with keys that are near the schema's.
func tangle(r *rand.Rand, levels int) string {
	keys := []string{"amount", "Amount", "currency", "name", "payee", "PAYEE", "iban", "fee", "payee.iban", "items", "items[0].amount", "0", "tags", "arguments", "price", "unit"}
	var node func(int) string
	node = func(levels int) string {
		switch n := r.IntN(9); {
		case n < 3 && levels > 0:
			return tangle(r, levels-1)
		case n < 5 && levels > 0:
			return "[" + node(levels-1) + "," + node(levels-1) + "]"
		}
		return []string{"1", "7", `"USD"`, `"x"`, "null", "true"}[r.IntN(6)]
	}
	var members []string
	for _, i := range r.Perm(len(keys))[:r.IntN(7)] {
		members = append(members, fmt.Sprintf("%q:%s", keys[i], node(levels)))
	}
	return "{" + strings.Join(members, ",") + "}"
}

func TestAStoredCallThatLacksNothingIsDecidedAsTheWholeOne(t *testing.T) {
	paths := []string{"amount", "currency", "name", "payee", "payee.iban", "payee.fee", "items", "items[].amount", "items[].currency", "tags", "price", "price.unit"}
	readers := []string{summing("amount", "currency: USD"), summing("items[].amount", "on_missing: ignore"), summing("payee.fee", ""),
		contractOf("args.name != null", "args.payee.fee == 1"), contractOf("true", "args.items == null"), contractOf("args.amount == 7", "args.payee.iban == 'x'")}
	for _, path := range append([]string{"arguments.payee.iban", `payee\.iban`, "items.fee", "items.0.amount", "Payee.fee", "payee[].fee", "arguments"}, paths...) {
		readers = append(readers, comparing("metadata", fmt.Sprintf(`field: '%s', operator: contains, value: x`, path)), comparing("metadata", fmt.Sprintf(`field: '%s', operator: not_exists`, path)))
		if slices.Contains(paths, path) {
			readers = append(readers, comparing("argument", fmt.Sprintf(`field: '%s', operator: exists`, path)))
		}
	}
	var desks []*desk
	for _, reader := range readers {
		desks = append(desks, newDesk(compile(t, "{id: p, "+reader+"}")))
	}
	var hides []*evaluator.Policy
	for _, path := range append(paths, "items.amount", "payee[].iban", "arguments", "items.0.fee") {
		hides = append(hides, compile(t, fmt.Sprintf("{id: h%d, redact: '%s'}", len(hides), path)))
	}
	r, lacking := rand.New(rand.NewPCG(4, 1)), map[bool]int{}
	for range 3000 {
		whole := parsed(t, `"tool":"pay",`+[]string{`"metadata":`, `"arguments":`}[r.IntN(2)]+tangle(r, 3))
		order := r.Perm(len(hides))
		kept := stored(t, whole, hides[order[0]], hides[order[1]])
		if kept == whole {
			continue
		}
		for i, d := range desks {
			lack := lacks(d, kept)
			if lacking[lack]++; !lack && !reflect.DeepEqual(d.judge(kept), d.judge(whole)) {
				t.Fatalf("%s tells %s from %s", readers[i], whole.Payload, kept.Payload)
			}
		}
	}
	if lacking[true] < 1000 || lacking[false] < 1000 {
		t.Errorf("too few of one kind: %v", lacking)
	}
}

func TestACallWithNothingToRedactAllocatesNothing(t *testing.T) {
	set, roster, call := evaluator.NewSet(hiding(t, "payee.iban")), new(evaluator.Roster), parsed(t, `"tool":"pay","arguments":{"Amount":1,"items":[{"n":1}]}`)
	if n := testing.AllocsPerRun(10, func() { _, _, _ = set.Redact(call, roster) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
