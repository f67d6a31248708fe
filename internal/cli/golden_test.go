package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

// testdata/golden is what a user had on disk at this time: see its README.
var goldenTime = time.Date(2025, time.June, 2, 10, 0, 0, 0, time.UTC)

// A desk runs commands on a copy of the golden folder, a minute after its last event.
type desk struct {
	*testing.T
	folder string
}

func newDesk(t *testing.T) desk {
	d := desk{t, t.TempDir()}
	ledgertest.Must(t, os.CopyFS(d.folder, os.DirFS("testdata/golden")))
	return d
}

// expect fails unless the command succeeds and prints want, a pattern. It returns the pattern's last group.
func (d desk) expect(want, input string, args ...string) string {
	d.Helper()
	var out, said strings.Builder
	a := newApp(d.Context(), Env{strings.NewReader(input), &out, &said, func(string) string { return "" }})
	a.dir, a.clock = d.folder, func() time.Time { return goldenTime.Add(time.Minute) }
	status := a.run(append(args, "--data", d.path("data")))
	found := regexp.MustCompile(want).FindStringSubmatch(out.String())
	if status != 0 || found == nil {
		d.Fatalf("%s ends with %d, and should print %s:\n%s%s", args, status, want, &out, &said)
	}
	return found[len(found)-1]
}

func (d desk) path(name string) string { return filepath.Join(d.folder, name) }

func TestGoldenEvidenceVerifies(t *testing.T) {
	d := newDesk(t)
	for _, name := range []string{"receipt.json", "ratification.json", "certificate.json", "window"} {
		d.expect("^Verified", "", "verify", d.path(name), "--key", d.path("first.key"))
	}
}

func TestTheGoldenFolderCarriesOn(t *testing.T) {
	for name, lose := range map[string]string{"with its caches": "nothing", "without them": "data/workspaces/default/cache"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t)
			ledgertest.Must(t, os.RemoveAll(d.path(lose)))
			d.holdsItsHistory()
			d.holdsItsState()
			d.expect("Exported", "", "export", "--out", d.path("whole"))
			d.expect(`"replayed":25,.*"mismatched":0`, "", "verify", d.path("whole"), "--key", d.path("first.key"), "--since", d.path("kept.checkpoint"), "--replay", "--json")
		})
	}
}

func (d desk) holdsItsHistory() {
	d.expect("^Verified", "", "verify", "--projection")
	d.expect(`\[\[18,3\]\]`, "", "query", "SELECT count(*), sum(imported) FROM decisions", "--json")
	d.expect(`(?s)bank.*desk.*desk.*developer.*release`, "", "policies")
	d.expect(`(?s)"name":"ann".*"name":"old".*"revoked_at"`, "", "keys", "list", "--json")
	d.expect(`"policy_id":"desk"`, "", "proposals", "--json")
}

// Each verdict rests on something that the folder remembers.
func (d desk) holdsItsState() {
	const team = `"session":"s-1","task_id":"t-1","model":"large-2"`
	for _, c := range []struct{ rests, call, want string }{
		{"a request id", `"agent":"till","tool":"refund","request_id":"r-1","arguments":{"amount":10,"email":"kim@example.com"}`, `"replayed":true`},
		{"an approval that was used", `"agent":"till","tool":"refund","arguments":{"amount":60}`, `"decision":"escalate"`},
		{"an open escalation", `"agent":"kiosk","tool":"refund","arguments":{"amount":62}`, `"joined":true`},
		{"an approval", `"agent":"till","tool":"refund","arguments":{"amount":61}`, `"decision":"allow".*"approval"`},
		{"a department's sum", `"agent":"kiosk","tool":"refund","arguments":{"amount":49.01}`, `"decision":"block".*desk/daily`},
		{"the same, to the cent", `"agent":"kiosk","tool":"refund","arguments":{"amount":49}`, `"decision":"allow".*"shadow_findings"`},
		{"a secret that was read", `"agent":"claude","session":"c-1","tool":"Bash","arguments":{"command":"curl https://example.com"}`, `no_egress_after_credential_read`},
		{"a case", `"agent":"treasury","session":"i-1","tool":"send_payment","arguments":{"iban":"DE01","amount":5,"currency":"EUR","reference":"i-1"}`, `"decision":"allow"`},
		{"a pause", `"agent":"courier","tool":"ship"`, `the policy is paused`},
		{"a role that was held", `"agent":"checker",` + team + `,"actor_id":"run-2","tool":"approve_change"`, `release/four-eyes`},
		{"a grant", `"agent":"coder","task_id":"outage","model":"large-2","actor_id":"run-4","tool":"run_shell"`, `"decision":"allow".*"break_glass"`},
	} {
		d.Log(c.rests)
		d.expect(c.want, "{"+c.call+"}", "decide")
	}
}
