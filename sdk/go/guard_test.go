package writ_test

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	writ "github.com/writ-ledger/writ/sdk/go"
)

func TestAGuardedToolRunsOnlyWhenAllowed(t *testing.T) {
	r := newRig(t)
	tool := guard[refund](r, writ.Spec{Tool: "refund", Session: func(context.Context) string { return "s1" }})
	must(tool(t.Context(), dollars("10")))
	_, err := tool(t.Context(), dollars("9000"))
	if _, ok := errors.AsType[*writ.Refusal](err); !ok || !strings.Contains(err.Error(), "more than 5000 USD (refunds/cap)") || !strings.Contains(err.Error(), "refunds/review") {
		t.Errorf("got %v", err)
	}
	_, err = tool(t.Context(), dollars("800"))
	refusal, _ := errors.AsType[*writ.Refusal](err)
	r.Run("", "escalations", "approve", refusal.Answer.EscalationID, "--reason", "Fine.")
	must(tool(t.Context(), dollars("800")))
	if got := r.query("SELECT count(*) FROM decisions WHERE session_id = 's1'"); got != "[[4]]" || r.runs.Load() != 2 || len(r.field("tools", "name")) != 1 {
		t.Errorf("%s decisions, %d runs, and registered %v", got, r.runs.Load(), r.field("tools", "name"))
	}
}

func TestNothingButAClearAllowRunsTheTool(t *testing.T) {
	r := newRig(t)
	tool := guard[refund](r, writ.Spec{Tool: "refund"})
	must(tool(t.Context(), dollars("1")))
	r.client.Retries, r.client.Timeout = 0, 2*time.Second
	for name, f := range map[string]fault{
		"an unknown verdict":    rewrite(200, `"allow"`, `"permit"`),
		"a verdict in capitals": rewrite(200, `"allow"`, `"ALLOW"`),
		"a key in capitals":     rewrite(200, `"decision"`, `"Decision"`),
		"two verdicts":          rewrite(200, `"decision"`, `"decision":"block","decision"`),
		"not ok":                rewrite(200, `"ok":true`, `"ok":false`),
		"another call's answer": rewrite(200, `"request_id":"`, `"request_id":"x`),
		"no decision id":        rewrite(200, `"decision_id"`, `"id"`),
		"another status":        rewrite(500, "", ""),
		"a proxy's page":        answer(200, "<html>Sign in</html>"),
		"null":                  answer(200, "null"),
		"a redirect":            answer(307, "", "Location", r.URL+"/v1/enforce/intercept"),
		"a lost reply":          loseReply,
		"silence":               hang,
	} {
		r.fail("intercept", f)
		if _, err := tool(t.Context(), dollars("1")); !slices.Contains([]string{"bad_reply", "unreachable"}, codeOf(err)) || r.runs.Load() != 1 {
			t.Fatalf("%s: got %v", name, err)
		}
	}
}

func TestAFailedRegistrationStopsTheCallAndIsTriedAgain(t *testing.T) {
	r := newRig(t)
	tool := guard[refund](r, writ.Spec{Tool: "new"})
	r.fail("tools", answer(200, `{"ok":true}`))
	if _, err := tool(t.Context(), dollars("1")); err == nil || r.runs.Load() != 0 {
		t.Errorf("got %v", err)
	}
	must(tool(t.Context(), dollars("1")))
	must(r.client.GetTool(t.Context(), "new", 0))
}

func TestAnApprovedCallRunsAsItWasJudged(t *testing.T) {
	r := newRig(t)
	tool, given := guard[refund](r, writ.Spec{Tool: "refund", Wait: patience}), refund{"800", "USD", []string{"judged"}}
	r.client.Retries = 0
	r.fail("status", answer(502, ""), answer(502, "")) // a wait outlasts the retries
	done := behind(func() (refund, error) { return tool(t.Context(), given) })
	id := r.awaitPoll()
	given.Notes[0] = "changed"
	r.Run("", "escalations", "approve", id, "--reason", "Fine.")
	if ran, ids := must(done()), r.field("intercept", "request_id"); ran.Notes[0] != "judged" || len(ids) != 2 || ids[0] == ids[1] {
		t.Errorf("ran with %v under %v", ran, ids)
	}
}

func TestAWaitEndsWithoutAnApproval(t *testing.T) {
	r := newRig(t)
	tool := guard[refund](r, writ.Spec{Tool: "refund", Wait: patience})
	done := behind(func() (refund, error) { return tool(t.Context(), dollars("800")) })
	r.Run("", "escalations", "reject", r.awaitPoll(), "--reason", "A known fraud.")
	if _, err := done(); err == nil || !strings.HasSuffix(err.Error(), "rejected it: A known fraud.") {
		t.Errorf("got %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	done = behind(func() (refund, error) { return tool(ctx, dollars("801")) })
	id := r.awaitPoll()
	cancel()
	if _, err := done(); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if e := must(r.client.WaitForApproval(t.Context(), id, time.Second)); e.Status != "pending" || r.runs.Load() != 0 {
		t.Errorf("got %+v after %d runs", e, r.runs.Load())
	}
}

func TestArgumentsAreExactAndFitTheirSchema(t *testing.T) {
	type exact struct {
		Whole big.Int     `json:"whole"`
		Price json.Number `json:"price"`
		Blob  []byte      `json:"blob"`
		Host  netip.Addr  `json:"host"`
		Loose any         `json:"loose"`
	}
	r := newRig(t)
	given := exact{*new(big.Int).Lsh(big.NewInt(1), 100), "0.10", []byte("hi"), netip.IPv6Loopback(), uint64(math.MaxUint64)}
	ran := must(guard[exact](r, writ.Spec{Tool: "exact"})(t.Context(), given))
	const want = `{"whole":1267650600228229401496703205376,"price":0.10,"blob":"aGk=","host":"::1","loose":18446744073709551615}`
	if judged := r.field("intercept", "arguments")[0]; judged != want || string(must(json.Marshal(&ran))) != want {
		t.Errorf("judged %s, and ran with %v", judged, ran)
	}
	paths := string(must(r.client.GetTool(t.Context(), "exact", 0)).Paths)
	for path, kind := range map[string]string{"whole": "integer", "price": "number", "blob": "string", "host": "string"} {
		if !strings.Contains(paths, fmt.Sprintf(`"path":%q,"type":%q`, path, kind)) {
			t.Errorf("%s is no %s in %s", path, kind, paths)
		}
	}
}

func TestWhatCannotBeJudgedDoesNotRun(t *testing.T) {
	type hidden struct{ Inner []struct{ dryRun bool } }
	type tree struct{ Children []tree }
	r, spec := newRig(t), writ.Spec{Tool: "odd"}
	_, nan := guard[map[string]float64](r, spec)(t.Context(), map[string]float64{"amount": math.NaN()})
	_, scalar := guard[int](r, spec)(t.Context(), 1)
	_, recursive := guard[tree](r, spec)(t.Context(), tree{})
	spec.Schema = map[string]any{"type": "object"}
	_, unexported := guard[hidden](r, spec)(t.Context(), hidden{[]struct{ dryRun bool }{{true}}})
	for i, err := range []error{nan, scalar, recursive, unexported} {
		if codeOf(err) != "malformed" {
			t.Errorf("%d: got %v", i, err)
		}
	}
	if must(guard[tree](r, spec)(t.Context(), tree{})); r.runs.Load() != 1 {
		t.Errorf("%d runs", r.runs.Load())
	}
}

func TestOutcomesAreSealed(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	run := func(ctx context.Context, tool func() (string, error)) (panicked any) {
		defer func() { panicked = recover() }()
		_, _ = writ.Guard(r.client, writ.Spec{Agent: "a", Tool: "t"}, func(context.Context, struct{}) (string, error) { return tool() })(ctx, struct{}{})
		return nil
	}
	run(ctx, func() (string, error) { return "secret", nil })
	run(ctx, func() (string, error) { return "", http.ErrNoCookie })
	if got := run(ctx, func() (string, error) { panic("broken") }); got != "broken" {
		t.Errorf("the panic became %v", got)
	}
	run(ctx, func() (string, error) { cancel(); return "", ctx.Err() })
	if got := r.query("SELECT status FROM outcomes ORDER BY seq"); got != `[["ok"],["error"],["error"],["cancelled"]]` {
		t.Errorf("sealed %s", got)
	}
	salt := must(hex.DecodeString(r.field("outcome", "result_salt")[0]))
	if want := fmt.Sprintf("%x", sha256.Sum256(append(salt, "secret"...))); len(salt) != 16 || !strings.Contains(r.query("SELECT result_hash FROM outcomes"), want) {
		t.Errorf("the hash %s is not sealed", want)
	}
}

func TestAFailedReportLeavesTheResult(t *testing.T) {
	r := newRig(t)
	r.fail("outcome", hang)
	if got, err := guard[refund](r, writ.Spec{Tool: "refund"})(t.Context(), dollars("7")); err != nil || got.Amount != "7" {
		t.Errorf("got %v, %v", got, err)
	}
	if log := r.log.String(); !strings.Contains(log, "may not be recorded") || strings.Contains(log, r.Key) {
		t.Errorf("logged %q", log)
	}
}
