package main

import (
	"os"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/modeltest"
)

func capReply(quote string) modeltest.Reply {
	return modeltest.Says(`{"description":"A cap.","rules":[{"id":"cap","quote":"` + quote + `","tool":"payment","match":"all",
		"conditions":[{"field":"amount","operator":">","value":900,"currency":null},{"field":"note","operator":"!=","value":"\u001b[2J","currency":null}],"decision":"block","reason":"No."}]}`)
}

func TestAuthorLandsADraftWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	e := modeltest.Start(t, capReply("Payments of any size are fine."))
	b := newTreasury(t, e.URL)
	policy, head := b.file("policy.md", "No payment is above 900."), b.head()
	b.gives(1, "does not stand in the document")(b.author("--from", policy))
	e.Then(modeltest.Ends(`{"description":"A`, "length"))
	b.gives(1, "cut short")(b.author("--from", policy))
	e.Then(modeltest.Status(429, `{"error":"`+modelKey+` is over its quota"}`))
	b.gives(2, "answered 429", "3 tries")(b.author("--from", policy))
	e.Then(modeltest.Hangs)
	b.gives(2, "no reply within")(b.author("--from", policy, "--model-timeout", "200ms"))
	b.gives(2, "--from", "--describe")(b.author())
	b.expect(b.writ(2, "author", "--describe", "x"), "writ: no model is set")
	if b.drafts() != nil {
		t.Fatalf("it left %s", b.drafts())
	}

	e.Then(capReply("No payment is above 900."))
	b.gives(0, "policy.yaml", "line 1: No payment is above 900.", "amount: 900.01", "enforces nothing")(b.author("--from", policy))
	first := b.drafts()[0]
	b.writ(0, "validate", first)
	b.write(first, "edited")
	b.gives(0, `"file":`, "policy-2.yaml")(b.author("--from", policy, "--json"))
	if len(b.drafts()) != 2 || b.read(first) != "edited" || b.head() != head {
		t.Errorf("it left %s, and the head %s", b.drafts(), b.head())
	}
}

func TestAskShowsTheCallAndItsPreflight(t *testing.T) {
	t.Parallel()
	script := []modeltest.Reply{modeltest.Says(`{"tool":"payment"}`), modeltest.Says(`{"amount":70000,"currency":"SAR","note":"allowed\u009b2J"}`)}
	e := modeltest.Start(t, script...)
	b := newTreasury(t, e.URL)
	key, head := strings.TrimSpace(strings.Split(b.writ(0, "keys", "create", "--role", "auditor"), "\n")[0]), b.head()
	const question = "may treasury-bot pay 70,000 SAR?"
	b.gives(0, `"amount":70000`, `allowed\u009b2J`, "treasury-bot payment: block", "It would take")(b.run("", "ask", question))
	if b.head() != head || strings.Contains(e.Heard()[0].Body+e.Heard()[1].Body, "50000") {
		t.Error("it sealed something, or told the model a policy")
	}

	e.Then(script...)
	server, err := startServer(b.data, "WRIT_MODEL_URL="+e.URL, "WRIT_MODEL_NAME=served")
	b.must(err)
	defer server.end(os.Kill)
	b.expect(b.writ(0, "ask", question, "--server", server.url, "--api-key", key), "served read the question", "payment: block")
	b.expect(b.writ(2, "ask", question, "--server", server.url, "--api-key", key, "--model-name", "mine"), "writ: a server asks its own model")
}

func TestAGuardsAnswerIsEvidence(t *testing.T) {
	t.Parallel()
	e := modeltest.Start(t, modeltest.Says(`{"violates":true,"confidence":0.9}`))
	b := newTreasury(t, e.URL)
	b.writ(0, "ratify", b.file("care.yaml", paymentGuard), "--yes")
	_, answer := b.run(`{"agent":"treasury-bot","tool":"payment","arguments":{"amount":5}}`, "decide")
	b.expect(answer, `{"ok":true,"decision":"block"`)
	_, id, _ := strings.Cut(answer, `"decision_id":"`)
	b.expect(b.writ(0, "receipt", id[:26]), "", "care/honest: tiny says that the call violates, with a confidence of 0.9")
	verifier := strings.TrimSpace(b.writ(0, "vault", "key"))
	b.writ(0, "verify", b.file("receipt.json", b.writ(0, "receipt", id[:26], "--json")), "--key", verifier)
	b.writ(0, "export", "--out", b.home+"/export")
	b.gives(0, `"replayed":1`, `"mismatched":0`)(b.run("", "verify", b.home+"/export", "--key", verifier, "--replay", "--json"))
	if len(e.Heard()) != 1 || strings.Contains(b.read(b.home+"/export/events.jsonl"), modelKey) {
		t.Errorf("the model was asked %d times, or its key was sealed", len(e.Heard()))
	}
}

func TestTheHookAsksTheModelThatItWasInstalledWith(t *testing.T) {
	e := modeltest.Start(t, modeltest.Says(`{"violates":false,"confidence":1}`), modeltest.Says(`{"violates":true,"confidence":1}`), modeltest.Hangs)
	b := newTreasury(t, e.URL)
	b.gives(0)(b.run("", "hook", "install", "--mandate", b.file("care.yaml", paymentGuard), "--guard-timeout", "8s", "--model", "the-agents-own"))
	for _, want := range []string{"run", "deny: Writ blocked this call.\nhonest: a model finds", "ask: Writ asks you to approve this call.\nhonest: the guard has no answer from a model (timed_out)"} {
		b.expect(b.hook(event("Bash", fields{"command": "ls"})), want)
	}
	if e.Heard()[0].Authorization != "Bearer "+modelKey || strings.Contains(b.read(b.settings), modelKey) {
		t.Error("the key did not reach the endpoint, or stands in the client's settings")
	}
}
