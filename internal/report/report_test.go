package report

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

func TestTheStoryIsTold(t *testing.T) {
	story(t, "", nil).says(
		"1 June 2026 to 30 June 2026", "Calls decided 11 by 4 agents Allowed 5 45.5% Escalated 5 45.5% Blocked 1 9.1%",
		"3 versions in force at the start, 1 paused. In the period: 4 ratifications, 0 pauses, 2 retirements.",
		"refunds mandate, version 3 Replaced", "14 Apr 2026, 10:12:00, before the period, to 16 Jun 2026, 00:10:00, when a new version replaced it",
		"refunds mandate, version 1 Retired Shadow", "refunds mandate, version 4 In force", "Ada Okafor key:k7f2 Audit finding 12", "airport mandate, version 1 Retired Paused for a time",
		"billing 5 3 2 0", "refunds / review 5 0 5 0", "changing no verdict Rule Fired To allow To escalate To block refunds / review 1 0 1 0",
		"Opened 3 plus 1 repeat Approved 2 2 approvals used Rejected 1 Unanswered 1", "1 escalated call handed to the caller’s own user",
		"31 May 2026, 23:40:00, before the period", "Checked with the customer. Answered 1 Jun 2026, 00:10:00 Used 1 Jun", "Approved by key:k11 Answered before the period Used",
		"Damaged in transit. Answered 12 Jun 2026, 00:10:00 Not used in the period", "Rejected by Sam Whitlock",
		"Requested 2 Opened 1 Calls made 2 Ended 2 1 closed, 1 expired", "by Noor Haddad", "lending run_shell for 15 minutes",
		"2 past calls", "1 allowed, 0 escalated, 1 blocked", "!legacy", "1 key rotation, 1 clock reset", "also holds 1 event that", "writ verify FOLDER --key KEY", "!is cut",
	)
}

func TestOneAgentsReportLeavesOutTheOthers(t *testing.T) {
	story(t, "returns", nil).says("Agent returns only", "Calls decided 2 by 1 agent", "2 opened. People approved 1 and rejected 0.", "Damaged in transit",
		"4 ratifications", "No call of this agent was imported", "!billing", "!Sam Whitlock", "!Checked with", "!Noor Haddad", "!handed to")
}

func TestRulesAreInWords(t *testing.T) {
	story(t, "", nil).says(
		"review A call of refund where amount is over 500 USD Escalate",
		"more than 12 calls of hvac_setpoint_* within 10 minutes per department",
		"where risk_score is at least 0.8 or (customer.email ends with @example.com and quantity is not between 1 and 10)",
		"the sum of amount in calls of refund over 1000 USD in one calendar day per agent count: attempts",
		"in the hours that begin at 22, 23 or on a Saturday or Sunday in the time zone Europe/Berlin", `matches one of drop\s+table Note only`,
		"the sequence read_secret, then (http_*, upload) within 10 minutes per session",
		"Governs the agents onboarding, treasury", "A call that does not meet args.iban == case.invoice.iban Block", "max risk score: 70",
		"release charter, version 1", "The operation tool_call of run_shell scope: global Deny", "both of the roles approver, author in the scope task",
		"A call that fails args.lines <= 400", "Lends run_shell for 15 minutes once the role on-call opens it",
	)
}

func TestWhatHasNoWordsIsStillShown(t *testing.T) {
	for _, source := range []string{
		`"novel"`, `["novel"]`, `{"rules":"novel"}`, `{"rules":[1,"novel"]}`, `{"rules":[{"type":"novel"}]}`, `{"rules":[{"id":{"a":"novel"}}]}`, `{"mode":"novel"}`,
		`{"rules":[{"type":"argument","conditions":{"rules":[{"field":"a","x":"novel"}]}}]}`, `{"rules":[{"type":"sequence","conditions":{"mode":"novel"}}]}`,
		`{"rules":[{"type":"temporal","conditions":{"blocked_days":["novel"]}}]}`, `{"packs":[{"contracts":[{"constraints":[{"x":"novel"}]}]}]}`,
		`{"charter_dsl":"0.1","permission_policy":{"default":"novel"}}`, `{"charter_dsl":"0.1","gate_bindings":[{"contract":{"x":"novel"}}]}`,
	} {
		r := newRig(t, "")
		r.ratify("p", 1, source, "ada", "")
		r.says("novel")
	}
}

func TestWhatEndedBeforeTheWindowIsLeftOut(t *testing.T) {
	r := newRig(t, "")
	r.citing = true
	r.event("policy.paused", `"policy_id":"held"`) // under a version that is not cited
	r.ratify("held", 2, `{"status":"halted"}`, "ada", "")
	r.ratify("gone", 1, `{}`, "ada", "")
	r.event("policy.retired", `"policy_id":"gone"`)
	r.ratify("kept", 1, `{}`, "ada", "")
	r.event("policy.paused", `"policy_id":"kept"`)
	r.ratify("kept", 2, `{}`, "ada", "")
	r.event("policy.resumed", `"policy_id":"kept"`)
	r.event("action.proposed", `"agent_id":"bystander"`)
	r.event("clock.reset", ``)
	r.says("2 versions in force at the start, 1 paused.", "held mandate, version 2 In force Paused Kill switch", "kept mandate, version 2 In force Ratified",
		"!gone", "!version 1", "!Paused kept", "!bystander", "the clock was not reset", "!is cut")
}

func TestThePeriodIsNoMoreThanTheFolderVouchesFor(t *testing.T) {
	for want, change := range map[string]func(*Scope){
		"from 1 Jun 2026, 00:00:00 up to, but not including, 1 Jul 2026, 00:00:00. Policies": func(*Scope) {},
		"from 31 May 2026, 23:58:00, when the log began, to 1 Jul 2026, 00:03:00, the log":   func(s *Scope) { s.From, s.To = 0, 0 },
		"3 June 2026 to 30 June 2026": func(s *Scope) { s.Start = at("2026-06-03 08:00") },
		"to 9 Jun 2026, 12:00:00, the log’s last event when this export was made. Nothing after that is vouched for. The request was for": func(s *Scope) {
			s.End, s.ReachesEnd = at("2026-06-09 12:00"), true
		},
		"but the log’s last event is of 31 May": func(s *Scope) { s.End, s.ReachesEnd = s.Start, true },
		"but the log begins only at 1 Jul":      func(s *Scope) { s.Start = s.End },
	} {
		r := newRig(t, "")
		change(&r.scope)
		r.says(want)
	}
}

func TestOddEventsAreTaken(t *testing.T) {
	r := newRig(t, "")
	r.resolve("unknown", "deferred", "ada", "")
	r.event("policy.paused", `"policy_id":"stranger"`)
	r.call("a", "t", allowed+underGrant("old"))
	r.says("A call outside the period", "deferred by ada", "Paused stranger", "Opened Before the period")

	for _, r.citing = range []bool{false, true} {
		for _, eventType := range strings.Fields("policy.ratified policy.paused policy.resumed policy.retired escalation.resolved action.proposed decision.made " +
			"breakglass.requested breakglass.opened breakglass.closed import.finished key.rotated clock.reset of.tomorrow") {
			r.event(eventType, `not JSON`)
			for _, v := range []string{`null`, `-1e999`, `-9223372036854775808`, `true`, `""`, `[[]]`, `{"rules":[{}]}`} {
				r.event(eventType, `"policy_id":%[1]s,"version":%[1]s,"source":%[1]s,"shadow":%[1]s,"by":%[1]s,"grant_id":%[1]s,"tools":%[1]s,"seconds":%[1]s,"calls":%[1]s`, v)
			}
		}
	}
	for _, when := range []events.Time{math.MaxInt64, 0, math.MinInt64} {
		r.Call(&events.Event{Time: when}, &events.ActionProposed{}, &events.DecisionMade{})
		r.scope.From, r.scope.End, r.scope.To = when, when, -when
		r.says("How to verify")
	}
}

// Whatever their order, calls end up in the bars that their times fall in.
func TestBarsMergeWithoutLoss(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var d decisions
		var times []events.Time
		for span := minute; len(times) < 100; span += span * events.Time(seed%20) / 100 {
			times = append(times, at("2026-06-01 00:00")+events.Time(random.Int64N(int64(2*span)))-span)
			d.call(times[len(times)-1], "a", events.Verdict(len(times)%3))
		}
		shown := d.axis.with(at("2026-06-02 00:00"))
		want := make([]tally, shown.bars())
		for n, when := range times {
			i := 0
			for shown.start(i+1) <= when {
				i++
			}
			want[i][(n+1)%3]++
		}
		if all, own := d.course.on(shown, d.axis.width), d.agents["a"].course.on(shown, d.axis.width); !slices.Equal(all, want) || !slices.Equal(own, want) || len(want) > limit.ReportMaxBars {
			t.Fatalf("seed %d: %v and %v, want %v", seed, all, own, want)
		}
		if start := string(date(shown.start(0), "Mon 15:04")); shown.width >= week && start != "Mon 00:00" {
			t.Fatalf("seed %d: weeks begin on %s", seed, start)
		}
	}
}

func TestUsersTextStaysText(t *testing.T) {
	r := hostile(t)
	r.scope.AgentID, r.scope.Payloads = hostileTexts()[0]+"\xff", true
	r.says(hostileTexts()[0], "admin U+202E gpj.exe U+200B U+0000 U+001B [2J U+000D U+000A U+E0041")
	page := r.html()
	if !utf8.Valid(page) || bytes.ContainsFunc(page, func(c rune) bool { return c != '\n' && unicode.In(c, unicode.Cc, unicode.Cf) }) {
		t.Error("the page holds a character that cannot be seen")
	}
	if found := regexp.MustCompile(`<(script|img|link|iframe|object|form)|<[^>]* (src|style|on\w+)=|href="[^#]|url\(|@import`).Find(page); found != nil {
		t.Errorf("the page holds %s", found)
	}
	sum := sha256.Sum256(regexp.MustCompile(`<style>([^<]*)</style>`).FindSubmatch(page)[1])
	if !bytes.Contains(page, []byte("default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(sum[:])+"';")) {
		t.Error("the content security policy does not admit the style, and only that")
	}
}

func TestWritingChangesNothingAndReportsItsWritersError(t *testing.T) {
	r := story(t, "", nil)
	first := r.html()
	_, closed := io.Pipe()
	closed.Close()
	if err := r.WriteHTML(closed, Scope{To: lastMoment}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("the error is %v", err)
	}
	if !bytes.Equal(first, r.html()) {
		t.Error("the second page differs")
	}
}

func FuzzSource(f *testing.F) {
	for _, source := range sources(f) {
		f.Add(source)
	}
	f.Add(`{"<script>":"<script>"}`)
	f.Fuzz(func(t *testing.T, source string) {
		r := newRig(t, "")
		r.ratify("p", 1, source, "ada", "")
		if page := r.html(); bytes.Contains(page, []byte("<script")) || !utf8.Valid(page) {
			t.Errorf("%s", page)
		}
	})
}
