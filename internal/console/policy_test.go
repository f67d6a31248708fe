package console_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/airport"
	"github.com/writ-ledger/writ/internal/modeltest"
	"github.com/writ-ledger/writ/internal/servetest"
)

func save(t *testing.T, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// busyAirport has a week of calls, and no policy.
func busyAirport(t *testing.T, env ...string) *servetest.Server {
	t.Parallel()
	s := servetest.Start(t, env...)
	s.Run("", "tools", "register", examples+"airport/tools.json")
	for _, a := range airport.Climate {
		s.Run("", "agents", "set", a.ID, "--department", a.Department)
	}
	s.Run("", "import", save(t, t.TempDir(), "calls.jsonl", string(airport.History(time.Now()))))
	return s
}

func TestAMandateIsBuiltBacktestedAndRatifiedWithoutScript(t *testing.T) {
	s := busyAirport(t)
	r := signedIn(t, s, "admin", "ann")
	draft := r.open("build").press("Collective limit").press("Run the backtest").faults("Mandate name", "needed").faults("Max calls", "needed").
		press("Typed rule", "Mandate name", "airport", "Family of tools", "hvac_setpoint_*", "Max calls", "12", "Window", "10", "Scope", "department").
		press("Check", "Tool", "payment").press("Check", "Field", "amount").
		press("Check", "Operator", ">", "Value", "25,000", "Currency", "EUR", "Then", "block").faults("Value", "plain number").
		press("Check", "Value", "25.000").shows("if you mean thousands, write 25000").
		press("Check", "Rule name", "limit-1", "Window", "0").faults("Rule name", "Another rule").faults("Window", "90 days").
		press("Check", "Value", "25000", "Rule name", "typed-1", "Window", "10").shows("Valid, with 2 rules", "Block payment when amount is more than 25000 EUR.")

	folder := t.TempDir()
	file := save(t, folder, "airport.yaml", draft.press("Download YAML").body)
	var want struct{ Replayed, Stricter int }
	if err := json.Unmarshal([]byte(s.Run("", "backtest", examples+"airport/airport.yaml", "--json")), &want); err != nil || want.Stricter == 0 {
		t.Fatal(want, err)
	}
	impact := draft.press("Run the backtest").shows(fmt.Sprintf("Calls replayed%d Stricter%d", want.Replayed, want.Stricter), "2 calls of payments would change", "now 12", "Every rule fires")
	impact.press("List all").shows("Those of hvac-a2", "1 to 8 of 8").press("Back to the backtest").shows("Cross-agent impact")
	impact.press("Run again", "Replay", "24h").lacks(fmt.Sprint("Calls replayed", want.Replayed))
	impact.press("Run the sweep", "Number to vary", "typed-1.amount", "Values to try", "1000; 900000").shows("900,000")
	impact.press("Run the sweep", "Values to try", "1,000").faults("Values to try", "thousands")
	impact.press("Add a rule that closes it").shows("Valid, with 3 rules")
	if said := s.Run("", "test", save(t, folder, "airport.test.yaml", impact.press("Download the scenario").body)); !strings.Contains(said, "pass") {
		t.Errorf("the downloaded scenario: %s", said)
	}

	ratified := impact.press("Ratify").shows("Ratified, and sealed", "Version 1", "Verified.", "Byann", fmt.Sprint("Stricter", want.Stricter))
	s.Run("", "verify", save(t, folder, "v1.json", ratified.follow("Download its receipt").body), "--key", strings.TrimSpace(s.Run("", "vault", "key")))
	if said := s.Run("", "diff", file); !strings.Contains(said, "Nothing changes") {
		t.Errorf("the downloaded YAML is not what was ratified: %s", said)
	}

	next := ratified.follow("Edit").press("Run the backtest").shows("Nothing differs").lacks("Ratify version").press("Edit the draft")
	stale := next.press("Run the backtest", "Value", "1").shows("Ratify version 2")
	next.press("Run the backtest", "Value", "30000").press("Ratify").shows("Version 2", "Looser").follow("Version 1").shows("Superseded", "25000 EUR")
	impact.press("Ratify").shows("changed after the preview")
	stale.press("Ratify").shows("changed after the preview", "Ratify version 3", "began from version 1, and ann has since ratified version 2", "Against the version in force")
}

func TestASuggestionIsReviewedAsItWasMade(t *testing.T) {
	s := busyAirport(t)
	review := signedIn(t, s, "auditor", "cy").open("wizard").shows("has no model").press("Suggest a mandate").shows("Review the draft", "Valid", "184500")
	file := save(t, t.TempDir(), "form.yaml", review.press("Download YAML").body)
	suggested := filepath.Join(t.TempDir(), "suggested.yaml")
	s.Run("", "suggest", "--out", suggested)
	if said := s.Run("", "diff", suggested, file); !strings.Contains(said, "Nothing changes") {
		t.Errorf("the form changed the suggestion: %s", said)
	}
	review.press("Run the backtest").shows("Cross-agent impact", "Generated tests", "takes an admin's key").lacks("Ratify version")
}

func TestTheWizardAndAskUseTheModel(t *testing.T) {
	model := modeltest.Start(t, modeltest.Says(`{"description":"A cap.","rules":[{"id":"cap","tool":"payment","match":"all",
		"conditions":[{"field":"amount","operator":">","value":900,"currency":null}],"decision":"block","reason":"Too much."}]}`))
	r := signedIn(t, busyAirport(t, "WRIT_MODEL_URL="+model.URL, "WRIT_MODEL_NAME=small"), "admin", "ann")
	r.open("wizard").press("Draft it", "What should hold?", "No payment above 900.", "About this tool", "payment").
		shows("A model wrote this draft", "Typed rule on a tool", "amount is more than 900").press("Run the backtest", "Value", "800").press("Ratify").shows("Ratified")

	model.Then(modeltest.Says(`{"tool":"payment"}`), modeltest.Says(`{"amount":850,"currency":"EUR","supplier":"fuel"}`))
	r.open("charter").press("Ask", "Question", "May payments pay 850 EUR for fuel?").shows("Block", "Too much.", "amount: 850")
	model.Then(modeltest.Status(http.StatusUnauthorized, "{}"))
	r.open("wizard").press("Draft it", "What should hold?", "Anything.").faults("What should hold?", "model")
}

func TestPastedMandatesShowTheirErrors(t *testing.T) {
	wizard := signedIn(t, refunds(t), "auditor", "cy").open("wizard")
	wizard.press("Open it", "Mandate", "id: x\r\nrules:\r\n  - {id: a, type: argumnet}").faults("Mandate", "Line 3")
	wizard.press("Open it", "Mandate", "id: x\r\npacks: [baseline]").shows("Valid", "Rules from contracts", "forces a push").press("Run the backtest").shows("No call to replay")
	wizard.press("Suggest a mandate").faults("Learn from", "call")
}

func TestASecondKeyTakesUpAProposal(t *testing.T) {
	s := refunds(t)
	ann, bo := signedIn(t, s, "admin", "ann"), signedIn(t, s, "admin", "bo")
	s.Run("", "second-key", "on")
	proposed := ann.open("build?policy=refunds").press("Run the backtest", "Value", "4000").press("Propose").shows("ann proposes version 2 of refunds")
	proposed.press("Review").press("Ratify").shows("another admin's")
	bo.open("charter").press("Review").shows("4000").press("Ratify").shows("Version 2", "Proposed byann").press("Retire").shows("bo proposes to retire").
		press("Withdraw").lacks("proposes").follow("refunds").press("Retire")
	ann.open("charter").press("Retire it").shows("No policy is in force", "Retired: refunds")
}

func TestPausingBlocksUntilResumed(t *testing.T) {
	r := signedIn(t, refunds(t), "admin", "ann")
	small := strings.Replace(largeRefund, "900", "9", 1)
	paused := r.open("charter").press("Pause").shows("Paused.")
	r.open("").shows("refunds is paused, so every call")
	before := r.decide(small)["decision"]
	paused.press("Resume").shows("Resumed.").press("Backtest").shows("Calls replayed1", "was paused for some")
	if after := r.decide(small)["decision"]; before != "block" || after != "allow" {
		t.Errorf("%s while paused, and %s after", before, after)
	}
}

func TestAShadowHasItsOwnCardAndReport(t *testing.T) {
	r := signedIn(t, refunds(t), "admin", "ann")
	shadow := r.open("build?policy=refunds").press("Run the backtest", "Mode", "shadow", "Value", "600").press("Ratify").shows("Shadow")
	r.decide(largeRefund)
	shadow.press("What it would have done").shows("Stricter1").follow("Its findings").shows("shadow: refunds/cap")
	shadow.follow("Draft it for enforcing").press("Run the backtest").shows("Ratify version 2")
	r.open("tools/register").press("Register", "Schema", `{"type":"object"}`, "Tool name", "refund")
	shadow.press("Backtest").shows("Stricter1").lacks("Download the scenario")
	shadow.follow("Edit").faults("Field", "amount")
}

func TestAChartersPagesOpen(t *testing.T) {
	t.Parallel()
	s := servetest.Start(t)
	ann, bo := signedIn(t, s, "admin", "ann"), signedIn(t, s, "admin", "bo")
	s.Run("", "ratify", examples+"charters/release.yaml", "--yes", "--propose", "--server", s.URL, "--api-key", ann.key)
	signedIn(t, s, "auditor", "cy").open("charter").press("Review").shows("Cross-agent impact").lacks("Nothing differs")
	charter := bo.open("charter").press("Review").press("Ratify").shows("Ratified").lacks("Edit")
	charter.press("Backtest").shows("Generated tests").lacks("Download the scenario")
	bo.crawl(func(*page) {})
}

func TestAJobReportsItsProgressBeforeItsPage(t *testing.T) {
	s := busyAirport(t)
	s.Run("", "ratify", examples+"airport/airport.yaml", "--yes")
	lines := strings.Split(strings.TrimSpace(signedIn(t, s, "auditor", "cy").send(http.MethodPost, "/console/backtest?policy=airport", nil, "Accept", "application/x-ndjson").body), "\n")
	var first, last struct {
		Stage, Page string
		Total       int
	}
	if json.Unmarshal([]byte(lines[0]), &first) != nil || json.Unmarshal([]byte(lines[len(lines)-1]), &last) != nil ||
		first.Stage == "" || first.Total == 0 || !strings.Contains(last.Page, "Cross-agent impact") {
		t.Errorf("the first line is %s, and the last %.100s", lines[0], lines[len(lines)-1])
	}
}
