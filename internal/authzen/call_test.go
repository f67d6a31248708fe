package authzen

import (
	"strings"
	"testing"
)

const (
	ada   = `"subject":{"type":"user","id":"ada"}`
	order = `"resource":{"type":"order","id":"7"}`
	read  = `"action":{"name":"read"}`
)

func TestAnEvaluationBecomesACall(t *testing.T) {
	for request, want := range map[string]string{
		`{"subject":{"type":"user","id":"ada","new":1,"properties":{"role":"clerk"}},` + order + `,"new":2,
		  "action":{"name":"refund","properties":{"amount":9007199254740993.10,"arguments":{"amount":1}}},
		  "context":{"session_id":"s1","time":"now","ip":"a"}}`: `{"agent_id":"ada","action_type":"refund","session_id":"s1","metadata":{
			"arguments":{"amount":9007199254740993.10,"arguments":{"amount":1}},
			"authzen":{"subject":{"type":"user","id":"ada","properties":{"role":"clerk"}},"action":{"name":"refund"},` + order + `,"context":{"session_id":"s1","ip":"a"}}}}`,

		`{` + ada + `,"action":{"name":"tools/call"},"context":null,"resource":{"type":"tool","id":"refund","properties":{"arguments":{"amount":5},"server":"shop"}}}`: `{
			"agent_id":"ada","action_type":"refund","metadata":{"arguments":{"amount":5},
			"authzen":{` + ada + `,"action":{"name":"tools/call"},"resource":{"type":"tool","id":"refund","properties":{"server":"shop"}},"context":{}}}}`,
	} {
		call, err := ReadOne([]byte(request))
		if err != nil {
			t.Fatal(err)
		}
		if want = strings.Join(strings.Fields(want), ""); string(call.Payload) != want {
			t.Errorf("got  %s\nwant %s", call.Payload, want)
		}
	}
}

func TestWhatIsNoEvaluation(t *testing.T) {
	for parts, want := range map[string]string{
		order + `,` + read:                                                                                     "no subject",
		`"subject":"ada",` + order + `,` + read:                                                                "subject must be an object",
		`"subject":{"id":"ada"},` + order + `,` + read:                                                         "subject needs type",
		`"subject":{"type":"user","id":" "},` + order + `,` + read:                                             "subject.id is empty",
		ada + `,"resource":{"type":"order"},` + read:                                                           "resource needs id",
		ada + `,` + order + `,"action":{"name":123}`:                                                           "action needs name",
		ada + `,` + order + `,"action":{"name":"a","properties":"{}"}`:                                         "action.properties must be an object",
		ada + `,` + order + `,"action":{"name":"a","properties":{"authzen":{}}}`:                               "cannot be named authzen",
		ada + `,` + order + `,` + read + `,"context":[]`:                                                       "context must be an object",
		ada + `,"action":{"name":"tools/call"},"resource":{"type":"t","id":"a","properties":{"arguments":""}}`: "arguments must be an object",
	} {
		if _, err := ReadOne([]byte(`{` + parts + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", parts, err, want)
		}
	}
}

func TestAPartReplacesItsDefaultWhole(t *testing.T) {
	batch, err := ReadMany([]byte(`{` + ada + `,` + order + `,"action":{"name":"refund","properties":{"amount":1}},"context":{"session_id":"s1"},
		"evaluations":[{},{` + read + `,"context":{}},{"subject":null}]}`))
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{`ada refund s1 {"amount":1}`, `ada read  {}`, `ada refund s1 {"amount":1}`} {
		call := batch.Items[i].Call
		arguments, _ := call.Arguments()
		if got := strings.Join([]string{call.AgentID, call.ActionType, call.SessionID, string(arguments)}, " "); got != want {
			t.Errorf("evaluation %d is %s, not %s", i, got, want)
		}
	}
}

func TestTheContextGivesCharterFields(t *testing.T) {
	call, err := ReadOne([]byte(`{` + ada + `,` + order + `,` + read + `,"context":{"model":"m","task_id":"t1","tenant":{"id":4}}}`))
	if want := `"action_type":"read","model":"m","task_id":"t1","metadata"`; err != nil || !strings.Contains(string(call.Payload), want) {
		t.Errorf("got %+v, %v", call, err)
	}
}
