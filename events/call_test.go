package events

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

const who = `"agent_id":"a","action_type":"pay"`

var calls = []struct{ name, text, payload, arguments string }{
	{"the least", `{` + who + `}`, `{` + who + `}`, `{}`},
	{
		"short names", `{"agent":"a","tool":"pay","session":"s","arguments":{"n":1}}`,
		`{` + who + `,"session_id":"s","metadata":{"arguments":{"n":1}}}`, `{"n":1}`,
	},
	{
		"arguments join the metadata", `{` + who + `,"arguments":{"n":1},"metadata":{"trace":7}}`,
		`{` + who + `,"metadata":{"trace":7,"arguments":{"n":1}}}`, `{"n":1}`,
	},
	{"metadata stands in", `{` + who + `,"metadata":{"arguments":"text"}}`, `{` + who + `,"metadata":{"arguments":"text"}}`, `{"arguments":"text"}`},
	{"fields with no value", `{` + who + `,"session_id":"","request_id":null,"metadata":null,"arguments":null}`, `{` + who + `}`, `{}`},
	{
		"numbers as written", "{\n " + who + `, "arguments": {"n": [1.50, 1E400, 9007199254740993]}}`,
		`{` + who + `,"metadata":{"arguments":{"n":[1.50,1E400,9007199254740993]}}}`, `{"n":[1.50,1E400,9007199254740993]}`,
	},
}

func TestParseCall(t *testing.T) {
	for _, c := range calls {
		t.Run(c.name, func(t *testing.T) {
			call := must(ParseCall([]byte(c.text)))
			if string(call.Payload) != c.payload || call.AgentID != "a" || call.ActionType != "pay" {
				t.Errorf("read as %s, %s, %s", call.AgentID, call.ActionType, call.Payload)
			}
			for _, call := range []*Call{call, {Payload: call.Payload}} {
				if arguments := must(call.Arguments()); string(arguments) != c.arguments {
					t.Errorf("the arguments are %s", arguments)
				}
			}
		})
	}
}

func TestParseCallRefuses(t *testing.T) {
	for text, want := range map[string]string{
		``:                                       "no JSON value",
		`[]`:                                     "a call is a JSON object, not a list",
		`{` + who + `} {}`:                       "more text follows",
		`{"tool":"pay"}`:                         "no agent_id",
		`{"agent":"a","tool":null}`:              "no action_type",
		`{"agent":" ","tool":"pay"}`:             "agent_id is empty",
		`{"agent":7,"tool":"pay"}`:               "agent_id must be a string, not a number",
		`{` + who + `,"agent":"b"}`:              "both agent and agent_id",
		`{` + who + `,"agent_id":"b"}`:           `"agent_id" is repeated`,
		`{` + who + `,"arguments":[]}`:           "arguments must be an object",
		`{` + who + `,"metdata":{}}`:             "metadata",
		`{` + who + `,"colour":1}`:               "put your own fields in metadata",
		`{` + who + `,"time":"now"}`:             "use import",
		`{` + who + `,"decision":"allow"}`:       "use import",
		`{` + who + ",\"session\":\"\xff\"}":     "not valid JSON",
		`{` + who + `,"session":"\ud800"}`:       "not valid JSON",
		`{` + who + `,"metadata":{"n":1,"n":2}}`: `"n" is repeated`,
		`{` + who + `,"arguments":{},"metadata":{"arguments":{}}}`: "both arguments and metadata.arguments",
	} {
		if _, err := ParseCall([]byte(text)); !errors.Is(err, fault.Malformed) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", text, err, want)
		}
	}
}

func TestCallLimits(t *testing.T) {
	named := func(key string) func(int) string {
		return func(n int) string {
			return strings.Replace(`{"agent":"x","tool":"x","session":"x","request_id":"x"}`, key+`":"x`, key+`":"`+strings.Repeat("x", n), 1)
		}
	}
	padded := func(head, tail string, grows int) func(int) string {
		return func(n int) string { return head + strings.Repeat("x", n-grows-len(head)-len(tail)) + tail }
	}
	nested := func(key string, around int) func(int) string {
		return func(n int) string {
			return `{` + who + `,"` + key + `":{"n":` + strings.Repeat("[", n-around) + strings.Repeat("]", n-around) + `}}`
		}
	}
	for _, c := range []struct {
		name string
		call func(n int) string
		max  int
		code fault.Code
	}{
		{"agent", named("agent"), limit.NameMaxBytes, fault.Malformed},
		{"tool", named("tool"), limit.NameMaxBytes, fault.Malformed},
		{"session", named("session"), limit.NameMaxBytes, fault.Malformed},
		{"request id", named("request_id"), limit.NameMaxBytes, fault.Malformed},
		{"size", padded(`{`+who+`,"action_content":"`, `"}`, 0), limit.CallMaxBytes, fault.TooLarge},
		{"size once spelt out", padded(`{`+who+`,"arguments":{"n":"`, `"}}`, len(`"metadata":{}`)), limit.CallMaxBytes, fault.TooLarge},
		{"nesting", nested("metadata", 2), limit.CallMaxLevels, fault.Malformed},
		{"nesting once spelt out", nested("arguments", 3), limit.CallMaxLevels, fault.Malformed},
	} {
		if _, err := ParseCall([]byte(c.call(c.max))); err != nil {
			t.Errorf("%s, at the limit: %v", c.name, err)
		}
		if _, err := ParseCall([]byte(c.call(c.max + 1))); !errors.Is(err, c.code) || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%s, past the limit: %v", c.name, err)
		}
	}
}

func TestFingerprint(t *testing.T) {
	first := must(ParseCall([]byte(`{` + who + `,"request_id":"r1","arguments":{"n":100,"to":"é"}}`)))
	for text, same := range map[string]bool{
		`{"metadata":{"arguments":{"to":"\u00e9","n":1.0e2}},"tool":"pay","agent":"a"}`: true,
		`{` + who + `,"request_id":"r2","session":"","arguments":{"n":100,"to":"é"}}`:   true,
		`{` + who + `,"session":"s","arguments":{"n":100,"to":"é"}}`:                    false,
		`{` + who + `,"action_content":"x","arguments":{"n":100,"to":"é"}}`:             false,
		`{` + who + `,"arguments":{"n":"100","to":"é"}}`:                                false,
		`{` + who + `,"arguments":{"n":100.00000000000000001,"to":"é"}}`:                false,
		`{` + who + `,"arguments":{"n":100,"to":"é","request_id":"r1"}}`:                false,
	} {
		if got := must(must(ParseCall([]byte(text))).Fingerprint()) == must(first.Fingerprint()); got != same {
			t.Errorf("%s: the same is %t", text, got)
		}
	}
	if must(first.Tree()).Get("request_id") == nil {
		t.Error("taking the fingerprint changed the call")
	}
	if _, err := new(Call).Fingerprint(); err == nil {
		t.Error("a call without its payload has a fingerprint")
	}
}

// A payload is itself a call, and the same one: replay depends on that.
func FuzzParseCall(f *testing.F) {
	for _, c := range calls {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		call, err := ParseCall(text)
		if err != nil {
			if code := fault.Of(err); code != fault.Malformed && code != fault.TooLarge {
				t.Fatalf("%v has the code %s", err, code)
			}
			return
		}
		again := must(ParseCall(call.Payload))
		if !bytes.Equal(again.Payload, call.Payload) || must(again.Fingerprint()) != must(call.Fingerprint()) {
			t.Fatalf("%s came back as %s", call.Payload, again.Payload)
		}
		sealed := must(Parse(must(New("w", 1, Hash{}, noon, &ActionProposed{Call: *call})).Entry))
		if action, _ := must(sealed.Body()).(*ActionProposed); action.AgentID != call.AgentID || action.SessionID != call.SessionID {
			t.Fatalf("%s was sealed as %s", call.Payload, sealed.Line)
		}
	})
}
