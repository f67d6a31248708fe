package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

// A limit on the size of a process's files makes its writes fail for real, and in part, as a full disk does.

const spaceAdvice = "disk is full.*free some space"

func ended(cmd *exec.Cmd, input string) ending {
	var out, said strings.Builder
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &said
	if err := cmd.Run(); exitStatus(err) < 0 {
		return ending{-1, "", err.Error()}
	}
	return ending{cmd.ProcessState.ExitCode(), out.String(), said.String()}
}

// cramped runs a command whose files end after so many bytes.
func (s *shop) cramped(room int, input string, args ...string) ending {
	writ := writCommand(s.data, args...)
	cmd := exec.Command("sh", append([]string{"-c", fmt.Sprintf(`ulimit -f %d && exec "$0" "$@"`, room/512), writ.Path}, args...)...)
	cmd.Env = writ.Env
	return ended(cmd, input)
}

// leaveRoom sets that limit for a server, or with -1 lifts it.
func (p *serverProcess) leaveRoom(t *testing.T, room int) {
	var limit syscall.Rlimit
	ledgertest.Must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	limit.Cur = min(uint64(room), limit.Cur)
	if _, _, failure := syscall.RawSyscall6(syscall.SYS_PRLIMIT64, uintptr(p.pid), syscall.RLIMIT_FSIZE, uintptr(unsafe.Pointer(&limit)), 0, 0, 0); failure != 0 {
		t.Fatal(failure)
	}
}

func TestAFirstWriteOnAFullDiskCanBeRepeated(t *testing.T) {
	t.Parallel()
	for _, room := range []int{0, 512, 12 << 10, 32 << 10} {
		s := &shop{t: t, data: t.TempDir()}
		if got := s.cramped(room, "", "agents", "set", "till"); !got.refused(spaceAdvice) {
			t.Errorf("with %d bytes: %+v", room, got)
		}
		s.run("", "agents", "set", "till")
		s.run("", "verify")
	}
}

func TestCommandsOnAFullDiskAnswerOnlyWhatTheyRecord(t *testing.T) {
	const most = 6
	s, received, refusals := openShop(t, most), new(tally), 0
	padded := func(n int) string {
		return fmt.Sprintf(`{"agent":"till","tool":"refund","request_id":"r%d","arguments":{"note":%q}}`, n, strings.Repeat("x", 30<<10))
	}
	for n := range 2 * most {
		got := s.cramped(n*n*2<<10, padded(n), "decide")
		if got.refused(spaceAdvice) {
			refusals++
			got = s.try(padded(n), "decide")
		}
		if received.add(got.answer()); got.status != 0 {
			t.Errorf("call %d: %+v", n, got)
		}
	}
	if refusals == 0 || refusals == 2*most {
		t.Errorf("%d calls were refused", refusals)
	}
	s.expectExactly(received, 2*most, most)
}

func TestNoRoomForTheCachesStopsOnlyTheirReads(t *testing.T) {
	s, _ := spentShop(t)
	var calls strings.Builder
	for n := range 500 { // so that each cache needs more room than a write to the ledger
		calls.WriteString(numberedCall(n))
	}
	s.run(calls.String(), "decide")
	const room = 48 << 10
	want := s.run("", "decisions", "--json")
	ledgertest.Must(t, os.RemoveAll(s.path("cache")))
	if got := s.cramped(room, "", "decisions"); !got.refused("projection.*" + spaceAdvice) {
		t.Errorf("a read: %+v", got)
	}
	if got := s.run("", "decisions", "--json"); got != want {
		t.Errorf("with room again, the decisions are %s", got)
	}

	ledgertest.Must(t, os.Remove(s.path(snapshotFile)))
	if got := s.cramped(room, refundCall(0, ""), "decide"); got.answer().Decision != "block" || !strings.Contains(got.said, "snapshot.new: file too large; the disk is full") {
		t.Errorf("a call: %+v", got)
	}
	if litter, _ := filepath.Glob(s.path("cache/*.new")); litter != nil {
		t.Errorf("%s takes up room", litter)
	}
}

func TestAServerOutlastsAFullDisk(t *testing.T) {
	const most = 30
	s, received := openShop(t, most), new(tally)
	admin := strings.TrimSpace(s.run("", "keys", "create", "--role", "admin"))
	s.run("", "decisions")
	server := s.serve()
	list := func() ending {
		return s.try("", "decisions", "--json", "--server", server.url, "--api-key", admin)
	}

	// The ledger fills up in the middle of a write.
	server.leaveRoom(t, 100<<10)
	n := 0
	for ; ; n++ {
		answer, err := s.ask(server, numberedCall(n))
		if err != nil {
			if !(ending{1, "", err.Error()}).refused("^503.*no answer.*" + spaceAdvice) {
				t.Fatal(err)
			}
			break
		}
		received.add(answer)
	}

	// It grows by another process, and this one cannot write the projection.
	server.leaveRoom(t, 0)
	received.add(s.try(numberedCall(n), "decide").answer())
	if got := list(); !got.refused("projection is stuck.*" + spaceAdvice) {
		t.Errorf("a read: %+v", got)
	}

	server.leaveRoom(t, -1)
	if got := list(); strings.Count(got.out, `"decision_id"`) != n+1 {
		t.Errorf("with room again, a read after %d calls: %+v", n+1, got)
	}
	s.race(received, 1, server)
	s.expectExactly(received, n+1+shopClients, most)
}

func TestAServerKeepsItsCheckpointOnceItCan(t *testing.T) {
	s := openShop(t, 1)
	server, old := s.serve(), string(s.read(checkpointFile))
	obstacle := s.path(checkpointFile + ".new")
	ledgertest.Must(t, os.MkdirAll(filepath.Join(obstacle, "full"), 0o700)) // no limit on size stops so small a file alone
	if got := s.try(refundCall(0, ""), "decide"); got.answer().Decision != "allow" || !strings.Contains(got.said, "could not keep the checkpoint") {
		t.Errorf("a call: %+v", got)
	}
	if got, err := s.ask(server, refundCall(0, "")); got.Decision != "block" || string(s.read(checkpointFile)) != old {
		t.Errorf("the next got %v, %v, and the checkpoint is %s", got, err, s.read(checkpointFile))
	}
	ledgertest.Must(t, os.RemoveAll(obstacle))
	for string(s.read(checkpointFile)) == old {
		time.Sleep(10 * time.Millisecond)
	}
	s.run("", "verify")
}
