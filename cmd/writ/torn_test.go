package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

// tearings checks copies of the shop whose file is cut short, or garbled, at offsets from one on.
func (s *shop) tearings(file string, from int, check func(*shop)) {
	size := len(s.read(file))
	offsets := []int{from + 1, from + 23, size - 1} // within a frame's header, and its last byte
	for at := from; at < size; at += (size-from)/6 + 1 {
		offsets = append(offsets, at)
	}
	var copies sync.WaitGroup
	defer copies.Wait()
	for _, at := range offsets {
		for way, tear := range map[string]func(*shop){
			"cut":     func(s *shop) { ledgertest.Must(s.t, os.Truncate(s.path(file), int64(at))) },
			"garbled": func(s *shop) { s.overwrite(file, at, []byte{^s.read(file)[at]}) },
		} {
			copies.Go(func() {
				s.t.Run(fmt.Sprint(file, " ", way, " at ", at), func(t *testing.T) {
					torn := s.copy(t)
					tear(torn)
					check(torn)
				})
			})
		}
	}
}

func TestATornWriteIsAsIfItHadNotBegun(t *testing.T) {
	const most, log = 4, ledgerFile + "-wal"
	s := openShop(t, most)
	s.run("", "decisions")
	server := s.serve() // so that the commands leave their writes in the logs
	var calls string
	for n := range most - 1 {
		s.try(numberedCall(n), "decide")
		calls += numberedCall(n)
	}
	answers := s.run(calls, "decide") // as retries get them
	s.run("", "decisions")
	before, checkpoint := len(s.read(log)), s.read(checkpointFile)
	s.run(numberedCall(most), "decide")
	server.end(os.Kill)

	carriesOn := func(s *shop) {
		got := s.try(calls+numberedCall(most)+refundCall(0, ""), "decide")
		rest, repeated := strings.CutPrefix(got.out, answers)
		if !repeated || !regexp.MustCompile(`^.*"decision":"allow".*\n.*"decision":"block".*\n$`).MatchString(rest) {
			s.t.Errorf("the retries, and one call past the limit: %+v", got)
		}
		if got := s.try("", "verify", "--projection"); got.status != 0 || !strings.Contains(got.out, fmt.Sprint(most+1, " in decisions")) {
			s.t.Errorf("writ verify: %+v", got)
		}
	}
	s.tearings(projectionFile+"-wal", 0, carriesOn)

	// What was answered was on disk. A disk that loses it all the same is found out by the checkpoint.
	s.tearings(log, 0, func(s *shop) {
		if got := s.try(refundCall(0, ""), "decide"); !got.refused("signed into .*restore the ledger") {
			s.t.Errorf("a call after the loss: %+v", got)
		}
	})

	// A crash during the last write would have come before its answer, its checkpoint and its rows.
	ledgertest.Must(t, os.RemoveAll(s.path("cache")))
	ledgertest.Must(t, os.WriteFile(s.path(checkpointFile), checkpoint, 0o600))
	s.tearings(log, before, carriesOn)
}
