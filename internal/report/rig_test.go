package report

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	stdhtml "html"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
)

const origin = "writ/support/C33ZJGYUSFJATYPQGMLE52IGAD"

// A rig feeds a report as the vault would. It spells its lines out, so that the golden files do not
// move with the encoder of package events.
type rig struct {
	t testing.TB
	*Report
	scope     Scope
	now       events.Time
	citing    bool
	seq       int64
	prev      events.Hash
	csv, ocsf []byte
}

func at(text string) events.Time {
	t, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return events.TimeOf(t)
}

// newRig's window is June 2026.
func newRig(t testing.TB, agentID string) *rig {
	return &rig{t: t, Report: New(agentID), now: at("2026-06-01 09:00"), seq: 100, csv: []byte(CSVHeader), scope: Scope{
		Workspace: "support", Origin: origin, Keys: []string{"writ+7742c6fe+AZSBZsbjyLwngm0wevLlq8zU25NI+wRC/WDTDxBKJfUy"},
		From: at("2026-06-01 00:00"), To: at("2026-07-01 00:00"), Start: at("2026-05-31 23:58"), End: at("2026-07-01 00:03"),
		First: 99, Last: 90_000, Size: 120_412, Root: sha256.Sum256([]byte("root")), AgentID: agentID, CSV: true, OCSF: true,
	}}
}

func idOf(seq int64) string { return fmt.Sprintf("01KSMAK1K8RG66TBB0%08d", seq) }

func quoted(s string) string {
	var out strings.Builder
	for _, r := range s {
		if r < ' ' || r == '"' || r == '\\' {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}

func (r *rig) seal(eventType, members string) *events.Event {
	r.t.Helper()
	line := fmt.Appendf(nil, `{"v":1,"workspace":"support","seq":%d,"id":"%s","time":"%s","type":"%s","prev":"%s","data":{%s}}`, r.seq, idOf(r.seq), r.now, eventType, r.prev, members)
	e, err := events.Parse(events.Entry{Line: line})
	if err != nil {
		r.t.Fatal(err)
	}
	r.seq, r.prev = r.seq+1, e.Hash
	return &e
}

// event returns the id of what it has sealed.
func (r *rig) event(eventType, format string, args ...any) string {
	e := r.seal(eventType, fmt.Sprintf(format, args...))
	if r.citing {
		r.Cite(e)
	} else {
		r.Add(e)
	}
	clear(e.Line)
	return e.ID
}

func (r *rig) ratify(id string, version int, source, ratifier, note string) {
	r.event("policy.ratified", `"policy_id":%s,"version":%d,"hash":"sha256:%x","source":%s,"ratifier":%s,"by":"key:k7f2","note":%s`,
		quoted(id), version, sha256.Sum256([]byte(source)), source, quoted(ratifier), quoted(note))
}

func (r *rig) resolve(id, resolution, resolver, reason string) {
	r.event("escalation.resolved", `"escalation_id":%q,"resolution":%q,"reason":%s,"resolver":%s,"by":"key:k%d"`, id, resolution, quoted(reason), quoted(resolver), len(resolver))
}

// call returns the id of its action, for which $id stands in the decision.
func (r *rig) call(agent, tool, decision string, moreOfAction ...string) string {
	r.t.Helper()
	first := r.seal("action.proposed", fmt.Sprintf(`"agent_id":%s,"action_type":%s,"session_id":"s-1","by":"key:k09c"%s`, quoted(agent), quoted(tool), strings.Join(moreOfAction, "")))
	decided := r.seal("decision.made", strings.ReplaceAll(decision, "$id", first.ID))
	a, d, err := events.Pair(first, decided)
	if err != nil {
		r.t.Fatal(err)
	}
	if r.Call(decided, a, d); r.covers(agent) {
		r.csv, r.ocsf = AppendCSV(r.csv, decided, a, d), AppendOCSF(r.ocsf, origin, decided, a, d)
	}
	return first.ID
}

func finding(policy, rule, verdict, reason string) string {
	return fmt.Sprintf(`[{"policy_id":%s,"rule_id":%s,"decision":%q,"reason":%s}]`, quoted(policy), quoted(rule), verdict, quoted(reason))
}

const (
	allowed = `"decision":"allow","went_ahead":true,"reasoning":"No rule stops this call, so it is allowed.","policy_set":"sha256:4f53"`
	review  = `[{"policy_id":"refunds","rule_id":"review","decision":"escalate","reason":"amount is over 500 USD"}]`
	waits   = `"decision":"escalate","reasoning":"A person must approve this call.","policies_triggered":` + review
	opens   = waits + `,"escalation_id":"$id"`
	asks    = waits + `,"went_ahead":true,"on_escalate":"ask"`
)

func blocked(policy, rule string) string {
	return `"decision":"block","reasoning":"A rule blocks this call.","policies_triggered":` + finding(policy, rule, "block", "It is not allowed.")
}

func approval(id string) string {
	return fmt.Sprintf(`,"approval":{"escalation_id":%q,"by":"key:k11","waived":%s}`, id, review)
}

func underGrant(id string) string {
	return fmt.Sprintf(`,"evidence":{"charter_id":"release","task_id":"outage","break_glass":%q}`, id)
}

const importedOn = `,"import":"sha256:9a1c","position":1,"occurred_at":"2026-03-31T14:45:00.000000Z"`

func (r *rig) html() []byte {
	r.t.Helper()
	var out bytes.Buffer
	if err := r.WriteHTML(&out, r.scope); err != nil {
		r.t.Fatal(err)
	}
	return out.Bytes()
}

var (
	inlineTags = regexp.MustCompile(`</?(bdi|b|i|code|time)>`)
	otherTags  = regexp.MustCompile(`<style>[^<]*</style>|<[^>]*>`)
)

// says checks the page's words. A phrase that begins with ! must be absent.
func (r *rig) says(phrases ...string) {
	r.t.Helper()
	text := otherTags.ReplaceAll(inlineTags.ReplaceAll(r.html(), nil), []byte(" "))
	words := stdhtml.UnescapeString(strings.Join(strings.Fields(string(text)), " "))
	for _, phrase := range phrases {
		if rest, absent := strings.CutPrefix(phrase, "!"); strings.Contains(words, rest) == absent {
			r.t.Errorf("wanted %q of the page:\n%.5000s", phrase, words)
		}
	}
}

// sources returns what writ compile made of five policies, by id.
func sources(t testing.TB) map[string]string {
	text, err := os.ReadFile("testdata/sources.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]string{}
	for line := range strings.Lines(string(text)) {
		var ids struct {
			ID      string `json:"id"`
			Charter string `json:"charter_id"`
		}
		if err := json.Unmarshal([]byte(line), &ids); err != nil {
			t.Fatal(err)
		}
		all[ids.ID+ids.Charter] = strings.TrimSpace(line)
	}
	return all
}
