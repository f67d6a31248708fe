package evaluator

import (
	"slices"
	"strings"
	"time"

	"github.com/writ-ledger/writ/evaluator/internal/charter"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

// A Set is the policies that are in force together. It never changes, and any number of goroutines
// may share it.
type Set struct {
	policies  []*Policy // by id, the enforced version before the shadow
	inactive  []*Policy
	wary      []*Policy // of agents that no admin has set
	shadows   []*Policy
	redacting []*rule.Policy
	covenants []*covenant
	charters  []*chartered
	charterOf map[string]*chartered // by agent
	entries   []entry               // by policy, then in the policy's own order
	questions map[string]string     // of the guards, by their hashes
	index     rule.Index
	hash      string
}

type entry struct {
	policy *rule.Policy
	*rule.Rule
	covenant int    // of a constraint, its place in the set's
	text     string // what a limit allows, or why a rule usually fires
}

func (e *entry) sums() bool { return e.Limit != nil && e.Limit.Tally.Amount != nil }

// NewSet returns the set of these policies, in which an id has at most one enforced and one shadow version,
// and no two Clash.
func NewSet(policies ...*Policy) *Set {
	s := &Set{policies: slices.SortedFunc(slices.Values(policies), comparePolicies)}
	listing := value.Value{Kind: value.List}
	for _, p := range s.policies {
		listing.Items = append(listing.Items, p.identity())
		if !p.Active() {
			s.inactive = append(s.inactive, p)
		}
		if p.Shadow() {
			s.shadows = append(s.shadows, p)
		}
		if p.compiled.Wary {
			s.wary = append(s.wary, p)
		}
		if p.compiled.Redact != nil {
			s.redacting = append(s.redacting, p.compiled)
		}
		if p.compiled.Setting != nil {
			s.covenants = append(s.covenants, covenantOf(p))
		}
		if p.charter != nil {
			s.addCharter(p)
		}
		for _, r := range p.compiled.Rules {
			if r.Limit != nil && p.Shadow() {
				r = p.apart(r)
			}
			e := entry{policy: p.compiled, Rule: r}
			switch {
			case r.Must != nil:
				e.covenant = len(s.covenants) - 1
			case r.Limit != nil:
				e.text = r.Limit.Cite()
			case r.Guard != nil:
				e.text = s.addGuard(r)
			case r.During != nil:
				e.text = r.Because("the rule applies "+r.During.String(), "")
			case r.When == nil:
				e.text = r.Because("the rule applies to "+r.Actions.String(), "")
			default:
				e.text = r.Usual()
			}
			s.index.Add(r.Actions, len(s.entries))
			s.entries = append(s.entries, e)
		}
	}
	s.addScreens()
	s.hash = value.Hash(listing.Canonical())
	return s
}

func (s *Set) addScreens() {
	s.index.AddScreens(func(i int) (*rule.Rule, string) { return s.entries[i].Rule, s.entries[i].text })
}

func comparePolicies(a, b *Policy) int {
	switch {
	case a.ID() != b.ID() || a.Shadow() == b.Shadow():
		return strings.Compare(a.ID(), b.ID())
	case a.Shadow():
		return 1
	}
	return -1
}

// identity is the policy's part in the hash of a set.
func (p *Policy) identity() value.Value {
	bound := value.Value{Kind: value.List}
	for _, ref := range p.compiled.Schemas {
		bound.Items = append(bound.Items, value.Text(ref.Hash))
	}
	identity := value.Value{Kind: value.Object}
	identity.Set("id", value.Text(p.ID()))
	identity.Set("hash", value.Text(p.hash))
	identity.Set("schemas", bound)
	return identity
}

// Policy returns the enforced version of the policy with that id, or nil.
func (s *Set) Policy(id string) *Policy {
	if i, found := slices.BinarySearchFunc(s.policies, id, func(p *Policy, id string) int { return strings.Compare(p.ID(), id) }); found && !s.policies[i].Shadow() {
		return s.policies[i]
	}
	return nil
}

// Lookback returns how much history a decision can rest on: the longest window of any limit or, if a
// contract reads agent sessions or a charter separates duties, all of it.
func (s *Set) Lookback() time.Duration {
	if s.followsAll() {
		return allHistory
	}
	var seconds int64
	for _, e := range s.entries {
		if e.Limit != nil {
			seconds = max(seconds, e.Limit.Tally.WindowSeconds)
		}
	}
	return time.Duration(seconds) * time.Second
}

// An Input is a call with everything worked out that needs no state.
type Input struct {
	set        *Set
	call       *events.Call
	hits       []hit
	views      views
	reading    *charter.Reading // if a charter governs the agent
	unreadable bool
}

// Unreadable reports whether a rule needed the call's arguments and could not read its payload.
// Decide blocks such a call.
func (in *Input) Unreadable() bool { return in.unreadable }

// A hit is a rule that fires if its policy governs the agent, a limit or a guard that the call matches, or a
// constraint that only state could make hold.
type hit struct {
	*entry
	reason    string
	failed    bool // the rule could not be evaluated, which blocks whatever its verdict
	unknown   bool // of a constraint that reads no state: its rule is neither true nor false
	amount    value.Decimal
	violation rule.Violation
}

// Prepare runs the rules that read only the call. It allocates nothing unless one fires, a limit
// applies or there are contracts.
func (s *Set) Prepare(call *events.Call) Input { return s.prepare(call, nil) }

// Preparer returns a Prepare for one goroutine, which is quicker on calls whose payloads have not
// been parsed.
func (s *Set) Preparer() func(*events.Call) Input {
	quick := new(value.Scanner)
	return func(call *events.Call) Input { return s.prepare(call, quick) }
}

func (s *Set) prepare(call *events.Call, quick *value.Scanner) Input {
	in := Input{set: s, call: call}
	action := value.Fold(call.ActionType)
	var reader *rule.Reader
	found, screen := s.index.FindScreened(action, new(rule.Scratch))
	if c := s.charterOf[call.AgentID]; c != nil {
		if tree, err := call.Tree(); err == nil {
			in.reading = c.Prepare(call, tree)
		}
		in.unreadable, quick = in.reading == nil, nil
	}
	if len(s.covenants) > 0 {
		in.views, quick = s.view(call, action), nil
		in.unreadable = in.views.tree == nil
	} else if quick != nil && slices.ContainsFunc(found, func(i int) bool { return s.entries[i].sums() }) {
		quick = nil // Observe will need the tree too, so the call had better keep it
	}
	var tree *value.Value
	var screening rule.Screening
	if !screen.Empty() && !in.unreadable {
		if tree = treeOf(call, quick); tree != nil {
			screening.Begin(&screen, tree)
		}
	}
	for _, i := range found {
		outcome := screening.Judge(i)
		if outcome == rule.Passes {
			continue
		}
		h := hit{entry: &s.entries[i]}
		if outcome == rule.Fires {
			h.reason = h.text
			in.hits = append(in.hits, h)
			continue
		}
		if h.Only != nil && !h.Only.Match(action) {
			continue
		}
		reads := h.When != nil || h.sums()
		if reads && reader == nil && !in.unreadable {
			if tree == nil {
				tree = treeOf(call, quick)
			}
			if in.unreadable = tree == nil; tree != nil {
				reader = rule.NewReader(tree)
			}
		}
		switch {
		case !reads && h.Must == nil:
			h.reason = h.text
		case in.unreadable:
			h.failed, h.reason = true, "the call's arguments cannot be read"
		case h.Must != nil:
			v := &in.views.list[h.covenant]
			fails, unknown := h.Must.Fails(v.Families, v)
			if h.unknown = unknown; !fails {
				continue
			}
		case h.Limit != nil:
			h.amount, h.violation = h.Limit.Tally.Measure(reader)
		case h.When.Match(reader):
			h.reason = h.Why(reader)
		default:
			continue
		}
		in.hits = append(in.hits, h)
	}
	if reader != nil {
		reader.Release()
	}
	return in
}

// treeOf returns nil if the payload is not JSON. quick may be nil.
func treeOf(call *events.Call, quick *value.Scanner) *value.Value {
	if quick != nil {
		if tree := quick.Scan(call.Payload); tree != nil {
			return tree
		}
	}
	tree, _ := call.Tree()
	return tree
}

// newReader is nil when treeOf is.
func newReader(call *events.Call) *rule.Reader {
	if tree := treeOf(call, nil); tree != nil {
		return rule.NewReader(tree)
	}
	return nil
}
