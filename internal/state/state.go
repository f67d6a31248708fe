// Package state is the fold over a workspace's ledger: its tools, policies, agents, keys, counters,
// agent sessions, escalations and request ids. Apply is the only way to change it, live and in recovery alike.
//
// A State is for one goroutine at a time. The records that it hands out are never changed
// afterwards, so they may be kept and shared.
package state

import (
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/keyed"
)

// A State is a workspace as of some event.
type State struct {
	workspace string
	position
	journal []func() // undoes what has been applied since the last Commit

	tools      map[string]*Tool     // by folded name
	policies   map[string]*Policy   // by slot
	proposals  map[string]*Proposal // by slot
	secondKey  bool
	agents     map[string]*Agent
	keys       map[events.Hash]*Key
	imports    map[string]Import
	intake     map[int]Partition
	sent       map[string]int64 // by a webhook's endpoint
	requests   requests
	outcomes   requests          // by decision id
	grants     map[string]*Grant // by agent and task
	tasks      keyed.Table[Task]
	tasksSwept events.Time
	pages      *keyed.Reader // of the snapshot that it was restored from, or nil

	escalations escalations

	// These follow from the above.
	set       *evaluator.Set
	paused    []string
	roster    evaluator.Roster
	toolBytes int

	memory *evaluator.Memory
	filled bool          // a counter was filled since the last snapshot
	action *events.Event // waits for its decision
}

// position is the part of a State that every event changes.
type position struct {
	Size         int64
	Hash         events.Hash
	Time         events.Time
	Skews        skews
	FirstCall    int64       // the first action that Writ itself decided, or 0
	NextDeadline events.Time // steady: the earliest of any grant
	Swept        events.Time // steady: when expired escalations were last closed
}

// New returns the state of an empty ledger.
func New(workspace string) *State {
	s := &State{
		workspace: workspace, set: evaluator.NewSet(),
		tools: map[string]*Tool{}, policies: map[string]*Policy{}, proposals: map[string]*Proposal{}, agents: map[string]*Agent{},
		keys: map[events.Hash]*Key{}, imports: map[string]Import{}, intake: map[int]Partition{}, sent: map[string]int64{}, grants: map[string]*Grant{},
		escalations: escalations{byID: map[string]*Escalation{}, open: map[events.Hash]*Escalation{}, byAgent: map[string]int{}, fullUntil: map[string]events.Time{}},
	}
	s.memory = evaluator.NewMemory(s.set, s.onRollback)
	return s
}

// Size returns the number of events applied.
func (s *State) Size() int64 { return s.position.Size }

// Apply folds the next event in. After an error, the caller rolls back.
func (s *State) Apply(e *events.Event) error {
	body, err := e.Body()
	if err != nil {
		return err
	}
	if _, isDecision := body.(*events.DecisionMade); isDecision != (s.action != nil) {
		return fmt.Errorf("event %d: an action and its decision must be adjacent", e.Seq)
	}
	if err := s.sweep(s.Steady(e.Time)); err != nil {
		return err
	}
	switch b := body.(type) {
	case *events.ActionProposed:
		s.action = e
	case *events.DecisionMade:
		action := s.action
		s.action = nil
		err = s.applyCall(action, e)
	case *events.EscalationResolved:
		err = s.applyResolved(e, b)
	case *events.OutcomeRecorded:
		s.applyOutcome(e, b)
	case *events.BreakGlassRequested, *events.BreakGlassOpened, *events.BreakGlassClosed:
		err = s.applyBreakGlass(e, b)
	case *events.CertificateMinted:
		s.noteInTask(b.CharterID, b.TaskID, e)
	case *events.CaseSet:
		err = s.applyCase(e, b)
	case *events.WebhookSent:
		put(s, s.sent, b.Endpoint, max(s.sent[b.Endpoint], b.Before))
	case *events.ImportFinished:
		err = s.advanceImport(b.Import, Import{Position: s.imports[b.Import].Position, Calls: b.Calls, Finished: true})
	case *events.IntakeAnswered:
		s.applyAnswered(b)
	case *events.IntakeReset:
		s.resetIntake()
	case *events.ToolRegistered:
		s.applyTool(e, b)
	case *events.PolicyRatified:
		err = s.applyRatified(e, b)
	case *events.PolicyPaused:
		err = s.switchPolicy(e, b.PolicyID, Switch{Paused: true})
	case *events.PolicyResumed:
		err = s.switchPolicy(e, b.PolicyID, Switch{})
	case *events.PolicyRetired:
		err = s.switchPolicy(e, slot(b.PolicyID, b.Shadow), Switch{Retired: true})
		s.closeProposal(slot(b.PolicyID, b.Shadow))
	case *events.PolicyProposed:
		s.applyProposed(e, b)
	case *events.ProposalWithdrawn:
		err = s.applyWithdrawn(b)
	case *events.SecondKeySet:
		s.applySecondKey(b)
	case *events.AgentSet:
		s.changeAgent(b.AgentID, func(a *Agent) { a.Departments, a.Registered = b.Departments, true })
	case *events.KeyCreated:
		s.applyKeyCreated(e, b)
	case *events.KeyRevoked:
		err = s.applyRevoked(e, b)
	case *events.ClockReset:
		s.Skews = append(slices.Clip(s.Skews), skew{e.Seq, s.Steady(max(s.Time, e.Time)) - e.Time})
		s.memory.Skew(s.Steady(0))
	}
	if err != nil {
		return fmt.Errorf("event %d (%s): %w", e.Seq, e.Type, err)
	}
	s.position.Size, s.Hash, s.Time = e.Seq+1, e.Hash, e.Time
	return nil
}

// A Mark is a point to roll back to. It is good until the next Commit.
type Mark struct {
	position
	undos int
}

// Mark returns the present point, which must not lie between the two events of a call.
func (s *State) Mark() Mark { return Mark{s.position, len(s.journal)} }

// Rollback undoes every event applied since to.
func (s *State) Rollback(to Mark) {
	for _, undo := range slices.Backward(s.journal[to.undos:]) {
		undo()
	}
	clear(s.journal[to.undos:])
	s.position, s.journal, s.action = to.position, s.journal[:to.undos], nil
}

// Settled fails while an action waits for its decision.
func (s *State) Settled() error {
	if s.action != nil {
		return fmt.Errorf("event %d: an action and its decision must share a batch", s.action.Seq)
	}
	return nil
}

// Commit says that every event applied so far is in the ledger for good. It frees what no later
// event can need.
func (s *State) Commit() error {
	if err := s.Settled(); err != nil {
		return err
	}
	clear(s.journal)
	s.journal = s.journal[:0]
	now := s.Steady(s.Time)
	s.memory.Forget(now)
	s.requests.forget(now)
	s.outcomes.forget(now)
	s.escalations.forget(now)
	s.tasks.Sweep(idle(now))
	return nil
}

func (s *State) onRollback(undo func()) { s.journal = append(s.journal, undo) }

func put[K comparable, V any](s *State, m map[K]V, key K, v V) {
	old, had := m[key]
	m[key] = v
	s.onRollback(func() {
		if had {
			m[key] = old
		} else {
			delete(m, key)
		}
	})
}

func remove[K comparable, V any](s *State, m map[K]V, key K) {
	old := m[key]
	delete(m, key)
	s.onRollback(func() { m[key] = old })
}

func inOrder[V any](m map[string]V) iter.Seq[V] {
	return func(yield func(V) bool) {
		for _, key := range slices.Sorted(maps.Keys(m)) {
			if !yield(m[key]) {
				return
			}
		}
	}
}
