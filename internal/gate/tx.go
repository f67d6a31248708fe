package gate

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/vault"
)

// A Tx is one run of a command. It is good only during that run.
type Tx struct {
	// State includes the events of earlier commands in the same batch. Only Append changes it.
	State *state.State

	// Time is that of the command's events: the later of the clock and the last event's time.
	Time events.Time

	clock  events.Time
	draft  *vault.Draft
	bytes  int      // of the batch so far
	failed error    // the first Append of this run that failed
	after  []func() // of this run

	gate    *Gate
	writer  string // that the running command's request found
	claimed bool
}

// batchFrameBytes is room for what a batch holds besides its entries.
const batchFrameBytes = 1 * limit.KiB

var errBatchFull = fault.TooLarge.Errorf("recording this would pass the limit of %d MiB for one batch in the ledger", limit.BatchMaxBytes/limit.MiB)

// Append seals an event and applies it to the state. If it fails, so does the command.
func (tx *Tx) Append(body events.Body) (e *events.Event, err error) {
	if tx.failed == nil {
		e, tx.failed = tx.append(body)
	}
	return e, tx.failed
}

func (tx *Tx) append(body events.Body) (*events.Event, error) {
	if err := tx.CheckClock(); err != nil {
		return nil, err
	}
	e, err := tx.draft.Add(tx.Time, body)
	if err != nil {
		return nil, err
	}
	if tx.bytes += e.Size(); tx.bytes > limit.BatchMaxBytes-batchFrameBytes {
		return nil, errBatchFull
	}
	return e, tx.State.Apply(e)
}

// ClockBehind returns how far the clock is behind the last event.
func (tx *Tx) ClockBehind() time.Duration { return tx.Time.UTC().Sub(tx.clock.UTC()) }

// CheckClock fails while the clock is too far behind for anything to be appended. Time would stand
// still until it caught up, and no window would slide.
func (tx *Tx) CheckClock() error {
	if behind := tx.ClockBehind(); behind > limit.ClockMaxBehind {
		return fault.Stopped.Errorf("this machine's clock is %s behind the ledger's last event, at %s: correct the clock or, if it is right and that event's time is wrong, run `writ clock reset`", behind.Round(time.Second), tx.Time)
	}
	return nil
}

// Claim makes the batch name this node as the workspace's writer, unless another has claimed it since
// the command was submitted. If the loser of a race claimed all the same, each of two busy nodes would
// find itself the writer after each of its batches, and they would go on racing for ever.
func (tx *Tx) Claim() {
	if now := tx.gate.Writer(); now == tx.writer || now == tx.gate.Address {
		tx.claimed = true
	}
}

// CheckLedger fails for a while after the ledger has refused a batch: one that can be read may
// still be unable to take anything.
func (tx *Tx) CheckLedger() error {
	if f := tx.gate.failed; f.err != nil && time.Since(f.at) < limit.AppendMaxWait {
		return f.err
	}
	return nil
}

// HandOver returns what the very next event must hold to put that key in force.
func (tx *Tx) HandOver(next string) (events.Handover, error) {
	return tx.draft.HandOver(tx.gate.Signer, next)
}

// Rewind makes Time the clock's. The vault accepts that only of a clock reset.
func (tx *Tx) Rewind() { tx.Time = tx.clock }

// execute runs jobs until they or the batch's room run out, and returns how many it ran.
func (g *Gate) execute(jobs []job) (*Tx, int) {
	tx := &Tx{gate: g, State: g.state, draft: vault.NewDraft(g.head)}
	for n, j := range jobs {
		mark, sealed, bytes := g.state.Mark(), tx.draft.Len(), tx.bytes
		_, _, last := tx.draft.Last()
		tx.clock = events.TimeOf(g.Clock())
		tx.Time, tx.failed, tx.after, tx.writer = max(tx.clock, last), nil, nil, j.writer

		err := j.ctx.Err()
		if err == nil {
			err = g.run(j.commands[j.index], tx)
		}
		j.keep(tx.after)
		if j.errs[j.index] = err; err == nil {
			continue
		}
		g.state.Rollback(mark)
		tx.draft.Truncate(sealed)
		if tx.bytes = bytes; sealed > 0 && errors.Is(tx.failed, errBatchFull) {
			return tx, n // it opens the next batch
		}
	}
	return tx, len(jobs)
}

// run keeps a faulty command from taking the workspace down with it, by a panic or by leaving
// events that no reader of the ledger could fold.
func (g *Gate) run(command Command, tx *Tx) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			g.Logger.Error("a command panicked", "workspace", g.Workspace, "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			err = errors.New("an internal error stopped the request, and nothing was recorded")
		}
	}()
	err = command(tx)
	return cmp.Or(err, tx.failed, tx.State.Settled())
}
