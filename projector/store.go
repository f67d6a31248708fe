// Package projector follows a ledger into tables that can be queried. The tables are a cache:
// delete them and they are rebuilt. A projector that is slow or down never delays a decision.
package projector

import (
	"context"
	"errors"
	"iter"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/vault"
)

// Rows are what a run of batches adds to the tables. They never change afterwards.
type Rows struct {
	Events  []events.Event
	Calls   []events.Record
	Cases   []events.Case
	Imports map[string]int64 // the files that now count as history, and the events that say so
	Nodes   []vault.Node
}

// ErrMoved means that a store's watermark is not where its writer thought.
var ErrMoved = errors.New("the projection was moved by another process")

// A Store holds the tables of one workspace, and the public views events, decisions, findings, outcomes and
// receipts. Its methods may be called from any number of goroutines and processes. Reads show
// nothing past the watermark, and no call of an import that has not finished.
//
// It will gain no method: what only some stores can do is asked of them by a type assertion.
type Store interface {
	// Watermark returns the head up to which the tables are whole, or the zero Head.
	Watermark(ctx context.Context) (vault.Head, error)

	// Write adds the rows for the events from size from up to next, and moves the watermark there.
	// If the watermark is not at from, it adds nothing and returns ErrMoved. Writers that race from one
	// size may all succeed. Either way each event shows once, however often it is delivered.
	Write(ctx context.Context, from int64, rows *Rows, next vault.Head) error

	// Clear empties the tables, and puts back any table or view that was dropped and any view that was redefined.
	Clear(ctx context.Context) error

	// Shared reports whether the store is on a server that other ledgers can reach too. Such a store
	// is written in fewer and larger runs, and is never cleared unasked.
	Shared() bool

	// Calls yields the calls that pass the filter, by time and then by sequence number. A record is
	// good until the next is yielded.
	Calls(ctx context.Context, f Filter) iter.Seq2[*events.Record, error]

	// Activity counts the calls of a span exactly. Each ranking has at most ranked entries.
	Activity(ctx context.Context, span Span, ranked int) (*Activity, error)

	// Estimate returns about how many calls lie in [from, to), in far less time than it takes to read
	// them. An end that is zero is open. Calls that a read would not show may be among them.
	Estimate(ctx context.Context, from, to events.Time) (int64, error)

	// Cases returns the next few of the cases that were set below size, by time and then by sequence
	// number. At the end it returns none.
	Cases(ctx context.Context, size int64, after Cursor) ([]events.Case, error)

	// Tree returns the hashes from which to prove events below the watermark.
	Tree(ctx context.Context) vault.Tree

	// Query runs one SQL statement that only reads. A mistake in it gives a *QueryError.
	Query(ctx context.Context, statement string) (*Table, error)

	Close() error
}

// A Filter picks calls. A field left at zero picks all.
type Filter struct {
	Size       int64       // the calls as they stood when the ledger had this many events
	From, To   events.Time // [From, To)
	DecisionID string
	AgentID    string
	SessionID  string
	ActionType string // in any letter case
	PolicyID   string // one of its rules fired
	RuleID     string // a rule of this id fired; with PolicyID, that one's
	Shadow     bool   // a shadow version has a finding; PolicyID and RuleID are then about those
	Decision   *events.Verdict

	NewestFirst bool
	After       *Cursor // in the direction of travel
}

// A Cursor is a place in the order of calls.
type Cursor struct {
	Time events.Time
	Seq  int64
}

// A Table is the result of a query. A cell is nil, an int64, a float64 or a string.
type Table struct {
	Columns []string `json:"columns"`
	Rows    [][]any  `json:"rows"`
}

// A QueryError is a statement that cannot be run, or may not be.
type QueryError struct{ Message string }

func (e *QueryError) Error() string { return e.Message }
