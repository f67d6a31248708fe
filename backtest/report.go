package backtest

import (
	stdjson "encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/sieve"
)

// A Report is what the drafts would have changed.
type Report struct {
	Replayed      int64    `json:"replayed"`
	Stricter      int64    `json:"stricter"`
	Looser        int64    `json:"looser"`
	NotReplayable int64    `json:"not_replayable"`
	Before        Split    `json:"before"`
	After         Split    `json:"after"`
	Impact        []Impact `json:"impact"` // for every agent, the most changed first
	Rules         []Rule   `json:"rules"`  // for every rule of the drafts
	Samples       []Sample `json:"samples"`
	Notes         []string `json:"notes"`
}

// A Split counts calls by verdict.
type Split struct {
	Allow    int64 `json:"allow"`
	Escalate int64 `json:"escalate"`
	Block    int64 `json:"block"`
}

func (s *Split) add(v events.Verdict, calls int64) {
	*[...]*int64{events.Block: &s.Block, events.Escalate: &s.Escalate, events.Allow: &s.Allow}[v] += calls
}

// An Impact is one agent's row.
type Impact struct {
	AgentID   string `json:"agent_id"`
	Decisions int64  `json:"decisions"`
	Stricter  int64  `json:"stricter"`
	Looser    int64  `json:"looser"`
	Before    Split  `json:"before"`
	After     Split  `json:"after"`
}

// A Rule says on how many calls a rule would have fired, whether or not that changed the verdict.
type Rule struct {
	PolicyID string `json:"policy_id"`
	RuleID   string `json:"rule_id"`
	Fired    int64  `json:"fired"`
}

// A Sample is a call whose verdict would have changed.
type Sample struct {
	DecisionID string             `json:"decision_id"`
	Time       events.Time        `json:"time"`
	AgentID    string             `json:"agent_id"`
	SessionID  string             `json:"session_id"`
	ActionType string             `json:"action_type"`
	Before     events.Verdict     `json:"before"`
	After      events.Verdict     `json:"after"`
	Findings   []events.Finding   `json:"findings"`           // the drafts'
	Arguments  stdjson.RawMessage `json:"arguments,omitzero"` // left out of a large call
}

const (
	samplesMaxPerCause = 3 // a cause is a rule that makes calls stricter, or a tool whose calls get looser
	samplesMaxCount    = 60
	sampleMaxBytes     = 4 << 10
)

type ruleKey struct{ policy, rule string }

type tally struct {
	Report
	agents  map[string]*Impact
	rules   map[ruleKey]int // positions in Rules
	sampled map[ruleKey]int

	samplesOf   string
	samplesSkip int64

	redacted int64 // of the calls that are not replayable

	answered, unanswered int64 // calls that a guard selects: those with a recorded answer, and those that lack one

	alone, hasDepartments, usedOthers, sawPause, sawApproval, sawUnapproved bool
}

func newTally(o Options) *tally {
	t := &tally{agents: map[string]*Impact{}, rules: map[ruleKey]int{}, sampled: map[ruleKey]int{}, alone: o.Alone}
	t.samplesOf, t.samplesSkip = o.SamplesOf, int64(o.SamplesSkip)
	for agent, departments := range o.Agents {
		t.agent(agent)
		t.hasDepartments = t.hasDepartments || len(departments) > 0
	}
	for _, draft := range o.Drafts {
		for _, r := range draft.Rules() {
			t.rule(ruleKey{draft.ID(), r.RuleID})
		}
	}
	return t
}

func (t *tally) agent(id string) *Impact {
	row := t.agents[id]
	if row == nil {
		row = &Impact{AgentID: id}
		t.agents[id] = row
	}
	return row
}

func (t *tally) rule(key ruleKey) *Rule {
	i, ok := t.rules[key]
	if !ok {
		i, t.rules[key] = len(t.Rules), len(t.Rules)
		t.Rules = append(t.Rules, Rule{PolicyID: key.policy, RuleID: key.rule})
	}
	return &t.Rules[i]
}

// skip counts a call that stays as it was recorded.
func (t *tally) skip(recorded *events.Record) {
	t.NotReplayable++
	t.count(recorded.AgentID, recorded.Decision, recorded.Decision, 1)
}

func (t *tally) countAnswers(answers []events.GuardAnswer) {
	lacks := func(a events.GuardAnswer) bool { return a.Cause == events.NotAsked }
	if slices.ContainsFunc(answers, lacks) {
		t.unanswered++
	}
	if slices.ContainsFunc(answers, func(a events.GuardAnswer) bool { return !lacks(a) }) {
		t.answered++
	}
}

// settle counts calls that would have been replayed and left as they were.
func (t *tally) settle(s sieve.Settled) {
	t.Replayed += s.Calls
	t.count(s.AgentID, s.Decision, s.Decision, s.Calls)
	t.usedOthers = t.usedOthers || s.HasFindings && !t.alone
}

func (t *tally) count(agent string, before, after events.Verdict, calls int64) *Impact {
	row := t.agent(agent)
	row.Decisions += calls
	row.Before.add(before, calls)
	row.After.add(after, calls)
	t.Before.add(before, calls)
	t.After.add(after, calls)
	return row
}

func (t *tally) add(before events.Verdict, r *events.Record) {
	t.Replayed++
	row := t.count(r.AgentID, before, r.Decision, 1)
	for _, f := range r.Findings {
		t.rule(ruleKey{f.PolicyID, f.RuleID}).Fired++
	}

	cause := ruleKey{rule: r.ActionType}
	switch {
	case r.Decision == before:
		return
	case r.Decision > before:
		t.Looser++
		row.Looser++
	default:
		t.Stricter++
		row.Stricter++
		if i := slices.IndexFunc(r.Findings, func(f events.Finding) bool { return f.Decision == r.Decision }); i >= 0 {
			cause = ruleKey{r.Findings[i].PolicyID, r.Findings[i].RuleID}
		}
	}
	if !t.picks(row, cause) {
		return
	}
	sample := Sample{r.DecisionID, r.Time, r.AgentID, r.SessionID, r.ActionType, before, r.Decision, r.Findings, nil}
	if len(r.Payload) <= sampleMaxBytes {
		sample.Arguments, _ = r.Arguments() // a sample without them is still of use
	}
	t.Samples = append(t.Samples, sample)
}

// picks reports whether the changed call that row has just counted becomes a sample.
func (t *tally) picks(row *Impact, cause ruleKey) bool {
	if t.samplesOf != "" {
		return row.AgentID == t.samplesOf && row.Stricter+row.Looser > t.samplesSkip && len(t.Samples) < limit.PageMaxSamples
	}
	if len(t.Samples) == samplesMaxCount || t.sampled[cause] == samplesMaxPerCause {
		return false
	}
	t.sampled[cause]++
	return true
}

func (t *tally) finish() *Report {
	t.Impact = sortedImpact(t.agents)
	note := func(applies bool, text string) {
		if applies {
			t.Notes = append(t.Notes, text)
		}
	}
	note(t.Replayed+t.NotReplayable == 0, "No call was recorded in this window.")
	note(t.hasDepartments, "Departments are today's, not those at the time of each call.")
	note(t.alone, "The draft stands alone: recorded findings and imported verdicts were dropped.")
	note(t.usedOthers, "Other policies' findings stand as recorded; their limits were not counted again.")
	note(t.sawPause, "The policy was paused for some of these calls, and the draft is taken as paused for them too.")
	note(t.sawApproval, "Some calls that the draft would escalate really had an approval, and they keep it.")
	note(t.sawUnapproved, "No new approval is assumed for the calls that the draft would escalate. Each would use up more of its limits.")
	note(t.answered > 0, fmt.Sprintf("No model was asked again. For %d of the calls, a semantic guard whose wording is unchanged keeps the answer that was recorded.", t.answered))
	note(t.unanswered > 0, fmt.Sprintf("For %d of the calls, no answer to a semantic guard's wording was recorded, so it finds nothing there. To see what a model says, ratify it with mode: shadow.", t.unanswered))
	note(t.NotReplayable > t.redacted, fmt.Sprintf("The arguments of %d calls could not be read; those stay as recorded.", t.NotReplayable-t.redacted))
	note(t.redacted > 0, fmt.Sprintf("An argument that the draft needs was redacted from %d of the calls. Those stay as recorded, and what was redacted counts towards no sum or agent session.", t.redacted))
	return &t.Report
}

func sortedImpact(agents map[string]*Impact) []Impact {
	rows := make([]Impact, 0, len(agents))
	for _, row := range agents {
		rows = append(rows, *row)
	}
	slices.SortFunc(rows, func(a, b Impact) int {
		if changed := (b.Stricter + b.Looser) - (a.Stricter + a.Looser); changed != 0 {
			return int(changed)
		}
		return strings.Compare(a.AgentID, b.AgentID)
	})
	return rows
}
