package workspace

import (
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
)

func TestAPlanGoesAsItsCallsThenDoAndLeavesNothing(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.one(refund("till", "", 1))
	p.ratify(askOf(50))
	p.ratify(paceOf(4))
	id := p.approve(refund("till", "", 60))
	p.stop()

	p = s.open() // whose counter has yet to be filled
	plan := []*events.Call{refund("till", "", 60), refund("till", "", 60), refund("new", "", 1), refund("newer", "", 1), refund("till", "", 1)}
	size, agents := p.size(), must(p.Agents(p.ctx, owner))
	foreseen := must(p.Preflight(p.ctx, owner, plan))
	same(t, "a second look", must(p.Preflight(p.ctx, owner, plan)), foreseen)
	same(t, "what it left", []any{p.size(), must(p.Agents(p.ctx, owner)), p.status(id)}, []any{size, agents, "approved"})
	for i, o := range p.all(plan...) {
		step := foreseen.Steps[i]
		same(t, "a step", []any{step.Decision, step.Findings, step.Limits, step.Approval}, []any{o.Decision, o.Findings, o.Limits, o.Approval})
	}
	same(t, "the whole, and its last advice", []any{foreseen.Decision, foreseen.Steps[4].Advice[0].Text}, []string{"block", "waiting until 2026-03-02T09:10:00.000000Z"})
	refused(t, "another agent's plan", errOf(p.Preflight(p.ctx, p.holder(Agent, "till"), plan)), fault.Forbidden)
}
