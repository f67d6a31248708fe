package conformance

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
)

var sqlBlock = regexp.MustCompile("(?s)```sql\n(?:-- (\\w+)\n)?(.*?)```")

// audited seals the history that the manual's queries are run on.
func (s *suite) audited() {
	pay := func(session, request string, amount float64, verdict events.Verdict, findings ...events.Finding) []events.Body {
		const call = `{"agent":"treasury-bot","tool":"payment","session":%q,"request_id":%q,"arguments":{"amount":%v}}`
		return ledgertest.Call(s, fmt.Sprintf(call, session, request, amount), verdict, findings...)
	}
	old := func(month time.Month, day int, amount float64) []events.Body {
		call := pay("", "", amount, events.Allow)
		action, _ := call[0].(*events.ActionProposed)
		action.Import, action.OccurredAt = "sha256:01", new(events.TimeOf(time.Date(2026, month, day, 0, 0, 0, 0, time.UTC)))
		return call
	}
	capped := events.Finding{PolicyID: "treasury", RuleID: "cap", Reason: "too large"}
	s.w.Seal(&events.PolicyPaused{PolicyID: "treasury", By: "user:ann"})
	s.w.Seal(pay("s1", "invoice-1042", 900, events.Block, capped)...)
	s.w.Seal(pay("s1", "", 450.5, events.Allow)...)
	s.w.Seal(pay("s2", "", 10, events.Allow)...)
	s.w.Seal(pay("s2", "", 901, events.Block, capped, events.Finding{PolicyID: "treasury", RuleID: "budget", Decision: events.Escalate, Reason: "spent"})...)
	s.w.Seal(ledgertest.Call(s, `{"agent":"reader","tool":"search","arguments":{"amount":7}}`, events.Allow)...)
	s.w.Seal(old(time.February, 28, 1)...)
	s.w.Seal(old(time.March, 1, 2)...)
	s.w.Seal(old(time.April, 1, 4)...)
	s.w.Seal(&events.ImportFinished{Import: "sha256:01", Calls: 3})
}

// manual runs every query in docs/sql.md that is for the store's dialect.
func (s *suite) manual() {
	s.audited()
	s.project()
	decision := s.w.Events()[3]
	results := map[string][]string{
		"Verdicts by agent":                   {"reader|allow|1", "treasury-bot|allow|5", "treasury-bot|block|2"},
		"One agent in March":                  {`2026-03-01T00:00:00.000000Z|payment|allow|{"amount":2}`},
		"The rules that fire most":            {"treasury|cap|2", "treasury|budget|1"},
		"Why calls were stopped":              {"treasury-bot|block|cap|too large", "treasury-bot|block|budget|spent", "treasury-bot|block|cap|too large"},
		"Money that went out, by month":       {"2026-02|1", "2026-03|2", "2026-04|4", "2026-05|460.5"},
		"Sessions that went on after a block": {"treasury-bot|s1|2"},
		"Who changed which policy":            {"2026-05-27T09:00:01.000000Z|policy.paused|treasury|user:ann"},
		"Breaks in the chain":                 {"0"},
		"What one request's decision rested on": {decision.ID + `|{"policy_set":"","policies_triggered":[{"policy_id":"treasury","rule_id":"cap",` +
			`"decision":"block","reason":"too large"}],"tool_schema":null,"collective_limits":[]}|` + decision.Hash.String()},
	}
	page, err := os.ReadFile("../../docs/sql.md")
	ledgertest.Must(s, err)
	for section := range strings.SplitSeq(string(page), "\n### ") {
		heading, _, _ := strings.Cut(section, "\n")
		for _, block := range sqlBlock.FindAllStringSubmatch(section, -1) {
			switch dialect, statement := block[1], block[2]; {
			case dialect != "" && dialect != s.dialect:
			case results[heading] == nil:
				s.Errorf("a query under %q has no result to be checked against", heading)
			default:
				s.expect(statement, results[heading]...)
				delete(results, heading)
			}
		}
	}
	for heading := range results {
		s.Errorf("the manual has no query for %s under %q", s.dialect, heading)
	}
}
