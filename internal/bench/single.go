package main

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"modernc.org/sqlite"
)

// A copy of this program, asked by this word, is a server that decides nothing.
const bareWord = "bare"

// serveBare commits a row for each request to /commit, and does nothing for any other.
func serveBare(address, path string) error {
	commit, _, err := bareLedger(path)
	if err != nil {
		return err
	}
	return http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); r.URL.Path != "/commit" || commit() == nil {
			_, _ = w.Write(verdicts[false])
		}
	}))
}

// single has one caller wait for each answer, so that every call pays for a commit of its own.
func (b *bench) single() error {
	w := withRules(100)
	writ, empty := &target{calls: w.calls()}, &target{calls: w.calls()}
	self, err := os.Executable()
	for _, t := range []*target{writ, empty} {
		if err == nil {
			t.address, err = freeAddress()
		}
	}
	if err != nil {
		return err
	}
	caughtUp, stop, err := b.startWrit("single", w, writ)
	if err != nil {
		return err
	}
	defer stop()
	empty.calls = slices.DeleteFunc(empty.calls, func(c call) bool { return c.blocked })
	empty.prepare("/", "", func(c call) string { return "{" + c.fields() + "}" })
	floor := &target{address: empty.address, calls: empty.calls}
	floor.prepare("/commit", "", func(c call) string { return "{" + c.fields() + "}" })
	if stop, err = b.start("empty.log", "http://"+empty.address, self, bareWord, empty.address, filepath.Join(b.dir, "floor.db")); err != nil {
		return err
	}
	defer stop()
	commit, closeBare, err := bareLedger(filepath.Join(b.dir, "bare.db"))
	if err != nil {
		return err
	}
	defer closeBare()

	var served, trips, commits, floors, budgets series
	for range 2*b.rounds + 1 {
		call, callErr := writ.converse(0, time.Now().Add(b.spell/5))
		callErr = errors.Join(callErr, caughtUp())
		trip, tripErr := empty.converse(0, time.Now().Add(b.spell/10))
		both, bothErr := floor.converse(0, time.Now().Add(b.spell/5))
		bare, err := timeEach(commit, b.spell/5)
		if err = errors.Join(callErr, tripErr, bothErr, err); err != nil {
			return err
		}
		served, trips, commits = append(served, medianMicros(call)), append(trips, medianMicros(trip)), append(commits, medianMicros(bare))
		floors, budgets = append(floors, medianMicros(both)), append(budgets, medianMicros(trip)+1.5*medianMicros(bare))
	}
	const row = "  %-46s %6.0f µs\n"
	fmt.Printf("Served to one connection, 100 rules, medians\n"+row+row+row+row, "Writ, durable", served.median(), "An empty HTTP round trip", trips.median(),
		"A bare SQLite commit", commits.median(), "A server that only commits", floors.median())
	atMost("Writ over a round trip and 1.5 commits", served.over(budgets), 1)
	aside("The server that only commits, over the same", floors.over(budgets))
	aside("Writ over that server", served.over(floors))
	return nil
}

func medianMicros(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(time.Microsecond)
}

// bareLedger inserts one row in each commit, with the ledger's driver and its settings.
func bareLedger(path string) (commit func() error, stop func(), err error) {
	_, _ = sqlite.Fdatasync(true) // not every system has it
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=page_size(8192)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)")
	if err == nil {
		_, err = db.Exec("CREATE TABLE calls (call BLOB)")
	}
	if err != nil {
		return nil, nil, err
	}
	insert, err := db.Prepare("INSERT INTO calls VALUES (?)")
	row := make([]byte, 600)
	return func() error { _, err := insert.Exec(row); return err }, func() { _ = db.Close() }, err
}

func timeEach(do func() error, spell time.Duration) (times []time.Duration, err error) {
	for end := time.Now().Add(spell); err == nil && (times == nil || time.Now().Before(end)); {
		start := time.Now()
		err = do()
		times = append(times, time.Since(start))
	}
	return times, err
}
