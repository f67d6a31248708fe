package conformance

import (
	"fmt"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/projector"
)

func (s *suite) cases() {
	values := func(seq int64) string { return fmt.Sprintf(`{"it's":%d.0}`, seq) }
	var set []events.Body
	for seq := range int64(limit.PageMaxCases + 3) {
		set = append(set, &events.CaseSet{AgentID: "a", SessionID: "s", Payload: []byte(values(seq + 1))})
	}
	s.w.Seal(set...)
	s.project()
	size, after := int64(len(set)), projector.Cursor{} // the last lies beyond it
	for {
		page, err := s.store.Cases(s.Context(), size, after)
		if ledgertest.Must(s, err); len(page) == 0 {
			break
		}
		for _, c := range page {
			if want := (events.Case{Seq: after.Seq + 1, Time: s.w.Head.Time, AgentID: "a", SessionID: "s", Values: values(after.Seq + 1)}); c != want {
				s.Fatalf("read %+v, want %+v", c, want)
			}
			after = projector.Cursor{Time: c.Time, Seq: c.Seq}
		}
	}
	if after.Seq != size-1 {
		s.Errorf("the cases end at event %d, want %d", after.Seq, size-1)
	}
}
