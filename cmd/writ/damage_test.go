package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// garbleEachPage checks a copy of the shop for each page of a file and each way to spoil it.
func (s *shop) garbleEachPage(file string, pageBytes int, check func(*shop)) {
	sound := s.read(file)
	var copies sync.WaitGroup // not t.Parallel, since they mostly wait
	defer copies.Wait()
	for at := 0; at < len(sound); at += pageBytes {
		page := sound[at:min(at+pageBytes, len(sound))]
		flipped := slices.Clone(page)
		flipped[max(len(page)-20, 0)] ^= 1 // SQLite fills a page from its end, and finds no fault with a changed value
		for way, spoilt := range map[string][]byte{"noise": noise(len(page)), "zeros": make([]byte, len(page)), "one bit": flipped} {
			copies.Go(func() {
				s.t.Run(fmt.Sprint(way, " at ", at), func(t *testing.T) {
					hurt := s.copy(t)
					hurt.overwrite(file, at, spoilt)
					check(hurt)
				})
			})
		}
	}
}

// projectionReads go to the projection by each of its ways, and are the same at any time.
func projectionReads(decision string) [][]string {
	return [][]string{
		{"decisions", "--json", "--agent", "till-1"},
		{"receipt", "--json", decision},
		{"query", "--json", "SELECT * FROM decisions JOIN receipts USING (seq) LEFT JOIN findings USING (seq) JOIN events USING (seq) ORDER BY seq"},
	}
}

func (s *shop) outputs(commands [][]string) (outputs []string) {
	for _, args := range commands {
		outputs = append(outputs, s.run("", args...))
	}
	return outputs
}

func TestADamagedProjectionShowsNoWrongRowAndMendsItself(t *testing.T) {
	s, answers := spentShop(t)
	reads := projectionReads(answers[0].ID)
	want := s.outputs(reads)
	s.garbleEachPage(projectionFile, 8192, func(s *shop) {
		for i, args := range reads {
			if got := s.try("", args...); got.out != want[i] {
				s.t.Errorf("writ %s: %+v", args, got)
			}
		}
	})
}

func TestADamagedSnapshotChangesNoAnswer(t *testing.T) {
	s, answers := spentShop(t)
	s.garbleEachPage(snapshotFile, len(s.read(snapshotFile))/8+1, func(s *shop) {
		if got := s.try(numberedCall(0), "decide"); got.answer() != answers[0] {
			s.t.Errorf("a retry: %+v", got)
		}
		if got := s.try(refundCall(0, ""), "decide"); got.answer().Decision != "block" {
			s.t.Errorf("a call past the limit: %+v", got)
		}
	})
}

func TestAServerMendsItsCaches(t *testing.T) {
	s, answers := spentShop(t)
	reads := projectionReads(answers[0].ID)
	admin := strings.TrimSpace(s.run("", "keys", "create", "--role", "admin"))
	want := s.outputs(reads)
	server := s.serve()
	s.overwrite(snapshotFile, 0, noise(len(s.read(snapshotFile))))
	if got, err := s.ask(server, numberedCall(0)); got != answers[0] {
		t.Errorf("a retry got %v, %v", got, err)
	}

	read := func(after string, count int, flags ...string) {
		for i, args := range reads[:count] {
			if got := s.try("", append(args, flags...)...); got.out != want[i] {
				t.Errorf("after damage to %s, writ %s %s: %+v", after, args, flags, got)
			}
		}
	}
	garble := func(file string) { s.overwrite(file, 8192, noise(len(s.read(file))-8192)) }
	remote := []string{"--server", server.url, "--api-key", admin}              // which takes no query
	s.run("", append([]string{"decisions", "--agent", "nobody"}, remote...)...) // so that it has the file open
	garble(projectionFile)
	read("the file", 2, remote...)
	garble(projectionFile + "-wal") // the server has what it needs in memory, so a command comes upon this
	read("its log", 3)
	read("its log", 2, remote...)

	if got, err := s.ask(server, refundCall(0, "")); got.Decision != "block" {
		t.Errorf("a call past the limit got %v, %v", got, err)
	}
	s.run("", "verify", "--projection")
	if server.end(os.Kill); !strings.Contains(server.log.String(), "the projection was damaged") {
		t.Errorf("the server has logged %s", server.log)
	}
}

const restoreAdvice = `(?i)restore|writ verify`

func TestADamagedLedgerGivesNoWrongAnswer(t *testing.T) {
	s, answers := spentShop(t)
	reads := append(projectionReads(answers[0].ID), []string{"verify"})
	want := s.outputs(reads)
	key := s.run("", "vault", "key")
	check := func(s *shop) {
		for i, args := range reads {
			if got := s.try("", args...); got.out != want[i] && !got.refused(restoreAdvice) {
				s.t.Errorf("writ %s: %+v", args, got)
			}
		}
		evidence := filepath.Join(s.t.TempDir(), "evidence")
		if got := s.try("", "export", "--out", evidence); got.status == 0 {
			s.run("", "verify", evidence, "--key", key)
		} else if !got.refused(restoreAdvice) {
			s.t.Errorf("an export: %+v", got)
		}
		if got := s.try(numberedCall(0), "decide"); got.answer() != answers[0] && !got.refused(restoreAdvice) {
			s.t.Errorf("a retry: %+v", got)
		}
		if got := s.try(refundCall(0, ""), "decide"); got.answer().Decision != "block" && !got.refused(restoreAdvice) {
			s.t.Errorf("a call past the limit: %+v", got)
		}
	}
	s.garbleEachPage(ledgerFile, 8192, check)
	for at, spoilt := range map[int]byte{47: 9, 104: 0} { // in SQLite's header: the schema's format, and how many tables it has
		hurt := s.copy(t)
		hurt.overwrite(ledgerFile, at, []byte{spoilt})
		check(hurt)
	}
	ledgertest.Must(t, os.RemoveAll(s.path("cache")))
	s.garbleEachPage(ledgerFile, 8192, check)
}
