package events

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/value"
)

var noon = TimeOf(time.Date(2026, time.May, 27, 12, 0, 0, 7000, time.UTC))

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A sample pins the data of one event. These bytes are in ledgers for good.
type sample struct {
	body Body
	data string
}

func samples() []sample {
	emergency, emergencyText := Emergency{"c", "a", "t", "why", []string{"ops"}, "key:k"}, `"charter_id":"c","agent_id":"a","task_id":"t","reason":"why","notify":["ops"],"by":"key:k"`
	ref := SchemaRef{"pay", 2, "sha256:ab"}
	const refText = `{"name":"pay","version":2,"hash":"sha256:ab"}`
	call := Call{AgentID: "a\n\"é", ActionType: "pay", Payload: []byte(`{"secret":"hunter2"}`)}
	sum, _ := value.ParseDecimal("9007199254740993.1")
	return []sample{
		{&LogCreated{"L", "K"}, `{"log_id":"L","key":"K"}`},
		{&KeyRotated{Handover{"writ+1+A", []byte{1}, []byte{2}}, "user:ann"}, `{"key":"writ+1+A","signature":"AQ==","countersignature":"Ag==","by":"user:ann"}`},
		{&ClockReset{"user:ann"}, `{"by":"user:ann"}`},
		{&IntakeAnswered{Place: Place{2, 0}}, `{"partition":2,"offset":0}`},
		{&IntakeReset{"user:u"}, `{"by":"user:u"}`},
		{&ToolRegistered{ref, []byte(`{"maximum":9007199254740993}`), true, "key:k"}, `{"name":"pay","version":2,"hash":"sha256:ab","schema":{"maximum":9007199254740993},"contained":true,"by":"key:k"}`},
		{&AgentSet{"a", nil, "key:k"}, `{"agent_id":"a","departments":[],"by":"key:k"}`},
		{&KeyCreated{"k", "ci", "agent", "a", "r", Hash{0xab}, "key:k"}, `{"key_id":"k","name":"ci","role":"agent","agent_id":"a","charter_role":"r","hash":"ab` + strings.Repeat("0", 62) + `","by":"key:k"}`},
		{&KeyRevoked{"k", "key:k"}, `{"key_id":"k","by":"key:k"}`},
		{
			&PolicyRatified{"p", 1, "sha256:cd", []byte(`{"id":"p"}`), []SchemaRef{ref}, []byte("{\n}"), nil, nil, nil, nil, "ann", "key:k", ""},
			`{"policy_id":"p","version":1,"hash":"sha256:cd","source":{"id":"p"},"schemas":[` + refText + `],"diff":{},"impact":null,"ratifier":"ann","by":"key:k"}`,
		},
		{
			&PolicyRatified{"p", 2, "sha256:cd", []byte(`{"id":"p"}`), nil, nil, nil, []byte(`{"steps":1}`), []byte(`{"gaps":[]}`), &ProposalRef{"P", "bo", "key:b"}, "ann", "key:k", "commit 4f2a"},
			`{"policy_id":"p","version":2,"hash":"sha256:cd","source":{"id":"p"},"schemas":[],"diff":null,"impact":null,"tests":{"steps":1},"probes":{"gaps":[]},"proposal":{"id":"P","proposer":"bo","by":"key:b"},"ratifier":"ann","by":"key:k","note":"commit 4f2a"}`,
		},
		{&PolicyPaused{"p", false, "key:k", nil}, `{"policy_id":"p","by":"key:k"}`},
		{&PolicyResumed{"p", false, "key:k", nil}, `{"policy_id":"p","by":"key:k"}`},
		{&PolicyRetired{"p", false, "key:k", nil}, `{"policy_id":"p","by":"key:k"}`},
		{&ImportFinished{"sha256:ef", "calls.csv", 3, "key:k"}, `{"import":"sha256:ef","name":"calls.csv","calls":3,"by":"key:k"}`},
		{&ActionProposed{Call: call, By: "key:k"}, `{"payload_hash":"HASH","agent_id":"a\n\"é","action_type":"pay","session_id":"","by":"key:k"}`},
		{
			&ActionProposed{Call: Call{AgentID: "a", ActionType: "pay", SessionID: "s", RequestID: "r", Payload: call.Payload}, By: "key:k", Import: "sha256:ef", Position: 1, OccurredAt: new(Time(0))},
			`{"payload_hash":"HASH","agent_id":"a","action_type":"pay","session_id":"s","request_id":"r","by":"key:k","import":"sha256:ef","position":1,"occurred_at":"1970-01-01T00:00:00.000000Z"}`,
		},
		{&PolicyRetired{"p", true, "key:k", &ProposalRef{"P", "bo", "key:b"}}, `{"policy_id":"p","shadow":true,"by":"key:k","proposal":{"id":"P","proposer":"bo","by":"key:b"}}`},
		{
			&PolicyProposed{"p", true, false, 2, "sha256:cd", []byte(`{"id":"p"}`), nil, []ScenarioRun{{"s.yaml", "sha256:ef", 3}}, "sha256:01", "bo", "key:b", "n"},
			`{"policy_id":"p","shadow":true,"version":2,"hash":"sha256:cd","source":{"id":"p"},"schemas":[],"scenarios":[{"name":"s.yaml","hash":"sha256:ef","passed":3}],"folder":"sha256:01","proposer":"bo","by":"key:b","note":"n"}`,
		},
		{&PolicyProposed{PolicyID: "p", Retire: true, Version: 1}, `{"policy_id":"p","retire":true,"version":1,"hash":"","schemas":[],"proposer":"","by":""}`},
		{&ProposalWithdrawn{"P", "key:k"}, `{"proposal_id":"P","by":"key:k"}`},
		{&SecondKeySet{true, "key:k"}, `{"required":true,"by":"key:k"}`},
		{&EscalationResolved{"E", "approved", "Checked.", "ann", "key:k"}, `{"escalation_id":"E","resolution":"approved","reason":"Checked.","resolver":"ann","by":"key:k"}`},
		{&CaseSet{AgentID: "a", SessionID: "s", By: "key:k", Payload: []byte(`{"verified":true}`)}, `{"payload_hash":"HASH","agent_id":"a","session_id":"s","by":"key:k"}`},
		{
			&DecisionMade{Annex: Annex{Door: HandOver}, Facts: []Facts{{"p", []string{"command"}, []string{"is_egress"}, &SessionCounts{1, 2, 3, 4, 5, 6}, []string{"c/k"}}}},
			`{"decision":"block","went_ahead":false,"reasoning":"","policy_set":"","policies_triggered":[],"tool_schema":null,"collective_limits":[],"on_escalate":"ask",` +
				`"facts":[{"policy_id":"p","families":["command"],"tool":["is_egress"],"session":{"calls":1,"files_read":2,"files_written":3,"secrets_read":4,"egress_calls":5,"commands_run":6},"unknown":["c/k"]}]}`,
		},
		{&BreakGlassRequested{emergency, "r"}, `{` + emergencyText + `,"role":"r"}`},
		{&BreakGlassOpened{"G", emergency, "ann", "r", []string{"sh"}, 60}, `{"grant_id":"G",` + emergencyText + `,"approver":"ann","approver_role":"r","tools":["sh"],"seconds":60}`},
		{&BreakGlassClosed{"G", emergency, true}, `{"grant_id":"G",` + emergencyText + `,"expired":true}`},
		{
			&CertificateMinted{TaskID: "t", CharterID: "c", Justification: "j", Calls: []CertifiedCall{{Decision: Ref{Seq: 2, ID: "D"}, Boundary: true}}},
			`{"task_id":"t","charter_id":"c","charter_hash":"","policy_release":"","degraded":false,"break_glass":[],"calls":[{"decision":{"seq":2,"id":"D","hash":"` + strings.Repeat("0", 64) +
				`"},"agent_id":"","role":"","action_type":"","evidence":[],"boundary_only":true}],"gates":[],"justification":"j","by":""}`,
		},
		{
			&OutcomeRecorded{DecisionID: "D", Status: "ok", Evidence: &Evidence{CharterID: "c", Items: []Item{{Type: ToolCallEvidence, DecisionID: "D"}}}},
			`{"decision_id":"D","status":"ok","evidence":{"charter_id":"c","charter_hash":"","policy_release":"","role":"","operation":"","required":[],"items":[{"type":"ToolCallEvidence","decision_id":"D"}]},"by":""}`,
		},
		{&WebhookSent{"ab/block", 7}, `{"endpoint":"ab/block","before":7}`},
		{&OutcomeRecorded{DecisionID: "D", Status: "error", By: "key:k"}, `{"decision_id":"D","status":"error","by":"key:k"}`},
		{
			&OutcomeRecorded{DecisionID: "D", Status: "ok", DurationMS: new(int64), ResultHash: "ab", By: "key:k", Payload: []byte(`{"result_salt":"cd"}`)},
			`{"payload_hash":"HASH","decision_id":"D","status":"ok","duration_ms":0,"result_hash":"ab","by":"key:k"}`,
		},
		{
			&DecisionMade{Annex: Annex{"E", true, "", &Approval{"F", "key:k", nil}, []Finding{{"p", "r", Block, "why"}}, nil, nil, nil}},
			`{"decision":"block","went_ahead":false,"reasoning":"","policy_set":"","policies_triggered":[],"tool_schema":null,"collective_limits":[],"escalation_id":"E","joined":true,` +
				`"approval":{"escalation_id":"F","by":"key:k","waived":[]},"shadow_findings":[{"policy_id":"p","rule_id":"r","decision":"block","reason":"why"}]}`,
		},
		{&DecisionMade{}, `{"decision":"block","went_ahead":false,"reasoning":"","policy_set":"","policies_triggered":[],"tool_schema":null,"collective_limits":[]}`},
		{
			&DecisionMade{Escalate, false, "Why.", Authorisation{"sha256:01", []Finding{{"p", "r", Escalate, "why"}}, &ref, []LimitState{
				{PolicyID: "p", RuleID: "r", Scope: "agent", Group: "a", Members: 1, Sum: &sum, Limit: value.DecimalOf(5), Window: 60, Source: "memory"},
			}}, Annex{}, nil, 1},
			`{"decision":"escalate","went_ahead":false,"reasoning":"Why.","policy_set":"sha256:01","policies_triggered":[{"policy_id":"p","rule_id":"r","decision":"escalate","reason":"why"}],"tool_schema":` + refText +
				`,"collective_limits":[{"policy_id":"p","rule_id":"r","scope":"agent","group":"a","members":1,"sum":9007199254740993.1,"limit":5,"window":60,"remaining":0,"source":"memory"}],"semantics":1}`,
		},
	}
}

func TestEveryEventTypeRoundTrips(t *testing.T) {
	seen := map[string]bool{}
	for _, s := range samples() {
		seen[s.body.EventType()] = true
		t.Run(s.body.EventType(), func(t *testing.T) {
			sealed := must(New("default", 41, Hash{1}, noon, s.body))
			payloadHash := Hash(sha256.Sum256(append(bytes.Clone(sealed.Salt), sealed.Payload...)))
			data := strings.Replace(s.data, "HASH", payloadHash.String(), 1)
			want := fmt.Sprintf(`{"v":1,"workspace":"default","seq":41,"id":%q,"time":"2026-05-27T12:00:00.000007Z","type":%q,"prev":"01%062d","data":%s}`, sealed.ID, s.body.EventType(), 0, data)
			if string(sealed.Line) != want || sealed.Hash != sha256.Sum256([]byte("\x00"+want)) {
				t.Fatalf("sealed\n%s\nwant\n%s", sealed.Line, want)
			}

			read := must(Parse(sealed.Entry))
			if stated, ok := read.StatedPayloadHash(); ok != (sealed.Payload != nil) || ok && stated != payloadHash {
				t.Errorf("the stated payload hash is %s, %t", stated, ok)
			}
			if again := must(json.Marshal(must(read.Body()))); string(again) != data {
				t.Errorf("the body reads back as %s", again)
			}
			if read.body, sealed.body = nil, nil; !reflect.DeepEqual(read, sealed) {
				t.Errorf("read %+v\nsealed %+v", read, sealed)
			}
		})
	}
	if len(seen) != len(bodies) {
		t.Errorf("%d of the %d event types have a sample", len(seen), len(bodies))
	}
}

func TestEveryTypeAndMemberIsDocumented(t *testing.T) {
	page := string(must(os.ReadFile("../docs/sealed-format.md")))
	for _, s := range samples() {
		names := []string{s.body.EventType()}
		for _, member := range must(value.Parse([]byte(s.data), 10)).Items {
			names = append(names, member.Key)
		}
		for _, name := range names {
			if !strings.Contains(page, "`"+name+"`") {
				t.Errorf("%s, of %s, is not documented", name, names[0])
			}
		}
	}
}

func TestEqualCallsShareNoSaltOrID(t *testing.T) {
	seal := func() Event {
		return must(New("w", 1, Hash{}, noon, &ActionProposed{Call: Call{Payload: []byte("{}")}}))
	}
	a, b := seal(), seal()
	if len(a.Salt) != 16 || bytes.Equal(a.Salt, b.Salt) || len(a.ID) != 26 || a.ID == b.ID {
		t.Errorf("salts %x and %x, ids %s and %s", a.Salt, b.Salt, a.ID, b.ID)
	}
}

func TestNewRefusesWhatCouldNotBeReadBack(t *testing.T) {
	year10000 := TimeOf(time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC))
	for name, c := range map[string]struct {
		at   Time
		body Body
	}{
		"a time before 1970":        {-5000, &ClockReset{}},
		"a time after 9999":         {year10000, &ClockReset{}},
		"an occurrence after 9999":  {noon, &ActionProposed{OccurredAt: &year10000}},
		"an occurrence before 0":    {noon, &ActionProposed{OccurredAt: new(TimeOf(time.Date(0, 1, 1, 0, 0, -1, 0, time.UTC)))}},
		"broken UTF-8":              {noon, &ClockReset{"\xff"}},
		"a schema that is not JSON": {noon, &ToolRegistered{Schema: []byte("{")}},
	} {
		if e, err := New("w", 1, Hash{}, c.at, c.body); err == nil {
			t.Errorf("%s was sealed as %s", name, e.Line)
		}
	}
}

func TestParseRefusesAnotherEnvelope(t *testing.T) {
	line := string(must(New("default", 41, Hash{0xab}, noon, &ClockReset{"x"})).Line)
	for _, c := range []struct{ old, new, at string }{
		{line, "", "v"},
		{`{"v"`, ` {"v"`, "v"},
		{`"v":1`, `"v":01`, "v"},
		{`default`, `def\u0061ult`, "workspace"},
		{`:41`, `:041`, "seq"},
		{`:41`, `:-1`, "seq"},
		{`:41`, `: 41`, "seq"},
		{`:41`, `:9223372036854775808`, "seq"},
		{`"id"`, `"ID"`, "id"},
		{`.000007Z`, `Z`, "time"},
		{`.000007Z`, `,000007Z`, "time"},
		{`T12:00:00.0`, `T2:00:00.00`, "time"},
		{`05-27`, `02-30`, "time"},
		{`"ab00`, `"AB00`, "prev"},
		{`"ab00`, `"ab0`, "prev"},
		{`{"by":"x"}`, `[]`, "data"},
		{`"x"}}`, "\"x\"}}\n", "data"},
	} {
		_, err := Parse(Entry{Line: []byte(strings.Replace(line, c.old, c.new, 1))})
		if err == nil || !strings.HasSuffix(err.Error(), fmt.Sprintf("at %q", c.at)) || errors.Is(err, ErrUnknown) {
			t.Errorf("with %q for %q: %v, want an error at %s", c.new, c.old, err, c.at)
		}
	}
}

func TestLaterFormatsAreUnknownRatherThanBroken(t *testing.T) {
	if _, err := Parse(Entry{Line: []byte(`{"v":2,"all":"else differs"}`)}); !errors.Is(err, ErrUnknown) {
		t.Errorf("format 2: %v", err)
	}
	line := bytes.Replace(must(New("w", 1, Hash{}, noon, &ClockReset{})).Line, []byte("clock.reset"), []byte("clock.wound"), 1)
	e := must(Parse(Entry{Line: line}))
	if _, err := e.Body(); !errors.Is(err, ErrUnknown) {
		t.Errorf("a new type: %v", err)
	}
}

func TestRecordOf(t *testing.T) {
	call := must(ParseCall([]byte(`{"agent":"a","tool":"pay"}`)))
	for _, occurred := range []*Time{nil, new(noon.Add(-time.Hour))} {
		action := must(New("w", 5, Hash{}, noon, &ActionProposed{Call: *call, OccurredAt: occurred}))
		decision := must(New("w", 6, action.Hash, noon, &DecisionMade{Decision: Allow, WentAhead: true}))
		action, decision = must(Parse(action.Entry)), must(Parse(decision.Entry))
		want := noon
		if occurred != nil {
			want = *occurred
		}
		r := must(RecordOf(&action, &decision))
		if r.Seq != 6 || r.DecisionID != decision.ID || r.Time != want || r.AgentID != "a" || !r.WentAhead || !bytes.Equal(r.Payload, call.Payload) {
			t.Errorf("the record is %+v", r)
		}
		stranger := must(New("w", 6, Hash{9}, noon, &DecisionMade{}))
		for _, pair := range [][2]*Event{{&decision, &action}, {&action, &action}, {&action, &stranger}} {
			if _, err := RecordOf(pair[0], pair[1]); err == nil {
				t.Errorf("%s and %s passed for a call", pair[0].Line, pair[1].Line)
			}
		}
	}
}

func TestTimesSortAsTheirTexts(t *testing.T) {
	previous := ""
	for _, text := range []string{
		"0000-01-01T00:00:00.000000Z", "1969-12-31T23:59:59.999999Z", "1970-01-01T00:00:00.000000Z",
		"1970-01-01T00:00:00.000010Z", "2026-05-27T09:00:00.100000Z", "9999-12-31T23:59:59.999999Z",
	} {
		var at Time
		if err := at.UnmarshalText([]byte(text)); err != nil || string(must(at.AppendText(nil))) != text || (at-1).String() < previous && previous != "" {
			t.Errorf("%s reads as %s: %v", text, at, err)
		}
		previous = text
	}
}

func TestVerdicts(t *testing.T) {
	for text, want := range map[string]Verdict{"block": 0, "Escalate": Escalate, "ALLOW": Allow} {
		var v Verdict
		if err := v.UnmarshalText([]byte(text)); err != nil || v != want || v.String() != strings.ToLower(text) {
			t.Errorf("%s reads as %s: %v", text, v, err)
		}
	}
	if err := new(Verdict).UnmarshalText([]byte("maybe")); err == nil {
		t.Error("maybe passed for a verdict")
	}
}

// What the quick scanner accepts, a general JSON parser reads the same way.
func FuzzParse(f *testing.F) {
	for _, s := range samples() {
		f.Add(must(New("default", 41, Hash{1}, noon, s.body)).Line)
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		e, err := Parse(Entry{Line: line})
		if err != nil {
			return
		}
		rebuilt := fmt.Sprintf(`{"v":1,"workspace":"%s","seq":%d,"id":"%s","time":"%s","type":"%s","prev":"%s","data":%s}`, e.Workspace, e.Seq, e.ID, e.Time, e.Type, e.Prev, e.data)
		if rebuilt != string(line) {
			t.Fatalf("%q is read as %q", line, rebuilt)
		}
		if _, err := e.Body(); err == nil && !jsontext.Value(e.data).IsValid() {
			t.Fatalf("the data %q has a body", e.data)
		}
	})
}
