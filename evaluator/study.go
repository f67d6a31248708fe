package evaluator

import (
	"iter"

	"github.com/writ-ledger/writ/evaluator/internal/study"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

type (
	// A Step is a made-up call, and how it was decided.
	Step = study.Step
	// A Suite is the tests that are generated for a policy.
	Suite = study.Suite
	// Unfired is a rule that no test fires, or that only malformed calls do.
	Unfired = study.Unfired
	// A Gap is a way round a rule.
	Gap = study.Gap
	// An Example is calls of which two versions decide the last, and only that, differently.
	Example = study.Example
)

// Tests makes up calls on each side of all that the policy tells apart, and decides them as if it were
// enforced. tools are those of its workspace.
func (p *Policy) Tests(tools schemas.Registry) *Suite {
	return p.study(tools, limit.StudyMaxWork).Tests()
}

// Probe tries the usual ways round the policy's rules. complete is false if a limit has cut that short.
func (p *Policy) Probe(tools schemas.Registry) (gaps []Gap, complete bool) {
	return p.study(tools, limit.StudyMaxWork).Probe()
}

func (p *Policy) study(tools schemas.Registry, work int) *study.Study {
	return study.New(p.subject(), joined(tools, p.tools), study.Engine{Work: work, Seat: seat, Load: func(normal []byte, tools schemas.Registry) (study.Policy, error) {
		loaded, _, err := Compile("", normal, tools)
		if err != nil {
			return study.Policy{}, err
		}
		return loaded.subject(), nil
	}})
}

func (p *Policy) subject() study.Policy {
	return study.Policy{Policy: p.Enforced().compiled, Charter: p.charter, Normal: p.normal}
}

func seat(p study.Policy) study.Judge {
	set := NewSet(&Policy{compiled: p.Policy, charter: p.Charter})
	return func(steps []Step) iter.Seq[*events.DecisionMade] {
		return func(yield func(*events.DecisionMade) bool) {
			r := rehearsal{set: set, memory: NewMemory(set, nil), grants: map[[2]string]events.Time{}}
			for i := 0; i < len(steps) && r.play(&steps[i], yield); {
				i++
			}
		}
	}
}

// A rehearsal is the state of one play.
type rehearsal struct {
	set    *Set
	memory *Memory
	roster Roster
	grants map[[2]string]events.Time // when each ends, by its agent and task
	calls  int64
}

// play reports whether to go on.
func (r *rehearsal) play(step *Step, yield func(*events.DecisionMade) bool) bool {
	tree, err := value.Parse(step.Call, limit.CallMaxLevels)
	if err != nil {
		return false
	}
	call, err := events.CallOf(&tree)
	if err != nil {
		return false
	}
	at := Context{Time: study.Start.Add(study.Offset(step.At)), Roster: &r.roster, Registered: !step.Unset, OnEscalate: call.OnEscalate}
	at.Answers, at.Unguarded = answersOf(step), true
	r.roster.Set(call.AgentID, step.Departments)
	if step.Case != nil && r.memory.PutCase(&events.Case{Time: at.Time, AgentID: call.AgentID, SessionID: call.SessionID, Values: string(step.Case)}) != nil {
		return false
	}
	input := r.set.Prepare(call)
	var glass *BreakGlass
	charter, key := r.set.Charter(call.AgentID), [2]string{call.AgentID, input.Task()}
	if charter != nil {
		glass = charter.BreakGlass()
	}
	if step.BreakGlass != "" && glass != nil && glass.ApproverRole != charter.Role(call.AgentID) {
		r.grants[key] = at.Time.Add(glass.Lasts)
	}
	for range max(step.Repeat, 1) {
		if at.Grant = nil; at.Time < r.grants[key] {
			at.Grant = &Grant{ID: "study", CharterID: charter.ID(), Tools: glass.Tools}
		}
		d := r.set.Decide(&input, at, r.memory)
		r.calls++
		r.memory.Observe(&events.Record{Call: *call, Seq: r.calls, Time: at.Time, Decision: d.Decision, WentAhead: d.WentAhead, Findings: d.Findings, Annex: d.Annex})
		if at.Time = at.Time.Add(study.Offset(step.Every)); !yield(&d) {
			return false
		}
	}
	return true
}

func answersOf(step *Step) (answers []events.GuardAnswer) {
	if step.Guards == nil {
		return nil
	}
	scripted, _ := value.Parse(step.Guards, 2) // the study wrote it
	for _, item := range scripted.Items {
		a := events.GuardAnswer{RuleID: item.Key, Answer: item.Text}
		if confidence, ok := value.ParseDecimal(item.Text); ok {
			a.Answer, a.Confidence = events.Violates, &confidence
		}
		answers = append(answers, a)
	}
	return answers
}
