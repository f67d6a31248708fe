// Package gate puts a workspace's commands in order, and answers each only once what it wrote is
// durable. It knows no event type.
//
// One loop takes whatever commands are waiting, runs them against the state, seals their events as
// one batch and appends it. It never waits to fill a batch, and one append is in flight at a time.
// If another process extended the ledger first, the loop rolls the state back, catches up and runs
// the commands again: nobody has been answered yet. So limits stay exact with any number of writers.
package gate

import (
	"context"
	"errors"
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

// Config is what a gate is made of.
type Config struct {
	Workspace string
	Log       ledger.Log
	Signer    *vault.Signer
	Shelf     Shelf
	Clock     func() time.Time
	Logger    *slog.Logger

	// Address is where this node takes calls, for the batches that a command claims.
	Address string

	// Observe, unless it is nil, hears of each batch that was sent to the ledger.
	Observe func(Attempt)
}

// An Attempt is one batch, and what became of it.
type Attempt struct {
	Events       int
	Took         time.Duration
	Lost, Failed bool // to another writer's; to get the ledger's answer
}

// A Command reads the state and appends events. It does no I/O of its own, and may be run more than once: only
// its last run counts. If it fails, its events are dropped and the other commands go on.
type Command func(*Tx) error

// A Gate may be used from any number of goroutines.
type Gate struct {
	Config
	committed atomic.Pointer[vault.Head]
	writer    atomic.Pointer[string]
	stop      context.CancelFunc
	running   sync.WaitGroup
	snapshots keyed.Store

	shelfFailing atomic.Bool

	queueMu sync.Mutex
	queue   []*request
	calls   load // through DoAll
	others  load // through Do: a flood of calls must not keep out the command that would stop it
	closed  bool
	wake    chan struct{}

	// The loop holds mu for a round. Between rounds, state is committed and stands at head.
	mu      sync.Mutex
	state   *state.State // nil until it has been recovered
	head    vault.Head
	stale   bool // the last append may have landed without our knowing
	keyless bool // the key in force is not at hand; the key file is read again at each try
	failed  failure
	stopped error // a guard has failed; only a restart clears it
	shelved shelved
	rebuilt bool // the snapshot was damaged, and no whole one has been written since
}

// A load is what is queued or being run.
type load struct{ commands, bytes int }

// A request is commands that run in order, with none of another request's between them.
type request struct {
	ctx      context.Context
	commands []Command
	bytes    int
	load     *load  // that it counts against
	writer   string // as it was known when the request came
	errs     []error
	after    [][]func() // by command; nil if none has any
	done     chan struct{}
}

// Open starts a gate. It reads the ledger when the first command arrives.
func Open(config Config) *Gate {
	ctx, stop := context.WithCancel(context.Background())
	g := &Gate{Config: config, stop: stop, snapshots: config.Shelf.Snapshots(), wake: make(chan struct{}, 1)}
	g.committed.Store(&vault.Head{Workspace: config.Workspace})
	g.running.Go(func() { g.loop(ctx) })
	g.running.Go(func() { g.tend(ctx) })
	return g
}

// Do runs a command on state that has caught up with the ledger. Nil means that its events are
// durable, and that all it read is. With an error of the command's own, nothing was written.
// With any other, its events may or may not be in the ledger; and if ctx has ended it may still be
// running, so the caller must not touch what it writes to.
func (g *Gate) Do(ctx context.Context, command Command) error {
	errs, err := g.submit(ctx, &g.others, 0, command)
	if err != nil {
		return err
	}
	return errs[0]
}

// DoAll is Do for the commands of several calls, which hold this many bytes while they wait. They
// run in order, and each succeeds or fails alone.
func (g *Gate) DoAll(ctx context.Context, bytes int, commands ...Command) ([]error, error) {
	return g.submit(ctx, &g.calls, bytes, commands...)
}

func (g *Gate) submit(ctx context.Context, l *load, bytes int, commands ...Command) ([]error, error) {
	if len(commands) == 0 {
		return nil, nil
	}
	r := &request{ctx, commands, bytes, l, g.Writer(), make([]error, len(commands)), nil, make(chan struct{})}
	if err := g.enqueue(r); err != nil {
		return nil, err
	}
	select {
	case <-r.done:
		r.finish()
		return r.errs, nil
	case <-ctx.Done():
		go r.finish()
		return nil, ctx.Err()
	}
}

// Head returns the last head that this gate knows to be committed. After Do, it covers all that
// the command saw.
func (g *Gate) Head() vault.Head { return *g.committed.Load() }

// Writer returns the address in the last batch that had one, as far as this gate has read. It is a
// hint for sparing conflicts: nothing is safe only because of it.
func (g *Gate) Writer() string {
	if address := g.writer.Load(); address != nil {
		return *address
	}
	return ""
}

func (g *Gate) noteWriter(address string) {
	if address != "" && address != g.Writer() {
		g.writer.Store(&address)
	}
}

// Waiting returns how many calls are queued or being run.
func (g *Gate) Waiting() int {
	g.queueMu.Lock()
	defer g.queueMu.Unlock()
	return g.calls.commands
}

var errClosed = fault.Unavailable.Errorf("Writ is stopping")

func (g *Gate) enqueue(r *request) error {
	g.queueMu.Lock()
	defer g.queueMu.Unlock()
	switch {
	case g.closed:
		return errClosed
	case r.load.commands+len(r.commands) > limit.QueueMaxCalls || r.load.bytes+r.bytes > limit.QueueMaxBytes:
		return fault.Overloaded.Errorf("the workspace has reached its limit of %d waiting calls or %d MiB: try again shortly", limit.QueueMaxCalls, limit.QueueMaxBytes/limit.MiB)
	}
	g.queue, *r.load = append(g.queue, r), load{r.load.commands + len(r.commands), r.load.bytes + r.bytes}
	select {
	case g.wake <- struct{}{}:
	default:
	}
	return nil
}

func (g *Gate) take() []*request {
	g.queueMu.Lock()
	defer g.queueMu.Unlock()
	taken := g.queue
	g.queue = nil
	return taken
}

// A job is one command of a request.
type job struct {
	*request
	index int
}

func (g *Gate) loop(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-g.wake:
		case <-ctx.Done():
		}
		// Callers that are ready to run get to the queue first, and share this batch's sync. If there
		// are none, this returns at once.
		runtime.Gosched()
		var jobs []job
		for _, r := range g.take() {
			for i := range r.commands {
				jobs = append(jobs, job{r, i})
			}
		}
		for len(jobs) > 0 {
			n, err := g.round(ctx, jobs)
			if err != nil {
				n = len(jobs)
			}
			if ctx.Err() != nil && errors.Is(err, context.Canceled) {
				err = errClosed
			}
			g.answer(jobs[:n], err)
			jobs = jobs[n:]
		}
	}
}

// answer releases the callers of jobs. failure is nil if their batch is durable.
func (g *Gate) answer(jobs []job, failure error) {
	g.queueMu.Lock()
	defer g.queueMu.Unlock()
	for _, j := range jobs {
		if failure != nil {
			j.errs[j.index] = failure
		}
		if j.index == len(j.commands)-1 {
			*j.load = load{j.load.commands - len(j.commands), j.load.bytes - j.bytes}
			close(j.done)
		}
	}
}

// Stop refuses new commands, lets an append in flight finish, and fails the commands that still wait.
// The gate has no more use for its log.
func (g *Gate) Stop() {
	g.queueMu.Lock()
	g.closed = true
	g.queueMu.Unlock()
	g.stop()
	g.running.Wait()
	for _, r := range g.take() {
		for i := range r.commands {
			g.answer([]job{{r, i}}, errClosed)
		}
	}
}

// Close stops the gate, and brings the shelf up to date.
func (g *Gate) Close() {
	g.Stop()
	g.shelve(true)
	g.snapshots.Close()
}
