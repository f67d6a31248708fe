package workspace

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

func TestPagesShowEachCallOnceWhileMoreArrive(t *testing.T) {
	p := newSite(t).start()
	p.all(refunds(45)...) // they share one time
	p.imports(pastCalls(0, 15, false))
	want := p.listed()
	same(t, "the default page", len(must(p.Decisions(p.ctx, owner, DecisionFilter{})).Decisions), pageDefaultDecisions)
	same(t, "the oldest is imported", want[59].Imported, true)

	var got []Decision
	pages := 0
	for filter := (DecisionFilter{Limit: 12}); pages == 0 || filter.Cursor != ""; pages++ {
		page := must(p.Decisions(p.ctx, owner, filter))
		got, filter.Cursor = append(got, page.Decisions...), page.NextCursor
		p.one(lookUp())
	}
	same(t, "pages", pages, 5)
	same(t, "their calls", got, want)
}

func TestFiltersPickDecisions(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.ratify(capOf(50))
	early := p.one(refund("till", "", 99)).DecisionID
	s.pass(time.Hour)
	late := p.one(must(events.ParseCall([]byte(`{"agent":"kiosk","tool":"Look_Up","session":"s1"}`)))).DecisionID
	for filter, want := range map[DecisionFilter]string{
		{AgentID: "till"}: early, {Decision: "BLOCK"}: early, {PolicyID: "cap"}: early, {Window: Window{To: "30m"}}: early,
		{RuleID: "big"}: early, {PolicyID: "cap", RuleID: "big"}: early, {DecisionID: " " + strings.ToLower(late)}: late,
		{SessionID: "s1"}: late, {ActionType: "look_up"}: late, {Window: Window{From: "30m"}}: late,
	} {
		if got := must(p.Decisions(p.ctx, owner, filter)).Decisions; len(got) != 1 || got[0].DecisionID != want {
			t.Errorf("%+v picked %+v", filter, got)
		}
	}
	for _, filter := range []DecisionFilter{{RuleID: "cap"}, {RuleID: "big", Shadow: true}, {DecisionID: " "}, {DecisionID: late, AgentID: "till"}} {
		same(t, fmt.Sprint(filter), len(must(p.Decisions(p.ctx, owner, filter)).Decisions), 0)
	}
	for _, filter := range []DecisionFilter{{Limit: -1}, {Limit: limit.PageMaxDecisions + 1}, {Decision: "maybe"}, {Cursor: "next"}, {Cursor: "1.2 and more"}} {
		refused(t, fmt.Sprint(filter), errOf(p.Decisions(p.ctx, owner, filter)), fault.Malformed)
	}
}

func TestAReceiptStatesTheAnswerAndVerifiesAlone(t *testing.T) {
	s := newSite(t)
	p, other := s.start(), s.start()
	p.ratify(paceOf(2))
	for _, o := range p.all(refunds(3)...) {
		issued := must(json.Marshal(must(other.Receipt(p.ctx, owner, " "+strings.ToLower(o.DecisionID)))))
		r, _, err := vault.VerifyReceipt(issued, p.Signer.Key())
		if err != nil {
			t.Fatal(err)
		}
		same(t, "the receipt", []any{r.DecisionID, r.Decision, r.CreatedAt, r.Authorisation.Findings, r.Authorisation.Limits}, []any{o.DecisionID, o.Decision, o.CreatedAt, o.Findings, o.Limits})
	}
	for _, id := range []string{"", " ", "01JUNKNOWN"} {
		refused(t, "the id "+id, errOf(p.Receipt(p.ctx, owner, id)), fault.NotFound)
	}
}

func TestAQueryOnlyReads(t *testing.T) {
	p := newSite(t).start()
	p.all(refunds(2)...)
	for _, statement := range []string{"DELETE FROM call_rows", "SELECT nothing FROM decisions"} {
		refused(t, statement, errOf(p.Query(p.ctx, owner, statement)), fault.Malformed)
	}
	same(t, "calls", must(p.Query(p.ctx, owner, "SELECT count(*) FROM decisions")).Rows, [][]int{{2}})
}

var errAway = errors.New("the store is away")

// A treelessStore cannot be asked for hashes.
type treelessStore struct{ projector.Store }

func (s treelessStore) Tree(context.Context) vault.Tree        { return s }
func (treelessStore) Leaves(int64, int) ([]events.Hash, error) { return nil, errAway }
func (treelessStore) Node(int, int64) (events.Hash, error)     { return events.Hash{}, errAway }

func TestAProofThatCannotBeReadSaysWhy(t *testing.T) {
	p := newSite(t).start(func(c *Config) {
		open := c.OpenStore
		c.OpenStore = func(ctx context.Context) (projector.Store, error) { return treelessStore{must(open(ctx))}, nil }
	})
	p.ratify(capOf(50))
	id := p.one(refund("till", "", 1)).DecisionID
	for _, err := range []error{errOf(p.Receipt(p.ctx, owner, id)), errOf(p.Ratification(p.ctx, owner, "cap", PolicyQuery{}))} {
		if refused(t, "a proof", err, fault.Unavailable); !errors.Is(err, errAway) {
			t.Errorf("the cause is lost: %v", err)
		}
	}
}
