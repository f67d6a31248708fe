package workspace

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/modeltest"
)

const modelKey = "sk-test-0123456789"

var (
	objects = modeltest.Says(`{"violates":true,"confidence":0.9,"why":"4111-private"}`)
	agrees  = modeltest.Says(`{"violates":false,"confidence":0.9}`)
)

// guardOf has more keys for the mandate, and for its guard.
func guardOf(mandate, guard string) string {
	return `{id: care, ` + mandate + ` rules: [{id: fair, type: semantic, action_types: [refund], semantic_rule: No refund is a bribe., ` + guard + `}]}`
}

func asking(e *modeltest.Endpoint, wait time.Duration) func(*Config) {
	return func(c *Config) {
		c.Model = must(model.New(model.Settings{URL: e.URL, Name: "tiny", Key: modelKey, GuardWait: wait}))
	}
}

const patient = 8 * time.Second

func guarded(t *testing.T, mandate string, script ...modeltest.Reply) (*process, *modeltest.Endpoint) {
	s := newSite(t)
	e := modeltest.Start(t, script...)
	p := s.start(asking(e, patient))
	p.ratify(mandate)
	return p, e
}

// sealedAnswers sums up those of the newest decision.
func (p *process) sealedAnswers() string {
	var said []string
	for _, a := range p.listed()[0].Guards {
		said = append(said, strings.TrimSpace(fmt.Sprint(a.RuleID, " ", a.Answer, " ", a.Cause)))
	}
	return strings.Join(said, ", ")
}

func verdictsOf(outcomes []Outcome) (all []events.Verdict) {
	for _, o := range outcomes {
		all = append(all, must(o.Decision, o.Err))
	}
	return all
}
