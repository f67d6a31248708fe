package evaluator

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
)

// Guards returns the ids of the policy's semantic guards.
func (p *Policy) Guards() (ids []string) {
	for _, r := range p.compiled.Rules {
		if r.Guard != nil {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

// Guarded reports whether any policy of the set has a semantic guard.
func (s *Set) Guarded() bool { return len(s.questions) > 0 }

// Question returns the semantic_rule that a GuardAnswer's Question stands for, or "".
func (s *Set) Question(hash string) string { return s.questions[hash] }

func blocks(f events.Finding) bool { return f.Decision == events.Block }

// consult is judge for a guard. It adds the answer to d.
func (h *hit) consult(at *Context, d *events.DecisionMade) (verdict events.Verdict, reason string) {
	g, a := h.Guard, events.GuardAnswer{Answer: events.Unavailable, Cause: events.NotAsked}
	given := slices.IndexFunc(at.Answers, h.answeredBy)
	if given >= 0 {
		a = at.Answers[given]
	}
	a.PolicyID, a.RuleID, a.Shadow, a.Question = h.policy.ID, h.ID, h.policy.Shadow, g.Question
	switch d.Guards = append(d.Guards, a); {
	case g.Fires(&a):
		return h.Verdict, h.text
	case a.Answer == events.Violates || a.Answer == events.Complies || given < 0 && at.Unguarded:
		return h.Verdict, ""
	}
	return g.OnUnavailable, "the guard has no answer from a model (" + a.Cause + ")"
}

func (h *hit) answeredBy(a events.GuardAnswer) bool {
	return a.Question == h.Guard.Question || a.Question == "" && a.RuleID == h.ID
}

func (s *Set) addGuard(r *rule.Rule) (reason string) {
	if s.questions == nil {
		s.questions = map[string]string{}
	}
	s.questions[r.Guard.Question] = r.Guard.Text
	return r.Because("a model finds that the call violates the rule: "+r.Guard.Text, "")
}

// guardAdvice has no options: nobody can say which wording a model would pass, and an agent should not go looking.
func (h *hit) guardAdvice(f events.Finding, answers []events.GuardAnswer) Advice {
	text := "a call that keeps to the guard's rule"
	if i := slices.IndexFunc(answers, h.answeredBy); i >= 0 && answers[i].Answer == events.Unavailable {
		text = "an answer from the model"
	}
	if f.Decision == events.Escalate {
		text += "; or a person's approval"
	}
	return Advice{PolicyID: f.PolicyID, RuleID: f.RuleID, Text: text}
}
