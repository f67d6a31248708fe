package evaluator

import (
	"slices"
	"time"

	"github.com/writ-ledger/writ/evaluator/internal/charter"
	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/evaluator/internal/mandate"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// IsCharter reports whether a file is meant as a charter, valid or not.
func IsCharter(file string, text []byte) bool {
	return charter.Is(source.Parse(file, text, new(source.Report)), text)
}

func compileCharter(text []byte, given mandate.Given, sealing bool, report *source.Report) (*Policy, []Diagnostic, error) {
	normal, status := text, ""
	if !given.Ratified {
		normal, status = charter.Read(text, charter.Given{Packs: given.Packs, Trees: given.Trees, Tools: given.Tools, Sealing: sealing}, report)
	}
	if err := report.Err(fault.Invalid); err != nil {
		return nil, report.Warnings, err
	} else if len(normal) > limit.PolicyMaxBytes {
		return nil, nil, errPolicyTooLarge
	}
	c, err := charter.Load(normal, given.Tools, given.Trees)
	if err != nil {
		return nil, nil, err
	}
	p := &Policy{compiled: c.Policy, charter: c, normal: normal, hash: c.Hash, trees: given.Trees, tools: schemas.Registry{}, status: status}
	for _, ref := range c.Policy.Schemas {
		p.tools.Put(given.Tools.Get(ref.Name))
	}
	return p, report.Warnings, nil
}

// Seal checks a charter, and returns its text with its true hash written in.
func (packs Packs) Seal(file string, text []byte) (sealed []byte, p *Policy, warnings []Diagnostic, err error) {
	if len(text) > limit.PolicyMaxBytes {
		return nil, nil, nil, errPolicyTooLarge
	} else if !IsCharter(file, text) {
		return nil, nil, nil, fault.Invalid.Errorf("%s is no charter, which begins with charter_dsl: a mandate needs no seal", file)
	}
	if p, warnings, err = compileCharter(text, mandate.Given{Packs: packs, Trees: contract.Trees{}}, true, &source.Report{File: file}); err == nil {
		sealed, err = charter.Seal(file, text, p.hash)
	}
	return sealed, p, warnings, err
}

// Release returns a charter's policy_release.
func (p *Policy) Release() string {
	if p.charter == nil {
		return ""
	}
	return p.charter.PolicyRelease
}

// IsCharter reports whether p is a charter, and no mandate.
func (p *Policy) IsCharter() bool { return p.charter != nil }

// Ratifiable refuses a charter that is not accepted.
func (p *Policy) Ratifiable() error {
	if p.status != "" && p.status != "accepted" {
		return fault.Invalid.Errorf("the charter %s has the status %s, and only an accepted one can be ratified: change its status, then run `writ charter seal`", value.Quote(p.ID()), p.status)
	}
	return nil
}

// Doubts names what in a charter is valid, and may well stop less than its author thinks.
func (p *Policy) Doubts() []string {
	if p.charter == nil {
		return nil
	}
	return p.charter.Doubts()
}

// Role returns the one that a charter gives an agent, or "".
func (p *Policy) Role(agent string) string {
	if p.charter == nil {
		return ""
	}
	return p.charter.RoleOf(agent)
}

// Clash refuses two charters with an agent in common, and a mandate that redacts what another policy must read
// from stored calls.
func Clash(policies ...*Policy) error {
	governor := map[string]*Policy{}
	for _, p := range policies {
		if p.compiled.Redact != nil {
			if err := blinds(p, policies); err != nil {
				return err
			}
		}
		for i := 0; p.charter != nil && i < len(p.charter.Agents); i++ {
			agent := p.charter.Agents[i].ID
			if other := governor[agent]; other != nil {
				return fault.Conflict.Errorf("the agent %s is in the charters %s and %s, and can have only one: take it out of one, or retire that", value.Quote(agent), value.Quote(other.ID()), value.Quote(p.ID()))
			}
			governor[agent] = p
		}
	}
	return nil
}

// Trace returns the attributes that a charter stamps on its spans, and the spans that it requires.
func (p *Policy) Trace() (stamps, spans []string) {
	for i := 0; p.charter != nil && i < len(p.charter.Trace); i++ {
		if t := p.charter.Trace[i]; t.Stamp != "" {
			stamps = append(stamps, t.Stamp)
		} else {
			spans = append(spans, t.Span)
		}
	}
	return stamps, spans
}

// A Grant is break-glass that is open for one agent and task.
type Grant = charter.Grant

// GrantOf returns what a recorded call had, or nil. Like an approval, it keeps that when it is decided again.
func GrantOf(r *events.Record) *Grant {
	if r.Evidence == nil || r.Evidence.BreakGlass == "" {
		return nil
	}
	return &Grant{ID: r.Evidence.BreakGlass, CharterID: r.Evidence.CharterID, Tools: []string{r.ActionType}}
}

// BreakGlass is how a charter handles an emergency.
type BreakGlass struct {
	Lasts          time.Duration
	ApproverRole   string
	RequiresReason bool
	Tools          []string
	Notify         map[string][]string // the targets for request, open, expire and close
}

// BreakGlass returns nil unless p is a charter that has it enabled.
func (p *Policy) BreakGlass() *BreakGlass {
	if p.charter == nil || p.charter.BreakGlass == nil || !p.charter.BreakGlass.Enabled {
		return nil
	}
	given := p.charter.BreakGlass
	b := &BreakGlass{time.Duration(given.Seconds) * time.Second, given.ApproverRole, given.RequiresReason, slices.Clone(given.Tools), map[string][]string{}}
	for _, n := range given.Notifications {
		for _, event := range n.Events {
			b.Notify[event] = append(b.Notify[event], n.Target)
		}
	}
	return b
}
