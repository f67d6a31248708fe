package main

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestABackupUnderTrafficRestoresEveryEarlierAnswer(t *testing.T) {
	const most = 100
	s, received, out := openShop(t, most), new(tally), filepath.Join(t.TempDir(), "backup")
	s.run(`{id: review, rules: [{type: sequence, decision: escalate,
  conditions: {mode: velocity, match_action_types: [wire], max_count: 1, window_seconds: 86400, scope: workspace}}]}`, "ratify", "-", "--yes")
	const wire = `{"agent":"till","tool":"wire"}` + "\n"
	var pending struct {
		ID string `json:"escalation_id"`
	}
	if s.run(wire, "decide"); json.Unmarshal([]byte(s.run(wire, "decide")), &pending) != nil || pending.ID == "" {
		t.Fatal("the second wire was not escalated")
	}
	server := s.serve()
	first, err := s.ask(server, refundCall(0, "first"))
	if err != nil {
		t.Fatal(err)
	}
	s.race(received, 2, server)

	var done atomic.Bool
	var traffic sync.WaitGroup
	traffic.Go(func() {
		for !done.Load() {
			s.race(received, 1, server)
		}
	})
	received.mu.Lock()
	before := &tally{verdicts: maps.Clone(received.verdicts)}
	received.mu.Unlock()
	s.run("", "backup", "--out", out)
	done.Store(true)
	traffic.Wait()
	s.audit(received)

	var files []string
	if err := fs.WalkDir(os.DirFS(out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %s", name, info.Mode())
		}
		if !entry.IsDir() {
			files = append(files, name)
		}
		return err
	}); err != nil || !slices.Equal(files, []string{"workspaces/default/checkpoint", "workspaces/default/ledger.db", "writ.json"}) {
		t.Errorf("the backup holds %v: %v", files, err)
	}

	restored := &shop{t: t, data: filepath.Join(t.TempDir(), "restored"), key: s.key, client: s.client}
	key, err := os.ReadFile(filepath.Join(s.data, "signing.key"))
	if err != nil || os.CopyFS(restored.data, os.DirFS(out)) != nil || os.WriteFile(filepath.Join(restored.data, "signing.key"), key, 0o600) != nil {
		t.Fatal("the backup could not be copied", err)
	}
	if _, allows := restored.audit(before); allows != most+1 {
		t.Errorf("%d calls were allowed", allows)
	}
	server = restored.serve()
	if again, err := restored.ask(server, refundCall(0, "first")); err != nil || again != first {
		t.Errorf("a call that is sent again gets %+v, not %+v: %v", again, first, err)
	}
	if answer, err := restored.ask(server, refundCall(0, "")); err != nil || answer.Decision != "block" {
		t.Errorf("past the limit, a call gets %+v: %v", answer, err)
	}
	restored.run("", "escalations", "approve", pending.ID, "--reason", "Checked.")
	if answer, err := restored.ask(server, wire); err != nil || answer.Decision != "allow" {
		t.Errorf("the approved call gets %+v: %v", answer, err)
	}
}

func TestAKilledBackupIsWholeOrRefused(t *testing.T) {
	s, out := openShop(t, 1), filepath.Join(t.TempDir(), "backup")
	const calls = 3000
	s.run(strings.Repeat(refundCall(0, ""), calls), "decide")
	backup := writCommand(s.data, "backup", "--out", out, "--with-key")
	if err := backup.Start(); err != nil {
		t.Fatal(err)
	}
	var ended atomic.Bool
	go func() { _ = backup.Wait(); ended.Store(true) }()
	for !ended.Load() {
		if begun, _ := filepath.Glob(filepath.Join(out, "*", "default", "ledger.db")); begun != nil {
			_ = backup.Process.Kill()
		}
		runtime.Gosched()
	}
	if _, err := os.Stat(filepath.Join(out, "workspaces")); err == nil { // the kill came too late
		if decisions, _ := (&shop{t: t, data: out}).audit(new(tally)); decisions != calls {
			t.Errorf("a backup that looks whole has %d decisions", decisions)
		}
		return
	}
	for _, args := range [][]string{{"verify"}, {"agents", "set", "till"}, {"serve", "--listen", "127.0.0.1:0"}, {"backup", "--out", out + "-2"}} {
		if said, err := writCommand(out, args...).CombinedOutput(); exitStatus(err) != 2 || !strings.Contains(string(said), "a backup that has not finished") {
			t.Errorf("writ %s gave %v: %s", args, err, said)
		}
	}
}
