package backtest

import (
	"maps"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// resends knows the escalations whose calls the drafts let go ahead. Nobody would have sent those again.
type resends struct {
	spared map[string]events.Time
	swept  int // the size of spared after its last sweep
}

func (s *resends) has(r *events.Record) bool {
	if len(s.spared) == 0 {
		return false
	}
	_, found := s.spared[r.EscalationID]
	if r.Approval != nil && !found {
		_, found = s.spared[r.Approval.EscalationID]
	}
	return found
}

func (s *resends) spare(r *events.Record) {
	if r.EscalationID == "" {
		return
	}
	if s.spared == nil {
		s.spared = map[string]events.Time{}
	}
	if s.spared[r.EscalationID] = r.Time; len(s.spared) > 2*s.swept {
		closed := r.Time.Add(-2 * limit.EscalationMaxSeconds * time.Second)
		maps.DeleteFunc(s.spared, func(_ string, at events.Time) bool { return at < closed })
		s.swept = len(s.spared)
	}
}
