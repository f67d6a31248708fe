package console_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/airport"
	"github.com/writ-ledger/writ/internal/servetest"
)

func TestAnApprovedCallGoesAheadWithAReceipt(t *testing.T) {
	s := refunds(t)
	bo, cy := signedIn(t, s, "approver", "bo"), signedIn(t, s, "auditor", "cy")
	bo.open("").shows("Nothing waits for you")
	bo.decide(strings.Replace(largeRefund, "900", "41", 1))
	id := bo.decide(largeRefund)["escalation_id"].(string)

	waiting := bo.open("").follow("support wants refund").shows(`"amount": 900`, "refunds/review", "amount: 41")
	cy.open("escalations/" + id).shows("takes an approver's")
	waiting.press("Approve").faults("Your reason", "Give a reason").press("Approve", "Your reason", "The customer called.").shows("Approved.", "The customer called.")
	waiting.press("Reject", "Your reason", "Too late.").shows(`was approved by "bo" already`)
	if got := bo.decide(largeRefund)["decision"]; got != "allow" {
		t.Fatalf("the approved call got %s", got)
	}
	receipt := cy.open("escalations?status=used").follow("support").follow("See what that call got").shows("Waived by an approval", "Verified.", `"order": "A-1"`)
	s.Run("", "verify", save(t, t.TempDir(), "receipt.json", receipt.follow("Download").body), "--key", strings.TrimSpace(s.Run("", "vault", "key")))
	receipt.follow("Timeline").shows("The session s1", "Escalate", "Approved")
}

func TestACallThatEscalatesAgainIsNotShownAsApproved(t *testing.T) {
	r := signedIn(t, refunds(t), "admin", "ann")
	id := r.decide(largeRefund)["escalation_id"].(string)
	r.open("build?policy=refunds").press("Run the backtest", "Value", "600", "Then", "escalate").press("Ratify")
	r.open("escalations/"+id).press("Approve", "Your reason", "Fine.")
	if got := r.decide(largeRefund)["decision"]; got != "escalate" {
		t.Fatalf("the call got %s", got)
	}
	r.open("decisions").lacks("approved")
	r.open("escalations/" + id).follow("See what that call got").shows("did not go ahead")
}

func TestDecisionsAreFilteredAndPaged(t *testing.T) {
	s := busyAirport(t)
	s.Run("", "ratify", examples+"airport/airport.yaml", "--yes")
	r := signedIn(t, s, "auditor", "cy")
	for range 13 {
		r.decide(`{"agent":"hvac-a1","tool":"hvac_setpoint_lower"}`)
	}
	r.open("").shows("terminal-aFull 12 of 12", "See all 1").follow("airport/swarm").shows("Escalate").lacks("Older")
	r.open("decisions?rule=airport/swarm").shows("hvac-a1")
	r.open("decisions?decision=escalate").follow(strings.Fields(textOf(elements(r.open("decisions").root, "time")[0]))[0]).shows("13 of 12", "Department terminal-a, 4 agents")

	first := r.open("decisions").press("Filter", "Agent", "payments", "Tool", "PAYMENT")
	second := first.follow("Older").lacks("Older").lacks("hvac")
	if rows := len(elements(first.root, "time")) + len(elements(second.root, "time")); rows != 37 {
		t.Errorf("the two pages have %d of the 37 payments", rows)
	}
	first.press("Filter", "Before", "01/02/2026").faults("Before", "")
	first.press("Filter", "Verdict", "block").shows("No decision matches")
	r.open("decisions?cursor=x").shows("cursor")
	r.open("decisions/nothing").shows("Not Found")
}

func TestTheOverviewCountsImportedCallsOnTheirOwnDays(t *testing.T) {
	s := busyAirport(t)
	calls := bytes.Count(airport.History(time.Now()), []byte("\n"))
	overview := signedIn(t, s, "auditor", "cy").open("?last=30d").shows("No policy is in force", fmt.Sprint("Decisions", calls))
	columns := 0
	for _, n := range elements(overview.root, "g") {
		columns += len(elements(n, "rect"))
	}
	if columns != 7 {
		t.Errorf("a week of calls has %d columns", columns)
	}
}

func TestAgentsAndKeysAreManaged(t *testing.T) {
	t.Parallel()
	s := servetest.Start(t)
	r := signedIn(t, s, "admin", "ann")
	agents := r.open("agents").shows("No agent yet").press("Save").faults("Agent", "empty")
	for i := range 30 {
		agents.press("Save", "Agent", fmt.Sprintf("bot-%02d", i), "Departments", fmt.Sprintf("all; team-%d", i%2))
	}
	r.open("agents").shows("1 to 25 of 30", "team-115 agents").follow("Next").shows("bot-29").lacks("bot-00")
	r.open("agents").follow("team-1").lacks("bot-02").press("Find", "Find an agent", "BOT-1").shows("bot-11").lacks("bot-21").follow("Edit").press("Save").shows("all, team-1")
	agents.press("Save", "Agent", "new", "Departments", "Team-1").faults("Departments", `"team-1"`)
	r.decide(`{"agent":"sly ","tool":"t"}`)
	r.open("agents?search=sly").follow("Edit").press("Save", "Departments", "watched")
	r.open("agents?search=sly").shows("watched").lacks("Not set")

	keys := r.open("keys").press("Create", "Role", "auditor", "Only as this agent", "bot-01").faults("Only as this agent", "role agent")
	secret := textOf(keys.press("Create", "Name", "cy", "Only as this agent", "").byID("secret"))
	stranger(t, s).open("").press("Sign in", "API key", secret).shows("cy Auditor")
	r.open("keys").shows("cy").lacks(secret)
}

func TestToolsAreRegisteredInVersions(t *testing.T) {
	r := signedIn(t, refunds(t), "admin", "ann")
	form := r.open("charter").follow("Register a tool")
	form.press("Register", "Schema", "{\n  \"type\": \n").faults("Schema", "Line")
	schema := `{"type":"object","properties":{"order":{"type":"string"}}}`
	form.press("Register", "Schema", schema).faults("Tool name", "does not name its tool")
	form.press("Register", "Schema", schema, "Tool name", "refund").shows("refund v2", "refunds: ").follow("refund v2").lacks("currency").follow("Version 1").shows("currency")
}

func TestAnExportVerifies(t *testing.T) {
	s := refunds(t)
	r := signedIn(t, s, "auditor", "cy")
	r.decide(largeRefund)
	exports := r.open("exports")
	exports.press("Download the archive", "From", "soon").faults("From", "")
	exports.press("Verify").shows("Verified:", "with 1 decision")

	body, folder := exports.press("Download the archive").body, filepath.Join(t.TempDir(), "evidence")
	archive, err := zip.NewReader(strings.NewReader(body), int64(len(body)))
	if err != nil || os.CopyFS(folder, archive) != nil {
		t.Fatal(err)
	}
	since := save(t, t.TempDir(), "checkpoint", exports.follow("Download the checkpoint").body)
	for _, evidence := range []string{folder, save(t, t.TempDir(), "evidence.zip", body)} {
		s.Run("", "verify", evidence, "--key", textOf(exports.byID("key")), "--since", since)
	}
}
