package workspace

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/projector"
)

func (p *process) glance() *Status { return must(p.Status(p.ctx, owner)) }

func TestStatusCountsWhatStands(t *testing.T) {
	s, p, ann, _ := twoKeys(t)
	p.ratify(paceOf(9))
	must(p.Retire(p.ctx, owner, "pace", RetireRequest{}))
	p.ratify(`{id: ask, rules: [{type: action_type, action_types: [look_up], decision: escalate}]}`)
	p.propose(ann, capOf(2))
	s.pass(time.Minute)
	p.all(lookUp(), refund("other", "", 1))
	must(p.Project(p.ctx, owner, false))
	head, got := p.gate.Head(), p.glance()
	got.ProjectionLag = 0 // the projector may have yet to note its own write
	same(t, "the status", got, Status{
		Events: p.size(), LastEventAt: events.TimeOf(s.now()), Origin: head.Origin(), Key: p.Signer.Key(), Projecting: true,
		Escalations: 1, Proposals: 1, Agents: 2, Tools: 1, Policies: 2, SecondKey: true,
	})
	s.pass(8 * 24 * time.Hour)
	same(t, "once they have expired", []int{p.glance().Escalations, p.glance().Proposals}, []int{0, 0})
}

func TestStatusNeedsNoProjection(t *testing.T) {
	opened, release := make(chan struct{}), make(chan struct{})
	p := newSite(t).start(func(c *Config) {
		c.OpenStore = func(context.Context) (projector.Store, error) {
			close(opened)
			<-release
			return nil, errors.New("the disk is gone")
		}
	})
	followed := make(chan error)
	go func() { followed <- p.Follow(p.ctx) }()
	<-opened
	hanging := p.glance()
	close(release)
	<-followed
	for _, got := range []*Status{hanging, p.glance()} {
		same(t, "the status", []any{got.Trouble, got.Projecting, got.Tools}, []any{"", false, 1})
	}
}

func TestStatusSaysWhatReadySays(t *testing.T) {
	s := newSite(t)
	refused(t, "before the first write", errOf(s.open().Status(t.Context(), owner)), fault.NoWorkspace)
	p := s.start()
	ann, key := p.admin(owner, "ann")
	must(p.RevokeKey(p.ctx, owner, key.ID))
	refused(t, "a revoked key", errOf(p.Status(p.ctx, ann)), fault.Unauthenticated)

	size := p.size()
	s.pass(-time.Hour)
	got := p.glance()
	same(t, "with the clock behind", []any{got.Trouble, got.Tools}, []any{p.Ready(p.ctx).Error(), 1})
	p.gate.Stop()
	got = p.glance()
	same(t, "with the gate stopped", []any{got.Trouble, got.Events}, []any{p.Ready(p.ctx).Error(), size})
}
