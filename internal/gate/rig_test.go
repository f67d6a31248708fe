package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// A rig is a workspace whose ledger holds event 0 and, as event 1, a limit on payments.
type rig struct {
	t      *testing.T
	w      *ledgertest.Writer
	log    *ledgertest.Log
	shelf  *shelf
	offset atomic.Int64 // of the clock from an hour after event 0
}

func newRig(t *testing.T, most int) *rig {
	r := &rig{t: t, w: ledgertest.NewWriter(t), shelf: new(shelf)}
	p, _, err := evaluator.Compile("", fmt.Appendf(nil, `{"id":"p","rules":[{"type":"sequence","decision":"block","conditions":
		{"mode":"velocity","match_action_types":["pay"],"scope":"workspace","window_seconds":86400,"max_count":%d}}]}`, most), nil)
	ledgertest.Must(t, err)
	r.w.Seal(&events.PolicyRatified{PolicyID: "p", Version: 1, Hash: p.Hash(), Source: p.Source()})
	r.log = ledgertest.NewLog(r.w.Batches...)
	return r
}

func (r *rig) open(log ledger.Log) *Gate { return r.openAt(log, "") }

func (r *rig) openAt(log ledger.Log, address string) *Gate {
	g := Open(Config{
		Address:   address,
		Workspace: ledgertest.Workspace, Log: log, Signer: r.w.Signer, Shelf: r.shelf, Logger: slog.New(slog.DiscardHandler),
		Clock: func() time.Time { return ledgertest.Start.UTC().Add(time.Hour + time.Duration(r.offset.Load())) },
	})
	r.t.Cleanup(g.Close)
	return g
}

// An answer is what a caller is told of its payment.
type answer struct {
	id      string
	verdict events.Verdict
	count   int64
}

func payment(a *answer) Command {
	call := must(events.ParseCall([]byte(`{"agent":"a","tool":"pay"}`)))
	return func(tx *Tx) error {
		in := tx.State.Set().Prepare(call)
		d, ok := tx.State.Decide(call, &in, tx.Time)
		if !ok {
			return errors.New("the counter is not filled")
		}
		_, _ = tx.Append(&events.ActionProposed{Call: *call}) // if it fails, so does the next
		e, err := tx.Append(&d)
		if err == nil {
			*a = answer{e.ID, d.Decision, d.Limits[0].Count}
		}
		return err
	}
}

func (r *rig) pay(g *Gate) (a answer, err error) {
	err = g.Do(r.t.Context(), payment(&a))
	return a, err
}

// expectCount makes a payment, which the limit must see as the nth.
func (r *rig) expectCount(g *Gate, n int64) {
	r.t.Helper()
	if a, err := r.pay(g); err != nil || a.count != n {
		r.t.Fatalf("the count is %d, want %d: %v", a.count, n, err)
	}
}

func read(*Tx) error { return nil }

func set(agent string) Command {
	return func(tx *Tx) error {
		_, err := tx.Append(&events.AgentSet{AgentID: agent})
		return err
	}
}

// expectStopped checks that g refuses reads and writes alike, and leaves the evidence as it is.
func (r *rig) expectStopped(g *Gate, wants ...string) {
	r.t.Helper()
	batches, kept := len(r.log.Batches()), must(r.shelf.Checkpoint())
	for _, command := range []Command{set("a"), read} {
		err := g.Do(r.t.Context(), command)
		for _, want := range wants {
			if fault.Of(err) != fault.Stopped || !strings.Contains(err.Error(), want) {
				r.t.Fatalf("%v, want a stop that says %q", err, want)
			}
		}
	}
	if g.Close(); len(r.log.Batches()) != batches || !bytes.Equal(kept, must(r.shelf.Checkpoint())) {
		r.t.Error("the stopped gate wrote something")
	}
}

// audit verifies log, and checks that it holds every answer and that its limit was exact.
func (r *rig) audit(log ledger.Log, most int64, answers []answer) (decisions int64) {
	r.t.Helper()
	_, err := vault.VerifyLog(ledgertest.Workspace, log.Read(r.t.Context(), 0), r.w.Signer.Holds)
	ledgertest.Must(r.t, err)
	sealed := map[answer]bool{}
	for b, err := range log.Read(r.t.Context(), 0) {
		ledgertest.Must(r.t, err)
		for _, entry := range b.Entries {
			e := must(events.Parse(entry))
			d, ok := must(e.Body()).(*events.DecisionMade)
			if !ok {
				continue
			}
			if decisions++; d.Limits[0].Count != min(decisions, most+1) || d.WentAhead != (decisions <= most) {
				r.t.Fatalf("decision %d is %s, at a count of %d", decisions, d.Decision, d.Limits[0].Count)
			}
			sealed[answer{e.ID, d.Decision, d.Limits[0].Count}] = true
		}
	}
	for _, a := range answers {
		if !sealed[a] {
			r.t.Fatalf("the answer %+v is not in the ledger", a)
		}
	}
	return decisions
}

// A shelf is a Shelf in memory.
type shelf struct {
	mu, putting          sync.Mutex
	snapshot, checkpoint []byte
	pages                []byte // only ever added to
	failure              error  // of every write
}

func (s *shelf) Snapshots() keyed.Store { return s }

func (s *shelf) Open() []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.snapshot
}

func (s *shelf) ReadAt(page []byte, at int64) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return bytes.NewReader(s.pages).ReadAt(page, at)
}

func (s *shelf) Put(_ bool, save func(*keyed.Writer) ([]byte, error)) error {
	s.putting.Lock()
	defer s.putting.Unlock()
	w := &keyed.Writer{At: int64(len(s.pages)), Whole: s.Open() == nil}
	data, err := save(w)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil {
		s.snapshot, s.pages = data, append(s.pages, w.Pages...)
	}
	return err
}

func (s *shelf) Drop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.snapshot = nil
}

func (*shelf) Close() {}

func (s *shelf) Checkpoint() ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.checkpoint, nil
}

func (s *shelf) PutCheckpoint(signed []byte, newer func([]byte) bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failure == nil && newer(s.checkpoint) {
		s.checkpoint = signed
	}
	return s.failure
}

func (*shelf) CheckpointName() string { return "the-checkpoint" }

// A tap lets a test stand between a gate and its log. Either hook may be nil.
type tap struct {
	ledger.Log
	onAppend func(store func() error) error
	onRead   func() error // before each batch
}

func (l *tap) Append(ctx context.Context, b events.Batch) error {
	if l.onAppend == nil {
		return l.Log.Append(ctx, b)
	}
	return l.onAppend(func() error { return l.Log.Append(context.WithoutCancel(ctx), b) })
}

func (l *tap) Read(ctx context.Context, from int64) iter.Seq2[events.Batch, error] {
	return func(yield func(events.Batch, error) bool) {
		for b, err := range l.Log.Read(ctx, from) {
			if err == nil && l.onRead != nil {
				err = l.onRead()
			}
			if !yield(b, err) || err != nil {
				return
			}
		}
	}
}
