package node

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/workspace"
)

func TestOnlyAWriteWithAGoodNameMakesTheFolder(t *testing.T) {
	s := newSite(t)
	n := s.node()
	if _, err := n.Open(t.Context(), "shop"); !errors.Is(err, workspace.ErrMissing) {
		t.Errorf("opening gave %v", err)
	}
	if _, err := n.Create(t.Context(), "../shop"); !errors.Is(err, fault.NoWorkspace) {
		t.Errorf("a bad name gave %v", err)
	}
	if _, err := os.Stat(s.folder.Path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the folder: %v", err)
	}
}

func TestNodesThatRaceMakeOneKeyAndOneLog(t *testing.T) {
	s := newSite(t)
	var racing sync.WaitGroup
	for range 4 {
		n := s.node()
		racing.Go(func() { must(n.Create(t.Context(), "shop")) })
	}
	racing.Wait()
	summary := must(must(s.node().Open(t.Context(), "shop")).Verify(t.Context(), nil, workspace.VerifyRequest{}))
	if keys, logs := s.timesSaid("Created the signing key"), s.timesSaid("Created the workspace"); keys != 1 || logs != 1 || summary.Events != 1 {
		t.Errorf("%d keys, %d logs and %d events", keys, logs, summary.Events)
	}
}

func TestAWorkspaceThatLostAFileIsStoppedNotRemade(t *testing.T) {
	for name, harm := range map[string]func(*site) error{
		"the signing key": func(s *site) error { return os.Remove(s.folder.KeyPath()) },
		"the ledger":      func(s *site) error { return os.Remove(s.folder.Workspace("shop").Ledger()) },
		"the ledger's header": func(s *site) error {
			return os.WriteFile(s.folder.Workspace("shop").Ledger(), []byte(strings.Repeat("junk", 1000)), 0o600)
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.key("shop")
			must(0, harm(s))
			if _, err := s.node().Create(t.Context(), "shop"); !errors.Is(err, fault.Stopped) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestAClosedNodeOpensNothing(t *testing.T) {
	s := newSite(t)
	n := s.node()
	must(n.Create(t.Context(), "shop"))
	must(0, n.Close())
	if _, err := n.Open(t.Context(), "shop"); !errors.Is(err, fault.Unavailable) {
		t.Errorf("got %v", err)
	}
}
