package compare

import (
	"errors"
	"iter"

	"github.com/writ-ledger/writ/events"
)

// A Row has cells that are nil, an int64 or a string. A cell of any other type equals nothing.
type Row = []any

// A Relation is a view or a table, and the rows that a ledger puts in it.
type Relation struct {
	Name    string
	Columns []string // seq is among them
	Expect  func(*Fact) []Row

	// Rows yields the names of the columns that are really there, and then every row in the order of
	// seq. Each is good until the next. The store has settled which rows there are before it yields the first.
	Rows iter.Seq2[Row, error]

	Private bool // users do not query it, so a row is named only if the views do not give it away
	Repeats bool // a row may be there any number of times
}

// These end a relation's Rows when the fault is its own. Any other error ends the comparison.
var (
	ErrMissing    = errors.New("it is gone, or what it is built on is")
	ErrUnreadable = errors.New("it cannot be read")
)

// A Fact is one event, read.
type Fact struct {
	*events.Event
	Body events.Body

	// These are set for a decision.
	Action  *events.Event
	Call    *events.Record
	Counted bool // the call is not of an unfinished import
}

// Cases describes the table of cases, which is alike in every store.
func Cases(rows iter.Seq2[Row, error], repeats bool) Relation {
	return Relation{Name: "cases", Columns: []string{"micros", "seq", "agent_id", "session_id", "payload"}, Rows: rows, Private: true, Repeats: repeats,
		Expect: func(f *Fact) []Row {
			if set, ok := f.Body.(*events.CaseSet); ok {
				return []Row{{int64(f.Time), f.Seq, set.AgentID, set.SessionID, string(set.Payload)}}
			}
			return nil
		}}
}

// Imports is the same for the table of finished imports.
func Imports(rows iter.Seq2[Row, error], repeats bool) Relation {
	return Relation{Name: "imports", Columns: []string{"hash", "seq"}, Rows: rows, Private: true, Repeats: repeats,
		Expect: func(f *Fact) []Row {
			if finished, ok := f.Body.(*events.ImportFinished); ok {
				return []Row{{finished.Import, f.Seq}}
			}
			return nil
		}}
}

// Flag returns a boolean as the stores show it.
func Flag(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
