// Package conformance holds the tests that every projector.Store must pass. They fill the store
// through a real Projector, from a ledger in memory.
package conformance

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/projector"
)

// A Backend is one store.
type Backend struct {
	// Open returns another handle on it, as another process would have. The suite closes it.
	Open    func() (projector.Store, error)
	Compare func(ledger.Log) (*projector.Comparison, error)

	// Exec runs a statement as someone who can write to the database, and waits for its effect.
	Exec func(statement string) error
}

// Run tests a backend. create makes a new, empty store for the workspace ledgertest.Workspace.
// dialect is its name in docs/sql.md.
func Run(t *testing.T, dialect string, create func(*testing.T) Backend) {
	tests := map[string]func(*suite){
		"an empty store":                           (*suite).empty,
		"the watermark outlives its handle":        (*suite).watermark,
		"redelivery shows each event once":         (*suite).redelivery,
		"projectors share a store":                 (*suite).shared,
		"another log's tables are not read":        (*suite).foreign,
		"cleared tables are rebuilt":               (*suite).cleared,
		"every event can be proved":                (*suite).proofs,
		"the public views":                         (*suite).views,
		"an authorisation is as it was sealed":     (*suite).authorisation,
		"escalations, shadows and outcomes":        (*suite).annex,
		"cases come back in order":                 (*suite).cases,
		"an unfinished import is not shown":        (*suite).imports,
		"records come back whole":                  (*suite).records,
		"filters":                                  (*suite).filters,
		"filters in any combination":               (*suite).combinations,
		"activity is counted exactly":              (*suite).activity,
		"an estimate of the calls":                 (*suite).estimate,
		"paging":                                   (*suite).paging,
		"a query only reads, and only once":        (*suite).readOnly,
		"a mistake in a query is the user's":       (*suite).mistakes,
		"the manual's queries":                     (*suite).manual,
		"a sound store has no difference":          (*suite).sound,
		"nor has one that is moving":               (*suite).moving,
		"differences are counted past those named": (*suite).manyDifferences,
		"another log's tables differ":              (*suite).foreignDiffers,
		"a damaged ledger is not compared":         (*suite).damagedLedger,
	}
	for name, t := range tamperings {
		if statements := t.in(dialect); statements != "" {
			tests["tampering: "+name] = func(s *suite) { s.tamper(statements, t.want) }
		}
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &suite{T: t, dialect: dialect, backend: create(t), w: ledgertest.NewWriter(t), log: ledgertest.NewLog()}
			s.store = s.open()
			test(s)
		})
	}
}

type suite struct {
	*testing.T
	dialect string
	backend Backend
	store   projector.Store
	w       *ledgertest.Writer
	log     *ledgertest.Log
}

func (s *suite) open() projector.Store {
	s.Helper()
	store, err := s.backend.Open()
	ledgertest.Must(s, err)
	s.Cleanup(func() { ledgertest.Must(s, store.Close()) })
	return store
}

func (s *suite) start(store projector.Store) *projector.Projector {
	s.Helper()
	p, err := projector.Start(ledgertest.Workspace, s.log, store, slog.New(slog.DiscardHandler))
	ledgertest.Must(s, err)
	return p
}

func (s *suite) reach(projectors ...*projector.Projector) {
	s.Helper()
	for _, b := range s.w.Batches {
		ledgertest.Must(s, s.log.Append(s.Context(), b))
	}
	for _, p := range projectors {
		ledgertest.Must(s, p.Reach(s.Context(), s.w.Head.Size, nil))
	}
}

func (s *suite) stop(p *projector.Projector) { ledgertest.Must(s, p.Close()) }

// project brings the store up to all that has been sealed.
func (s *suite) project() {
	s.Helper()
	p := s.start(s.store)
	defer s.stop(p)
	s.reach(p)
}

// expect compares a query's rows, each written as its cells with bars between them.
func (s *suite) expect(statement string, want ...string) {
	s.Helper()
	table, err := s.store.Query(s.Context(), statement)
	if err != nil {
		s.Fatalf("%s: %v", statement, err)
	}
	var got []string
	for _, row := range table.Rows {
		got = append(got, fmt.Sprintf(strings.Repeat("|%v", len(row))[1:], row...))
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		s.Errorf("%s gave\n%s\nwant\n%s", statement, got, want)
	}
}

// expectEvents checks that the store shows the writer's events, each once.
func (s *suite) expectEvents() {
	s.Helper()
	var rows, calls []string
	for _, e := range s.w.Events() {
		if rows = append(rows, fmt.Sprintf("default|%d|%s|%s|%s|%s|%s", e.Seq, e.ID, e.Time, e.Type, e.Hash, e.Line)); e.Type == "decision.made" {
			calls = append(calls, e.ID)
		}
	}
	s.expect("SELECT workspace, seq, id, time, type, hash, line FROM events ORDER BY seq", rows...)
	s.expect("SELECT decision_id FROM decisions ORDER BY seq", calls...)
}
