package workspace

import (
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/fault"
)

func TestAnyVersionOfAPolicyIsShownAsItWasSealed(t *testing.T) {
	p := newSite(t).start()
	show := func(q PolicyQuery) *Policy { return must(p.Policy(p.ctx, owner, "cap", q)) }
	p.ratify(capOf(1))
	first := show(PolicyQuery{})
	p.register(owner, `{"type":"object","properties":{"amount":{"type":"integer"}}}`)
	p.ratify(capOf(2))
	latest := show(PolicyQuery{})

	first.Status, first.History = Superseded, latest.History
	same(t, "the first", show(PolicyQuery{Version: 1}), first)
	same(t, "the latest", show(PolicyQuery{Version: 2}), latest)
	receipt := must(p.Ratification(p.ctx, owner, "cap", PolicyQuery{Version: 1}))
	same(t, "the first's receipt", []any{receipt.Version, receipt.Hash}, []any{1, first.Hash})

	shadow := p.ratify(strings.Replace(capOf(3), "id: cap", "id: cap, mode: shadow", 1))
	must(p.Retire(p.ctx, owner, "cap", RetireRequest{}))
	same(t, "the first, with only a shadow in force", show(PolicyQuery{Version: 1}), first)
	same(t, "the shadow's first", show(PolicyQuery{Which: Which{true}, Version: 1}).Hash, shadow.Hash)

	refused(t, "a later one", errOf(p.Policy(p.ctx, owner, "cap", PolicyQuery{Version: 3})), fault.NotFound)
	refused(t, "a negative one", errOf(p.Policy(p.ctx, owner, "cap", PolicyQuery{Version: -1})), fault.Malformed)
	refused(t, "with a time", errOf(p.Ratification(p.ctx, owner, "cap", PolicyQuery{Moment: Moment{"0s"}, Version: 1})), fault.Malformed)
}
