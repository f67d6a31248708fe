package folder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/ledgertest"
)

func fresh(t *testing.T) Folder { return Folder{Path: filepath.Join(t.TempDir(), "data")} }

func write(t *testing.T, path, text string) {
	t.Helper()
	ledgertest.Must(t, os.WriteFile(path, []byte(text), 0o644))
}

// create makes a workspace that has a ledger.
func create(t *testing.T, f Folder, name string) Workspace {
	t.Helper()
	_, err := f.Create(name)
	ledgertest.Must(t, err)
	write(t, f.Workspace(name).Ledger(), "")
	return f.Workspace(name)
}

func TestLookingCreatesNothing(t *testing.T) {
	f := fresh(t)
	w := f.Workspace("default")
	names, listErr := f.Workspaces()
	checkpoint, readErr := w.Checkpoint()
	ledgertest.Must(t, errors.Join(f.Check(), listErr, readErr))
	if names != nil || checkpoint != nil || snapshotIn(w) != nil || w.Exists() || exists(f.Path) {
		t.Error("there is something in a folder that nobody created")
	}
}

func TestRacingCreatorsAgreeOnOneKey(t *testing.T) {
	f := fresh(t)
	var made atomic.Int32
	keys := make([]string, 8)
	var racing sync.WaitGroup
	for i := range keys {
		racing.Go(func() {
			madeKey, createErr := f.Create(fmt.Sprint("w", i%3))
			signer, err := f.Signer()
			if err = errors.Join(createErr, err); err != nil {
				t.Error(err)
				return
			}
			if keys[i] = signer.Key(); madeKey {
				made.Add(1)
			}
		})
	}
	racing.Wait()
	if made.Load() != 1 || len(slices.Compact(keys)) != 1 || f.Check() != nil {
		t.Errorf("%d keys were made, and %q were read", made.Load(), keys)
	}
}

func TestTheKeyAndTheLedgerArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no modes")
	}
	f := Folder{Path: t.TempDir()}
	write(t, f.KeyPath()+".new", "left by a crash, readable by all")
	w := create(t, f, "default")
	for _, path := range []string{f.KeyPath(), string(w)} {
		info, err := os.Stat(path)
		ledgertest.Must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %s", path, info.Mode())
		}
	}
}

func TestALostKeyIsNeverReplaced(t *testing.T) {
	f := fresh(t)
	create(t, f, "default")
	ledgertest.Must(t, os.Remove(f.KeyPath()))
	for _, name := range []string{"default", "other"} {
		made, err := f.Create(name)
		if made || !errors.Is(err, fault.Stopped) || !strings.Contains(err.Error(), "--signing-key") || exists(f.KeyPath()) {
			t.Errorf("creating %s: %t, %v", name, made, err)
		}
	}
	write(t, f.KeyPath(), "half a secret")
	if _, err := f.Signer(); !errors.Is(err, fault.Stopped) || strings.Contains(err.Error(), "half a secret") {
		t.Errorf("a damaged key: %v", err)
	}
}

func TestAKeyKeptElsewhere(t *testing.T) {
	first, second := fresh(t), fresh(t)
	create(t, first, "default")
	second.SigningKey = first.KeyPath()
	if made, err := second.Create("default"); made || err != nil || exists(filepath.Join(second.Path, "signing.key")) {
		t.Errorf("a key was made: %t, %v", made, err)
	}
}

func TestAnotherLayoutIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"v":2}`: "layout 2",
		`{"v":`:   settingsFile,
	} {
		f := Folder{Path: t.TempDir()}
		write(t, filepath.Join(f.Path, settingsFile), text)
		_, createErr := f.Create("default")
		for _, err := range []error{f.Check(), createErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v", text, err)
			}
		}
		if entries, _ := os.ReadDir(f.Path); len(entries) != 1 {
			t.Errorf("%s: the folder now holds %v", text, entries)
		}
	}
}

func TestNames(t *testing.T) {
	for _, name := range []string{"default", "A.b_c-9", strings.Repeat("x", 64)} {
		ledgertest.Must(t, CheckName(name))
	}
	for _, name := range []string{"", "..", "../up", "a/b", ".lock", "-a", `a"b`, "a\n", "é", strings.Repeat("x", 65)} {
		f := fresh(t)
		if _, err := f.Create(name); !errors.Is(err, fault.NoWorkspace) || exists(f.Path) {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestAWorkspaceThatLostItsLedgerStillExists(t *testing.T) {
	f := fresh(t)
	create(t, f, "b")
	lost := create(t, f, "a")
	write(t, lost.CheckpointName(), "kept")
	_, err := f.Create("never-written")
	ledgertest.Must(t, errors.Join(err, os.Remove(lost.Ledger())))
	if names, err := f.Workspaces(); err != nil || !slices.Equal(names, []string{"a", "b"}) {
		t.Errorf("the workspaces are %q: %v", names, err)
	}
}

func TestRacingCheckpointsKeepTheNewest(t *testing.T) {
	w := create(t, fresh(t), "default")
	var racing sync.WaitGroup
	for size := 8; size > 0; size-- {
		racing.Go(func() {
			if err := w.PutCheckpoint([]byte(strconv.Itoa(size)), func(kept []byte) bool {
				runtime.Gosched()
				old, _ := strconv.Atoi(string(kept))
				return old < size
			}); err != nil {
				t.Error(err)
			}
		})
	}
	racing.Wait()
	if kept, err := w.Checkpoint(); string(kept) != "8" {
		t.Errorf("kept %q: %v", kept, err)
	}
}

func TestTheCacheMayBeDeleted(t *testing.T) {
	w := create(t, fresh(t), "default")
	for _, text := range []string{"a long snapshot", "short"} {
		put(t, opened(t, w), false, "", text)
		if got := snapshotIn(w); string(got) != text {
			t.Errorf("the snapshot is %q, want %q", got, text)
		}
		projection, err := w.Projection()
		ledgertest.Must(t, errors.Join(err, os.RemoveAll(filepath.Dir(projection))))
		if snapshotIn(w) != nil || !w.Exists() {
			t.Error("the projection's folder is not the cache, whole and alone")
		}
	}
}
