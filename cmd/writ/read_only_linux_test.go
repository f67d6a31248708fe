package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

// nobody stands in for root, whom no permission stops.
const nobody = 65534

// permit gives this mode to each folder from path down, and to each file without the right to execute.
func (s *shop) permit(path string, mode fs.FileMode) {
	ledgertest.Must(s.t, filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return errors.Join(err, os.Chmod(path, mode))
		}
		return os.Chmod(path, mode&^0o111)
	}))
}

func (s *shop) unprivileged(input string, args ...string) ending {
	cmd := writCommand(s.data, args...)
	if os.Getuid() == 0 {
		cmd.Path = "/proc/self/exe" // the one on the PATH is in a folder of root's
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return ended(cmd, input)
}

func TestAReadOnlyFolderIsRefusedWithTheWayOut(t *testing.T) {
	const advice = "must be able to write to the data folder"
	s, _ := spentShop(t)
	s.permit(filepath.Dir(s.data), 0o777)
	if got := s.unprivileged("", "policies"); got.status != 0 && os.Getuid() == 0 {
		t.Skipf("no other user can work among the temporary files: %+v", got)
	}
	for name, c := range map[string]struct {
		path           string
		decides, reads bool
	}{
		"the folder": {"../..", false, false},
		"the ledger": {ledgerFile, false, true},
		"the caches": {"cache", true, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := s.copy(t)
			allowAll := func() { s.permit(filepath.Dir(s.data), 0o777) }
			allowAll()
			defer allowAll()
			s.permit(s.path(c.path), 0o555)
			if got := s.unprivileged(refundCall(0, ""), "decide"); c.decides && got.answer().Decision != "block" || !c.decides && !got.refused(advice) {
				t.Errorf("a call: %+v", got)
			}
			for _, args := range [][]string{{"decisions"}, {"verify", "--projection"}} {
				if got := s.unprivileged("", args...); c.reads && got.status != 0 || !c.reads && !got.refused(advice) {
					t.Errorf("writ %s: %+v", args, got)
				}
			}
			allowAll()
			if got := s.unprivileged(refundCall(0, ""), "decide"); got.answer().Decision != "block" {
				t.Errorf("once it is writable, a call: %+v", got)
			}
			if got := s.unprivileged("", "verify", "--projection"); !strings.HasPrefix(got.out, "Verified") || got.status != 0 {
				t.Errorf("once it is writable, writ verify: %+v", got)
			}
		})
	}

	s.permit(s.data, 0o555)
	defer s.permit(s.data, 0o777)
	if got := s.unprivileged("", "serve", "--listen", "127.0.0.1:0"); !got.refused(advice) {
		t.Errorf("a server: %+v", got)
	}
	if got := s.unprivileged("", "agents", "set", "till", "--data", filepath.Join(s.data, "new")); !got.refused(advice) {
		t.Errorf("a new folder: %+v", got)
	}
}
