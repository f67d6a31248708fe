package workspace

import (
	"strings"
	"sync"

	"github.com/writ-ledger/writ/events"
)

// A passage is what a report needs to know of a call that went ahead.
type passage struct {
	id, by, agent string
	time          events.Time

	// Only of a call that a charter has judged, which is always read back.
	call     *events.Call
	evidence *events.Evidence
}

// recent holds the last calls that this process let go ahead. An outcome mostly follows its decision
// at once, and is then spared the reading and verifying of a batch.
type recent struct {
	mu       sync.Mutex
	passages [1024]passage
}

func (r *recent) slot(id string) *passage {
	seq, _ := events.SeqOf(id)
	return &r.passages[seq/2%int64(len(r.passages))]
}

// add takes an answer that is durable.
func (r *recent) add(c *Caller, call *events.Call, a *Answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*r.slot(a.DecisionID) = passage{id: a.DecisionID, by: c.By, agent: strings.Clone(call.AgentID), time: a.CreatedAt}
}

func (r *recent) find(id string) (passage, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	p := *r.slot(id)
	return p, p.id == id && id != ""
}
