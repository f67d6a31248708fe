package node

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/workspace"
)

func TestABackupEndsThoughTheLedgerOutrunsIt(t *testing.T) {
	s, out := newSite(t), filepath.Join(t.TempDir(), "backup")
	w := must(s.node().Create(t.Context(), "shop"))
	decide := func() {
		must(w.Decide(t.Context(), workspace.SystemUser("olga"), must(events.ParseCall([]byte(call)))))
	}
	decide()
	n := s.node()
	n.Progress = func(workspace.Progress) {
		decide()
		if err := (folder.Folder{Path: out}).Check(); err == nil || !strings.Contains(err.Error(), "has not finished") {
			t.Errorf("the backup can be used before it is whole: %v", err)
		}
	}
	if got := must(n.Backup(t.Context(), out, nil, false)).Workspaces; len(got) != 1 || got[0].Decisions != 1 {
		t.Errorf("it holds %+v", got)
	}
}

func TestAnInterruptedBackupLeavesNothing(t *testing.T) {
	s, parent := newSite(t), t.TempDir()
	must(s.node().Create(t.Context(), "one"))
	must(s.node().Create(t.Context(), "two"))
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	n := s.node()
	n.Progress = func(p workspace.Progress) {
		if p.Stage == "copying two" {
			interrupt()
		}
	}
	if _, err := n.Backup(ctx, filepath.Join(parent, "deep", "backup"), nil, true); !errors.Is(err, context.Canceled) {
		t.Errorf("it ended with %v", err)
	}
	if left := must(os.ReadDir(parent)); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
