package simulation

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A line is a sealed event, as the model reads it. The model uses no code of Writ's.
type line struct {
	Seq  int64
	ID   string
	Time time.Time
	Type string
	Data struct {
		By           string
		Key          string
		KeyID        string `json:"key_id"`
		PolicyID     string `json:"policy_id"`
		RequestID    string `json:"request_id"`
		EscalationID string `json:"escalation_id"`
		Source       struct{ Description string }
		Resolution   string
		Decision     string
		Approval     struct {
			EscalationID string `json:"escalation_id"`
		}
	}
}

// A model knows what each call's verdict must be, from the calls as their clients made them and the terms as
// the operator wrote them. It keeps no counter: it adds up the past each time.
type model struct {
	w     *world
	calls map[string]*call // by request id

	last   time.Time
	steady int // seconds that have passed; a clock reset takes none back
	terms  *terms
	paused bool

	spent       []spending
	escalations map[string]*escalation // by id
	latest      map[like]*escalation
	revoked     map[string]int64 // the event, by key id
	decided     map[string]*line // by request id
	facts       map[string]int
	action      *line
}

type like struct {
	agent  string
	amount int
}

type spending struct {
	like
	at int
}

type escalation struct {
	id, status string
	deadline   int
}

func newModel(w *world) *model {
	m := &model{
		w: w, calls: map[string]*call{}, escalations: map[string]*escalation{}, latest: map[like]*escalation{},
		revoked: map[string]int64{}, decided: map[string]*line{}, facts: map[string]int{},
	}
	for _, c := range w.calls {
		m.calls[c.id] = c
	}
	return m
}

func (m *model) fold(text []byte) *line {
	l := new(line)
	must(0, json.Unmarshal(text, l))
	if l.Seq > 0 && l.Time.After(m.last) {
		m.steady += int(l.Time.Sub(m.last) / time.Second)
	}
	m.last = l.Time
	d, kind, about := &l.Data, l.Type, ""
	switch l.Type {
	case "action.proposed":
		m.action = l
	case "decision.made":
		m.decide(l)
	case "policy.ratified":
		if about = d.Source.Description; d.PolicyID == "limits" {
			kind += textIf(m.terms != nil, " anew")
			m.terms = &m.w.terms[must(strconv.Atoi(about))]
		}
	case "policy.paused", "policy.resumed":
		m.paused = l.Type == "policy.paused"
	case "api_key.created":
		about, kind = d.KeyID, kind+textIf(len(m.decided) > 0, " anew")
	case "api_key.revoked":
		about, m.revoked[d.KeyID] = d.KeyID, l.Seq
	case "key.rotated":
		about = d.Key
	case "escalation.resolved":
		about, kind = d.EscalationID+d.Resolution, d.Resolution
		if e := m.escalations[d.EscalationID]; m.is(e, "pending") {
			e.status, e.deadline = d.Resolution, m.steady+useSeconds
		} else {
			m.w.violate("event %d resolves an escalation that is not pending", l.Seq)
		}
	}
	m.facts[strings.TrimSpace(l.Type+" "+about)]++
	m.w.count("sealed: " + kind)
	return l
}

func (m *model) is(e *escalation, status string) bool {
	return e != nil && e.status == status && m.steady < e.deadline
}

func (m *model) decide(l *line) {
	d, c := &l.Data, m.calls[m.action.Data.RequestID]
	violate := func(format string, args ...any) {
		m.w.violate("event %d, on %s: %s", l.Seq, c.id, fmt.Sprintf(format, args...))
	}
	if first := m.decided[c.id]; first != nil {
		violate("the request id was decided already, in event %d", first.Seq)
	}
	if at, revoked := m.revoked[strings.TrimPrefix(m.action.Data.By, "key:")]; revoked {
		violate("its key was revoked in event %d", at)
	}
	if e := m.escalations[d.Approval.EscalationID]; e != nil && e.status == "used" {
		violate("its approval was used already")
	}
	m.decided[c.id] = l

	this := like{c.agent, c.amount}
	e := m.latest[this]
	verdict, why := m.verdict(this, e)
	if m.w.count("verdict: " + why); d.Decision != verdict {
		violate("the verdict is %s, and the call should have been %s", d.Decision, why)
		return
	}
	switch {
	case verdict == "allow":
		if m.spent = append(m.spent, spending{this, m.steady}); c.amount > reviewAbove {
			if e.status = "used"; d.Approval.EscalationID != e.id {
				violate("it does not name its approval")
			}
		}
	case why == "joined":
		if d.EscalationID != e.id {
			violate("it does not join the escalation that is pending")
		}
	case verdict == "escalate":
		if d.EscalationID != m.action.ID {
			violate("it opens no escalation of its own")
		}
		e = &escalation{m.action.ID, "pending", m.steady + resolveSeconds}
		m.escalations[e.id], m.latest[this] = e, e
	}
}

// verdict takes the latest escalation of a call like this one, or nil.
func (m *model) verdict(c like, e *escalation) (verdict, why string) {
	count, _ := m.within(m.terms.count, c)
	_, sum := m.within(m.terms.sum, c)
	switch {
	case m.paused:
		return "block", "blocked by a pause"
	case count > m.terms.count.most:
		return "block", "blocked by the count"
	case sum > m.terms.sum.most:
		return "block", "blocked by the sum"
	case c.amount <= reviewAbove && (count == m.terms.count.most || sum == m.terms.sum.most):
		return "allow", "allowed, and fills a limit exactly"
	case c.amount <= reviewAbove:
		return "allow", "allowed"
	case m.is(e, "approved"):
		return "allow", "allowed by an approval"
	case m.is(e, "pending"):
		return "escalate", "joined"
	case e != nil && e.status == "used":
		return "escalate", "escalated after its approval was used"
	case e != nil && e.status == "approved":
		return "escalate", "escalated after its approval expired"
	}
	return "escalate", "escalated"
}

// within totals a call and those that went ahead in a bound's window and scope.
func (m *model) within(b bound, c like) (count, sum int) {
	count, sum = 1, c.amount
	for _, s := range m.spent {
		if m.steady-s.at < b.seconds && (b.scope == "workspace" || s.agent == c.agent) {
			count, sum = count+1, sum+s.amount
		}
	}
	return count, sum
}
