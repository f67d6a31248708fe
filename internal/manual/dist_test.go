//go:build dist

package manual

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

// It needs tar, bash and curl. `make test-dist` builds the archive, and names its folder and version.
func TestTheArchiveWorksAwayFromTheCheckout(t *testing.T) {
	dist, version, home := os.Getenv("WRIT_TEST_DIST"), os.Getenv("WRIT_TEST_VERSION"), t.TempDir()
	name := fmt.Sprintf("writ-%s-%s-%s", version, runtime.GOOS, runtime.GOARCH)
	read := func(path ...string) string {
		t.Helper()
		data, err := os.ReadFile(filepath.Join(path...))
		ledgertest.Must(t, err)
		return string(data)
	}
	run := func(args ...string) string {
		t.Helper()
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "TMPDIR=" + home, "PATH=" + os.Getenv("PATH")}
		printed, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", args, err, printed)
		}
		return string(printed)
	}

	if line := fmt.Sprintf("%x  %s.tar.gz\n", sha256.Sum256([]byte(read(dist, name+".tar.gz"))), name); !strings.Contains(read(dist, "checksums.txt"), line) {
		t.Fatalf("the checksums lack %s", line)
	}
	run("tar", "-xzf", filepath.Join(dist, name+".tar.gz"))
	root := filepath.Join(home, name)
	writ := filepath.Join(root, "writ")

	for _, ask := range []string{"version", "--version"} {
		if got := run(writ, ask); !strings.HasSuffix(got, " "+version+"\n") {
			t.Errorf("writ %s prints %s", ask, got)
		}
	}
	for shell, script := range map[string]string{"bash": "writ.bash", "zsh": "_writ", "fish": "writ.fish", "powershell": "writ.ps1"} {
		if got := read(root, "completions", script); got == "" || got != run(writ, "completion", shell) {
			t.Errorf("%s is not the completion for %s", script, shell)
		}
	}
	run("bash", "-c", `. "$0" && complete -p writ`, filepath.Join(root, "completions", "writ.bash"))
	if got := run(writ, "demo"); !strings.Contains(got, "Verified") {
		t.Errorf("the demo prints %s", got)
	}
	if got := read(root, "THIRD-PARTY.txt"); !strings.Contains(got, "==== modernc.org/sqlite ") || !strings.Contains(got, "The Go Authors") {
		t.Errorf("the licences lack those of SQLite's driver or of Go")
	}
	followLinks(t, root)
	for _, page := range []string{"README.md", "docs/tutorial.md", "docs/contracts.md", "docs/charters.md"} {
		t.Run(page, func(t *testing.T) { replayWith(t, filepath.Join(root, page), writ, filepath.Join(root, "examples")) })
	}
}
