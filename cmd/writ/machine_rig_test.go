package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/writ-ledger/writ/internal/cli"
	"github.com/writ-ledger/writ/internal/ledgertest"
)

// The files of a shop.
const (
	ledgerFile     = "ledger.db"
	checkpointFile = "checkpoint"
	snapshotFile   = "cache/snapshot"
	projectionFile = "cache/projection.db"
)

func (s *shop) path(file string) string { return filepath.Join(s.data, "workspaces", "default", file) }

func (s *shop) read(file string) []byte {
	s.t.Helper()
	data, err := os.ReadFile(s.path(file))
	ledgertest.Must(s.t, err)
	return data
}

// overwrite changes a file in place, as a disk would under a process that has it open.
func (s *shop) overwrite(file string, at int, data []byte) {
	s.t.Helper()
	f, err := os.OpenFile(s.path(file), os.O_WRONLY, 0)
	ledgertest.Must(s.t, err)
	defer f.Close()
	_, err = f.WriteAt(data, int64(at))
	ledgertest.Must(s.t, err)
}

func (s *shop) copy(t *testing.T) *shop {
	copied := &shop{t, t.TempDir(), s.key, s.client}
	ledgertest.Must(t, os.CopyFS(copied.data, os.DirFS(s.data)))
	return copied
}

// An ending is what a command left.
type ending struct {
	status    int
	out, said string
}

// refused reports whether the command gave no answer, and a reason that matches the pattern.
func (e ending) refused(pattern string) bool {
	return e.status > 0 && !strings.Contains(e.out, `"decision":`) && regexp.MustCompile(pattern).MatchString(e.out+e.said)
}

// try runs a command within this process, which costs a sweep far less.
func (s *shop) try(input string, args ...string) ending {
	var out, said lockedText
	getenv := func(name string) string { return map[string]string{"WRIT_DATA": s.data}[name] }
	status := cli.Run(s.t.Context(), args, cli.Env{Stdin: strings.NewReader(input), Stdout: &out, Stderr: &said, Getenv: getenv})
	return ending{status, out.text.String(), said.text.String()}
}

type lockedText struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *lockedText) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (e ending) answer() (answer shopAnswer) {
	_ = json.Unmarshal([]byte(e.out), &answer) // with no answer it stays empty
	return answer
}

func numberedCall(n int) string { return refundCall(n%3, fmt.Sprint("r", n)) }

const spentCalls = 16

// spentShop has used up its limit exactly, and has both caches. So one lost call would let another through.
func spentShop(t *testing.T) (s *shop, answers []shopAnswer) {
	s = openShop(t, spentCalls)
	for n := range spentCalls {
		answers = append(answers, s.try(numberedCall(n), "decide").answer())
	}
	s.run("", "decisions")
	return s, answers
}
