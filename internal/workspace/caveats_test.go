package workspace

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestAPreviewSaysWhenASumStartsAnewOrAnOlderVersionDecided(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.register(owner, `{"properties":{"amount":{"type":"number"},"total":{"type":"number"}}}`)
	budget := func(field string, most int) string {
		return fmt.Sprintf(`{id: p, rules: [{type: sequence, decision: block, conditions: {mode: sum, tool: refund, field: %s, max_sum: %d, period: day}}]}`, field, most)
	}
	says := func(draft string) []bool {
		notes := strings.Join(must(p.Preview(p.ctx, owner, RatifyRequest{Draft: draftOf(draft)})).Impact.Notes, " ")
		return []bool{strings.Contains(notes, "add up total of refund, not amount of refund"), strings.Contains(notes, "Earlier versions")}
	}
	p.ratify(budget("amount", 10))
	p.one(refund("till", "", 20))
	same(t, "another argument", says(budget("total", 10)), []bool{true, false})
	s.pass(time.Second)
	p.ratify(budget("amount", 50))
	same(t, "a tighter third version", says(budget("amount", 49)), []bool{false, true})
}

func TestAPreviewSaysWhenItsCallsAreOlderThanThePolicy(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.register(owner, `{"properties":{"amount":{"type":"number"}}}`)
	p.one(refund("till", "", 20))
	s.pass(time.Second)
	p.ratify(capOf(5))
	impact := must(p.Preview(p.ctx, owner, RatifyRequest{Draft: draftOf(capOf(10))})).Impact
	same(t, "a looser second version", []any{impact.Stricter, strings.Contains(strings.Join(impact.Notes, " "), "was not in force before")}, []any{1, true})
}
