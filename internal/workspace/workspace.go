// Package workspace holds Writ's use cases, a file each. Every door calls these, so every door
// gives the same answers.
//
// A door checks that a caller's role may use a method. The method checks, in order with everything
// else in the ledger, that the caller's key still stands.
package workspace

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/trace"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

// Config is what a workspace is made of.
type Config struct {
	Name      string
	Log       ledger.Log // the workspace closes it
	Signer    *vault.Signer
	AddKey    func() (string, error) // to the signer's file, durably; it returns the verifier key
	Shelf     gate.Shelf
	OpenStore func(context.Context) (projector.Store, error)
	Clock     func() time.Time
	Logger    *slog.Logger
	Tracer    *trace.Tracer // nil for none
	Model     *model.Client // likewise

	// Address is where other nodes can have this one decide a call, or empty.
	Address string

	// CompareStore holds the projection against a ledger without mending it, as OpenStore might.
	CompareStore func(context.Context, ledger.Log, func(done, total int64)) (*projector.Comparison, error)

	// ProjectedElsewhere makes reads wait for another process to write the projection.
	ProjectedElsewhere bool

	// ProjectionMaxWait bounds how long a read waits for the projection. With zero, a read waits for
	// as long as the projection advances.
	ProjectionMaxWait time.Duration

	// Progress, unless it is nil, hears how far such a wait, or a replay, has come.
	Progress func(Progress)
}

// Progress is how far one stage of a long job has come.
type Progress struct {
	Stage string `json:"stage"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

// A Workspace may be used from any number of goroutines.
type Workspace struct {
	Config
	Metrics *Metrics

	gate *gate.Gate
	life context.Context // ends with Close
	end  context.CancelFunc

	patience     context.Context // ends with EndWaits
	losePatience context.CancelFunc

	// Hints let work begin outside the gate's loop, which checks each of them again.
	set     atomic.Pointer[evaluator.Set]
	callers sync.Map // of *Caller, by the hash of the key

	signedOut sync.Map // of events.Time, by the hash of the key

	shared      singleflight.Group // work that those who need it at once do only once
	recent      recent
	lastPreview atomic.Pointer[preview]

	mu      sync.Mutex // no work begins once life has ended
	working sync.WaitGroup

	following sync.Mutex // guards the two below, which are set once
	store     projector.Store
	projector *projector.Projector
}

// Open returns a workspace that reads its ledger when it is first used.
func Open(config Config) *Workspace {
	w := &Workspace{Config: config}
	w.life, w.end = context.WithCancel(context.Background())
	w.patience, w.losePatience = context.WithCancel(w.life)
	w.Metrics = w.newMetrics()
	w.gate = gate.Open(gate.Config{
		Workspace: config.Name, Log: config.Log, Signer: config.Signer, Shelf: config.Shelf, Clock: config.Clock, Logger: config.Logger,
		Address: config.Address, Observe: w.Metrics.appended,
	})
	return w
}

// Begin seals event 0, unless the ledger has one.
func (w *Workspace) Begin(ctx context.Context) (began bool, err error) {
	var empty bool
	err = w.gate.Do(ctx, func(tx *gate.Tx) (err error) {
		if empty = tx.State.Size() == 0; empty {
			_, err = tx.Append(&events.LogCreated{LogID: strings.ToLower(rand.Text()), Key: w.Signer.Key()})
		}
		return err
	})
	return err == nil && empty, err
}

// ErrMissing marks a workspace that no write has made yet.
var ErrMissing = errors.New("the first write, such as `writ tools register` or `writ keys create`, makes it")

// Missing is the error for such a workspace. where says which one it is.
func Missing(where string) error {
	return fault.NoWorkspace.Errorf("there is no workspace %s yet: %w", where, ErrMissing)
}

// Ready fails unless a call could be decided now.
func (w *Workspace) Ready(ctx context.Context) error {
	return w.gate.Do(ctx, func(tx *gate.Tx) error {
		w.set.Store(tx.State.Set()) // a node that only forwards decides no call
		return trouble(tx)
	})
}

// Writer returns the address of the other node that decided the last call, or "".
func (w *Workspace) Writer() string {
	if address := w.gate.Writer(); w.Address != "" && address != w.Address {
		return address
	}
	return ""
}

// Writes reports whether this node decided the last call.
func (w *Workspace) Writes() bool { return w.Address != "" && w.gate.Writer() == w.Address }

// run is the gate's Do for a command with a result, on behalf of a caller.
func run[T any](ctx context.Context, w *Workspace, c *Caller, command func(*gate.Tx) (T, error)) (T, error) {
	var result T
	if err := w.gate.Do(ctx, func(tx *gate.Tx) (err error) {
		if err = w.admit(tx, c); err == nil {
			result, err = command(tx)
		}
		return err
	}); err != nil {
		return *new(T), err // the command may still be writing to result
	}
	return result, nil
}

// head returns a committed head that covers all that was answered before the call.
func (w *Workspace) head(ctx context.Context, c *Caller) (vault.Head, error) {
	err := w.gate.Do(ctx, func(tx *gate.Tx) error { return w.admit(tx, c) })
	return w.gate.Head(), err
}

// beginWork makes Close wait for working.Done, unless Close has begun.
func (w *Workspace) beginWork() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.life.Err() != nil {
		return false
	}
	w.working.Add(1)
	return true
}

// Close waits for what is in flight. No method may be called after it.
func (w *Workspace) Close() error {
	w.mu.Lock()
	w.end()
	w.mu.Unlock()
	w.working.Wait()
	w.gate.Stop()
	var shelving sync.WaitGroup // the shelf and the log each wait for the disk
	shelving.Go(w.gate.Close)
	defer shelving.Wait()
	w.following.Lock()
	defer w.following.Unlock()
	var err error
	if w.projector != nil {
		err = errors.Join(w.projector.Close(), w.store.Close())
	}
	return errors.Join(err, w.Log.Close())
}
