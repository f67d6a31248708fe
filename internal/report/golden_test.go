package report

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/writ-ledger/writ/internal/limit"
)

var samples = flag.String("samples", "", "a `folder` to write the golden test's output to")

const frozen = "Format 1 is frozen for good: every export that holds it would fail to verify. Undo the change, or make it a new Format and keep this one."

func TestFormat1IsFrozen(t *testing.T) {
	all, odd, ended := story(t, "", nil), hostile(t), newRig(t, "")
	ended.scope.End, ended.scope.ReachesEnd, ended.scope.CSV, ended.scope.Payloads = at("2026-06-12 16:20"), true, false, true
	crowd, _ := crowded(t)
	large := map[string][]byte{"busy.html": busy(t, "").html(), "agent.html": busy(t, "billing").html(), "crowded.html": crowd.html()}
	files := map[string][]byte{
		"story.html": all.html(), "story.csv": all.csv, "story.ocsf.jsonl": all.ocsf, "empty.html": ended.html(),
		"hostile.html": odd.html(), "hostile.csv": odd.csv, "hostile.ocsf.jsonl": odd.ocsf,
		"large.sha256": fmt.Appendf(nil, "%x  busy.html\n%x  agent.html\n%x  crowded.html\n",
			sha256.Sum256(large["busy.html"]), sha256.Sum256(large["agent.html"]), sha256.Sum256(large["crowded.html"])),
	}
	for _, set := range []map[string][]byte{files, large} {
		for name, got := range set {
			if *samples == "" {
				break
			} else if err := os.WriteFile(filepath.Join(*samples, name), got, 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	for name, got := range files {
		if want, err := os.ReadFile(fmt.Sprintf("testdata/format%d/%s", Format, name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s differs (%v); -samples FOLDER shows how. %s", name, err, frozen)
		}
	}
}

func TestFormat1sLimitsAreFrozen(t *testing.T) {
	got := fmt.Sprint(limit.ReportMaxBars, limit.ReportMaxAgents, limit.ReportMaxRules, limit.ReportMaxUnanswered, limit.ReportMaxRows,
		limit.ReportMaxCounted, limit.ReportMaxWaiting, limit.ReportNameMaxBytes, limit.ReportTextMaxBytes, limit.ReportPolicyMaxBytes,
		limit.ReportPoliciesMaxBytes, limit.ReportRuleMaxLevels, limit.ReportLineMaxLevels, limit.ReportCellMaxBytes)
	if got != "64 200 25 50 500 100000 20000 256 1024 65536 2097152 12 10000 30000" {
		t.Errorf("the limits are %s. %s", got, frozen)
	}
}
