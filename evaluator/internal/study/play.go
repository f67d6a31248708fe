package study

import (
	stdjson "encoding/json"
	"slices"
	"time"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// A Step is a made-up call, and how it was decided. Its fields mean what they do in a scenario file.
type Step struct {
	Name        string             `json:"name,omitempty"`
	At          float64            `json:"at,omitzero" jsonschema:"Seconds from 2026-01-05T00:00:00Z"`
	Repeat      int64              `json:"repeat,omitzero" jsonschema:"How often the call is made, if more than once"`
	Every       float64            `json:"every,omitzero" jsonschema:"Seconds between those"`
	Call        stdjson.RawMessage `json:"call"`
	Departments []string           `json:"departments,omitempty"`
	Unset       bool               `json:"unset,omitzero" jsonschema:"No admin has set its agent"`
	Case        stdjson.RawMessage `json:"case,omitzero" jsonschema:"Put for its agent session before the call"`
	Guards      stdjson.RawMessage `json:"guards,omitzero" jsonschema:"What a model is taken to answer"`
	BreakGlass  string             `json:"break_glass,omitempty"`
	Decision    events.Verdict     `json:"decision"`
	Fired       []string           `json:"fired,omitempty"`
}

// A move is a step that has not been decided.
type move struct {
	*draft
	name      string
	at, every time.Duration // at is never less than where the move before ends
	repeat    int64         // 0 is once
	glass     string
	odd       bool // the call makes a poor example: it is malformed, or meets a limit all by itself
}

type play []move

func (m *move) calls() int64 { return max(m.repeat, 1) }

func (p play) calls() (n int64) {
	for _, m := range p {
		n += m.calls()
	}
	return n
}

func (p play) with(edits ...edit) play {
	p = slices.Clone(p)
	for i := range p {
		p[i].draft = p[i].with(edits...)
	}
	return p
}

// single plays one call, after those that its agent session must have made, at a time when no schedule stops it.
func (s *Study) single(name string, d *draft) play {
	p := append(s.history(d), move{draft: d, name: name})
	p[0].at = s.calm(d.tool(), 0)
	return p
}

func (p play) odd(odd bool) play {
	p[len(p)-1].odd = odd
	return p
}

// calm returns the first time from then on at which no schedule stops a tool.
func (s *Study) calm(tool string, from time.Duration) time.Duration {
	var schedules []*rule.Rule
	for _, r := range s.rulesFor(tool) {
		if r.During != nil && stops(r) {
			schedules = append(schedules, r)
		}
	}
	for at := from; at < from+week; at += quarter {
		if !slices.ContainsFunc(schedules, func(r *rule.Rule) bool { return s.spend(1) && r.During.Holds(Start.Add(at)) }) {
			return at
		}
	}
	return from
}

func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }

// steps has no decisions yet.
func (p play) steps() (steps []Step) {
	var now time.Duration
	cases := map[[2]string]string{}
	for _, m := range p {
		call := m.with(unset(departmentsKey), unset(caseKey), unset(historyKey), unset(guardsKey))
		if arguments := call.Get(argumentsKey); arguments != nil && len(arguments.Items) == 0 {
			call = call.with(unset(argumentsKey))
		}
		now = max(now, m.at)
		step := Step{Name: rule.Abridge(m.name, limit.NameMaxBytes-4), At: seconds(now), Call: call.AppendJSON(nil), BreakGlass: m.glass, Departments: departmentsOf(m.draft), Unset: m.Get(departmentsKey) == nil}
		if answers := m.Get(guardsKey); answers != nil {
			step.Guards = answers.AppendJSON(nil)
		}
		if m.repeat > 1 {
			step.Repeat, step.Every = m.repeat, seconds(m.every)
			now += m.every * time.Duration(m.repeat-1)
		}
		if put, session := m.Get(caseKey), [2]string{m.text("agent"), m.text("session")}; put != nil && len(put.Items) > 0 && cases[session] == "" {
			step.Case = put.AppendJSON(nil)
			cases[session] = string(step.Case)
		}
		steps = append(steps, step)
	}
	return steps
}

// afford charges for deciding a play once.
func (s *Study) afford(p play) bool {
	work := 4 + len(s.Rules)/16
	for _, m := range p {
		rules := len(s.rulesFor(m.tool()))
		for _, r := range s.rulesFor(m.tool()) {
			if s.heavy[r] > 0 {
				work += s.heavy[r] * len(m.AppendJSON(nil)) / patternStepsPerWork
			}
		}
		each := 1 + rules/4 + 6*rank(s.Setting != nil)
		if c := s.Charter; c != nil {
			each += 2 + (len(c.Bindings)+len(c.Permissions.Allow)+len(c.Permissions.Deny))/8
		}
		work += 8 + rules + each*int(m.calls())
	}
	return s.spend(work)
}

// run returns the steps of a play as they were decided, or nil if they could not be. A repeat is cut where its outcome changes.
func (s *Study) run(judge Judge, p play) (decided []Step) {
	if len(p) == 0 || !s.afford(p) {
		return nil
	}
	steps, done := p.steps(), int64(0)
	for d := range judge(steps) {
		fired, step := firedIn(d), &steps[0]
		if last := len(decided) - 1; done > 0 && decided[last].Decision == d.Decision && slices.Equal(decided[last].Fired, fired) {
			decided[last].Repeat, decided[last].Every = max(decided[last].Repeat, 1)+1, step.Every
		} else {
			decided = append(decided, step.nth(done, d.Decision, fired))
		}
		if done++; done >= step.Repeat {
			steps, done = steps[1:], 0
		}
	}
	if len(steps) > 0 {
		return nil
	}
	return decided
}

// nth returns one call of a repeat.
func (s Step) nth(n int64, verdict events.Verdict, fired []string) Step {
	s.At = seconds(Offset(s.At) + Offset(s.Every)*time.Duration(n))
	if s.Repeat, s.Every, s.Decision, s.Fired = 0, 0, verdict, fired; n > 0 {
		s.Case, s.BreakGlass = nil, ""
	}
	return s
}

// Offset reads a step's seconds.
func Offset(seconds float64) time.Duration { return time.Duration(seconds*1e6+0.5) * time.Microsecond }

func firedIn(d *events.DecisionMade) (ids []string) {
	for _, f := range d.Findings {
		ids = append(ids, f.RuleID)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func allowed(steps []Step) bool {
	return steps != nil && !slices.ContainsFunc(steps, func(s Step) bool { return s.Decision != events.Allow })
}

func (s *Study) passes(p play) bool { return allowed(s.run(s.judge, p)) }

// shown returns steps as an example: without their names, or nil if they are too long.
func shown(steps []Step) []Step {
	if sizeOf(steps) > limit.ExampleMaxBytes {
		return nil
	}
	return nameless(steps)
}

func nameless(steps []Step) []Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Name = ""
	}
	return steps
}

func sizeOf(steps []Step) (bytes int) {
	for _, step := range steps {
		bytes += len(step.Call) + len(step.Case) + 64
	}
	return bytes
}

func callsIn(steps []Step) (n int64) {
	for _, step := range steps {
		n += max(step.Repeat, 1)
	}
	return n
}
