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

// A copy of this program, asked by this word, is a server that does nothing.
const emptyWord = "empty"

func serveNothing(address string) error {
	return http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = w.Write(verdicts[false])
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
	if stop, err = b.start("empty.log", "http://"+empty.address, self, emptyWord, empty.address); err != nil {
		return err
	}
	defer stop()
	commit, closeBare, err := bareCommits(filepath.Join(b.dir, "bare.db"))
	if err != nil {
		return err
	}
	defer closeBare()

	var served, trips, commits, budgets series
	for range 2*b.rounds + 1 {
		call, callErr := writ.converse(0, time.Now().Add(b.spell/5))
		callErr = errors.Join(callErr, caughtUp())
		trip, tripErr := empty.converse(0, time.Now().Add(b.spell/10))
		bare, err := commit(b.spell / 5)
		if err = errors.Join(callErr, tripErr, err); err != nil {
			return err
		}
		served, trips, commits = append(served, medianMicros(call)), append(trips, medianMicros(trip)), append(commits, medianMicros(bare))
		budgets = append(budgets, medianMicros(trip)+1.5*medianMicros(bare))
	}
	const row = "  %-46s %6.0f µs\n"
	fmt.Printf("Served to one connection, 100 rules, medians\n"+row+row+row, "Writ, durable", served.median(), "An empty HTTP round trip", trips.median(), "A bare SQLite commit", commits.median())
	atMost("Writ over a round trip and 1.5 commits", served.over(budgets), 1)
	return nil
}

func medianMicros(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2]) / float64(time.Microsecond)
}

// bareCommits inserts one row in each, with the ledger's driver and its settings.
func bareCommits(path string) (commit func(time.Duration) ([]time.Duration, error), stop func(), err error) {
	_, _ = sqlite.Fdatasync(true) // not every system has it
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=page_size(8192)&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)")
	if err == nil {
		_, err = db.Exec("CREATE TABLE calls (call BLOB)")
	}
	if err != nil {
		return nil, nil, err
	}
	insert, err := db.Prepare("INSERT INTO calls VALUES (?)")
	return func(spell time.Duration) (times []time.Duration, err error) {
		row := make([]byte, 600)
		for end := time.Now().Add(spell); err == nil && (times == nil || time.Now().Before(end)); {
			start := time.Now()
			_, err = insert.Exec(row)
			times = append(times, time.Since(start))
		}
		return times, err
	}, func() { _ = db.Close() }, err
}
