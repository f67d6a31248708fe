package workspace

import (
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

func (p *process) admin(maker *Caller, name string) (*Caller, *NewKey) {
	key := must(p.CreateKey(p.ctx, maker, KeyRequest{Role: Admin, Name: name}))
	return must(p.Authenticate(p.ctx, key.Secret)), key
}

// twoKeys has the policy cap in force, and the rule on.
func twoKeys(t *testing.T) (s *site, p *process, ann, bo *Caller) {
	s = newSite(t)
	p = s.start()
	p.ratify(capOf(1))
	ann, _ = p.admin(owner, "ann")
	bo, _ = p.admin(owner, "bo")
	must(p.SetSecondKey(p.ctx, ann, SecondKeyRequest{new(true)}))
	return s, p, ann, bo
}

func (p *process) propose(c *Caller, text string) RatifyRequest {
	return RatifyRequest{Proposal: must(p.Ratify(p.ctx, c, RatifyRequest{Draft: draftOf(text), Propose: true})).Proposed}
}

func (p *process) open() int { return len(must(p.Proposals(p.ctx, owner)).Proposals) }

func TestASecondKeyRatifiesWhatTheFirstProposed(t *testing.T) {
	s, p, ann, bo := twoKeys(t)
	file := RatifyRequest{Draft: draftOf(capOf(50))}
	refused(t, "unproposed", errOf(p.Ratify(p.ctx, ann, file)), fault.Forbidden)
	proposal := p.propose(ann, capOf(50))
	same(t, "proposed again", p.propose(ann, capOf(50)), proposal)
	same(t, "while it is proposed", p.one(refund("a", "", 40)).Decision, events.Block)

	child, _ := p.admin(ann, "child")
	grandchild, _ := p.admin(child, "grandchild")
	for _, c := range []*Caller{ann, child, grandchild} {
		refused(t, c.Name, errOf(p.Ratify(p.ctx, c, proposal)), fault.Forbidden)
		refused(t, c.Name, errOf(p.Ratify(p.ctx, c, file)), fault.Forbidden)
	}
	refused(t, "another version", errOf(p.Ratify(p.ctx, bo, RatifyRequest{Draft: draftOf(capOf(51))})), fault.Forbidden)
	refused(t, "lifting the rule", errOf(p.SetSecondKey(p.ctx, bo, SecondKeyRequest{new(false)})), fault.Forbidden)

	other := s.open() // it knows only what the ledger says
	refused(t, "elsewhere", errOf(other.Ratify(p.ctx, grandchild, proposal)), fault.Forbidden)
	same(t, "ratified", must(other.Ratify(p.ctx, bo, proposal)).Ratified, true)
	sealed := must(p.Ratification(p.ctx, owner, "cap", PolicyQuery{}))
	same(t, "the two", []any{sealed.Version, sealed.Ratifier, sealed.Proposal}, []any{2, "bo", events.ProposalRef{ID: proposal.Proposal, Proposer: "ann", By: ann.By}})
	same(t, "afterwards", []any{p.one(refund("a", "", 40)).Decision, p.open()}, []any{events.Allow, 0})
	same(t, "from the data folder", p.ratify(capOf(60)).Ratified, true)
}

func TestAProposalEnds(t *testing.T) {
	for name, end := range map[string]func(s *site, p *process, ann *Caller, id string){
		"withdrawn": func(_ *site, p *process, ann *Caller, id string) { must(p.Withdraw(p.ctx, ann, id)) },
		"replaced":  func(_ *site, p *process, ann *Caller, _ string) { p.propose(ann, capOf(7)) },
		"overtaken": func(_ *site, p *process, _ *Caller, _ string) { p.ratify(capOf(7)) },
		"expired":   func(s *site, _ *process, _ *Caller, _ string) { s.pass(limit.ProposalMaxAge + time.Second) },
		"revoked": func(_ *site, p *process, ann *Caller, _ string) {
			must(p.RevokeKey(p.ctx, owner, ann.By[len("key:"):]))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, p, ann, bo := twoKeys(t)
			proposal := p.propose(ann, capOf(50))
			end(s, p, ann, proposal.Proposal)
			refused(t, name, errOf(p.Ratify(p.ctx, bo, proposal)), fault.NotFound)
			refused(t, name, errOf(p.Ratify(p.ctx, bo, RatifyRequest{Draft: draftOf(capOf(50))})), fault.Forbidden)
		})
	}
}

func TestAProposalRestsOnItsSchemas(t *testing.T) {
	_, p, ann, bo := twoKeys(t)
	proposal := p.propose(ann, capOf(50))
	p.register(owner, `{"properties":{"amount":{"type":"integer"}}}`)
	refused(t, "a new schema", errOf(p.Ratify(p.ctx, bo, proposal)), fault.Conflict)
}

func TestRetiringNeedsTwoKeysAndPausingOne(t *testing.T) {
	_, p, ann, bo := twoKeys(t)
	must(p.Pause(p.ctx, ann, "cap"))
	refused(t, "unproposed", errOf(p.Retire(p.ctx, ann, "cap", RetireRequest{})), fault.Forbidden)
	same(t, "proposed", must(p.Retire(p.ctx, ann, "cap", RetireRequest{Propose: true})).Status, Paused)
	refused(t, "its own", errOf(p.Retire(p.ctx, ann, "cap", RetireRequest{})), fault.Forbidden)
	same(t, "seconded", must(p.Retire(p.ctx, bo, "cap", RetireRequest{})).Status, Retired)
}

func TestAFolderNeedsTwoKeys(t *testing.T) {
	_, p, ann, bo := twoKeys(t)
	p.ratify(paceOf(9))
	r := ApplyRequest{Folder: bundle.Folder{Name: "f", Files: map[string]string{"pace.yaml": paceOf(3), "departments.yaml": "departments: {d: [a]}"}}, Prune: true}
	size := p.size()
	refused(t, "unproposed", errOf(p.Apply(p.ctx, ann, r)), fault.Forbidden)
	same(t, "after a refusal", p.size(), size)
	proposing := r
	proposing.Propose = true
	proposed := must(p.Apply(p.ctx, ann, proposing))
	same(t, "proposed", []any{proposed.Applied, len(proposed.Proposed), p.size()}, []any{false, 2, size + 2})
	refused(t, "its own", errOf(p.Apply(p.ctx, ann, r)), fault.Forbidden)
	refused(t, "a part of it", errOf(p.Retire(p.ctx, bo, "cap", RetireRequest{})), fault.Forbidden)
	refused(t, "without its retirement", errOf(p.Apply(p.ctx, bo, ApplyRequest{Folder: r.Folder})), fault.Forbidden)
	refused(t, "proposed over it", errOf(p.Apply(p.ctx, bo, proposing)), fault.Conflict)
	same(t, "seconded", []any{must(p.Apply(p.ctx, bo, r)).Applied, p.open()}, []any{true, 0})
}

func TestAnOpenProposalCanBeReadAndBacktested(t *testing.T) {
	_, p, ann, _ := twoKeys(t)
	p.all(refund("a", "", 40))
	id := p.propose(ann, capOf(50)).Proposal
	offered := must(p.Proposed(p.ctx, owner, id))
	draft := Draft{Policy: offered.Policy}
	same(t, "the normal form", offered, must(p.Validate(p.ctx, owner, ValidateRequest{Draft: draftOf(capOf(50))})).Compiled())
	same(t, "looser", must(p.Backtest(p.ctx, owner, BacktestRequest{Draft: draft})).Looser, 1)

	must(p.Withdraw(p.ctx, ann, id))
	refused(t, "withdrawn", errOf(p.Proposed(p.ctx, owner, id)), fault.NotFound)
	id = must(p.Retire(p.ctx, ann, "cap", RetireRequest{Propose: true})).Proposed
	refused(t, "a retirement", errOf(p.Proposed(p.ctx, owner, id)), fault.Conflict)
}

func TestAProposedCharterCanBeBacktested(t *testing.T) {
	_, p, ann, _ := twoKeys(t)
	p.all(refund("librarian", "", 1))
	id := must(p.Ratify(p.ctx, ann, RatifyRequest{Draft: example("librarian"), Propose: true})).Proposed
	draft := Draft{Policy: must(p.Proposed(p.ctx, owner, id)).Policy}
	same(t, "stricter", must(p.Backtest(p.ctx, owner, BacktestRequest{Draft: draft})).Stricter, 1)
}

func TestAProposalsNoteIsSealedUnlessTheSecondKeyGivesOne(t *testing.T) {
	_, p, ann, bo := twoKeys(t)
	for given, want := range map[string]string{"": "commit 4f2a", "mine": "mine"} {
		r := ApplyRequest{Folder: bundle.Folder{Name: "f", Files: map[string]string{"cap.yaml": capOf(50 + len(given))}}, Propose: true, Note: "commit 4f2a"}
		must(p.Apply(p.ctx, ann, r))
		r.Propose, r.Note = false, given
		must(p.Apply(p.ctx, bo, r))
		same(t, "the note", must(bodyAt[*events.PolicyRatified](p.ctx, p.Workspace, p.size()-1)).Note, want)
	}
}
