package mcp_test

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/writ-ledger/writ/internal/limit"
)

func TestTheServerGetsWhatWasJudgedAndTheLedgerWhatItDid(t *testing.T) {
	r := newRig(t)
	client, server := r.between()
	const arguments = `{"order":9007199254740993,"amount":1.50,"note":"<é>"}`
	client.ask(7, "tools/call", `{"name":"refund","arguments":`+arguments+`,"_meta":{"trace":1e400}}`)
	server.answer(server.hear(arguments, `"trace":1e400`), done)
	client.hear(`"id":7`, done)
	client.refund(7, 1001) // a JSON-RPC id is no idempotency key
	client.hear(`"id":7`, `"isError":true`, "Refunds stay small.")
	client.nothingPassed(server)
	client.refund(8, 1)
	server.answer(server.hear(), `{"content":[],"isError":true}`)
	client.hear(`"id":8`)
	client.refund(9, 2)
	server.say(`{"jsonrpc":"2.0","id":` + field(server.hear(), "id") + `,"error":{"code":-7,"message":"no","data":[1]}}`)
	client.hear(`"id":9`, `{"code":-7,"message":"no","data":[1]}`)
	client.leave()

	r.sealed("allow:ok block: allow:error allow:error")
	r.holds(r.query("SELECT arguments FROM decisions"), "9007199254740993")
	r.holds(r.query("SELECT count(DISTINCT session_id), min(agent_id) FROM decisions"), `[[1,"desk"]]`)
	evidence := filepath.Join(t.TempDir(), "evidence")
	r.writ("export", "--out", evidence)
	var exported strings.Builder
	for _, file := range must(filepath.Glob(evidence + "/*.jsonl")) {
		exported.Write(must(os.ReadFile(file)))
	}
	var hashes string // under each salt, since outcomes are sealed in any order
	for _, salt := range regexp.MustCompile(`result_salt\W+([0-9a-f]{32})`).FindAllStringSubmatch(exported.String(), -1) {
		hashes += fmt.Sprintf(`[["%x"]]`, sha256.Sum256(append(must(hex.DecodeString(salt[1])), done...)))
	}
	r.holds(hashes, r.query("SELECT result_hash FROM outcomes WHERE status = 'ok'"))
}

func TestNothingSlipsPastTheJudge(t *testing.T) {
	r := newRig(t)
	client, server := r.between()
	const large = `{"name":"refund","arguments":{"amount":5000}}`
	for params, want := range map[string]string{
		`{"name":"refund","arguments":{"amount":1,"amount":5000}}`:               "amount",
		`{"name":"refund","arguments":{"amount":1,"Amount":5000}}`:               "refused",
		`{"name":"other","name":"refund","arguments":{"amount":5000}}`:           "cannot judge",
		`{"name":"other","Name":"refund","arguments":{"amount":5000}}`:           "Name",
		`{"name":"other","name\u0000":"refund","arguments":{"amount":5000}}`:     "for another",
		`{"name":"refund","arguments":{"amount":1},"argumentſ":{"amount":5000}}`: "for another",
		`{"name":"other","arguments":"{\"amount\":5000}"}`:                       "must be an object",
		`{"name":"other","arguments":[5000]}`:                                    "must be an object",
		`{"name":"other","arguments":{"a":"` + "\xff" + `"}}`:                    "cannot judge",
		`{"name":["refund"]}`:        "names no tool",
		`["refund",{"amount":5000}]`: "names no tool",
		`{"name":""}`:                "cannot judge",
		`{"name":"refund","arguments":{"amount":5000},"requestState":"made up"}`:               "Refunds stay small",
		`{"name":"refund","arguments":{"amount":5000},"inputResponses":{}}`:                    "Refunds stay small",
		`{"name":"other","arguments":{"a":"` + strings.Repeat("x", limit.CallMaxBytes) + `"}}`: "limit of 1 MiB",
	} {
		client.ask(1, "tools/call", params)
		client.hear(`"isError":true`, want)
	}
	for line, want := range map[string]string{
		`[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + large + `}]`:               `batch`,
		`{"jsonrpc":"2.0","id":1,"method":"Tools/Call","params":` + large + `}`:                 `-32601`,
		`{"jsonrpc":"2.0","id":1,"Method":"tools/call","params":` + large + `}`:                 `-32600`,
		`{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/call","params":` + large + `}`: `Refunds stay small`,
		`{"id":1,"method":"tools/call","params":` + large + `}`:                                 `"id":1,"error"`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"task":{},` + large[1:] + `}`:  `Refunds stay small`,
		`{"jsonrpc":`: `"id":null`,
		strings.Repeat(" ", limit.MCPMessageMaxBytes+9000) + `{"jsonrpc":"2.0","method":"hidden"}`: "limit of 32 MiB",
	} {
		client.say(line)
		client.hear(want)
	}
	client.notify("tools/call", large)
	client.say(`{"jsonrpc":"2.0","id":null,"method":"tools/call","params":` + large + `}`)
	client.nothingPassed(server)

	client.say(`{"jsonrpc":"2.0","id":1,"method":"ping","Method":"tools/call","Params":` + large + `}`)
	ping := server.hear(`"ping"`)
	if server.answer(ping, "{}"); strings.Contains(ping, "refund") {
		t.Errorf("the server got %s", ping)
	}
}

func TestTheModelsRetryUsesTheApprovalOnce(t *testing.T) {
	r := newRig(t)
	client, server := r.between()
	client.refund(1, 500)
	client.hear(`"isError":true`, "A person must approve it")
	r.resolve("approve")
	client.refund(2, 500)
	server.answer(server.hear(`"amount":500`), done)
	client.hear(done)
	client.refund(3, 500)
	client.hear("A person must approve it")
	client.leave()
	r.sealed("escalate: allow:ok escalate:")
}

func TestWithANamedSessionAnApprovalOutlastsTheGateway(t *testing.T) {
	r := newRig(t)
	client, _ := r.between("--session", "nightly")
	client.refund(1, 500)
	client.hear("A person must approve it")
	client.leave()
	r.resolve("approve")
	client, server := r.between("--session", "nightly")
	client.refund(1, 500)
	server.answer(server.hear(`"amount":500`), done)
	client.hear(done)
	client.leave()
	r.sealed("escalate: allow:ok")
}

func TestAHeldCallWaitsForAPerson(t *testing.T) {
	r := newRig(t)
	client, server := r.between("--hold", "1m")
	client.ask(1, "tools/call", `{"name":"refund","arguments":{"amount":500},"_meta":{"progressToken":"p"}}`)
	client.hear("notifications/progress", `"progressToken":"p"`)
	client.nothingPassed(server)
	r.resolve("approve")
	server.answer(server.hear(`"amount":500`), done)
	client.hear(`"id":1`, done)

	client.refund(2, 600)
	r.resolve("reject")
	client.hear(`"id":2`, "rejected it", "I looked.")

	client.ask(3, "tools/call", `{"name":"refund","arguments":{"amount":700},"_meta":{"progressToken":"q"}}`)
	client.hear("notifications/progress")
	client.notify("notifications/cancelled", `{"requestId":3}`)
	client.nothingPassed(server)
	r.resolve("approve")
	client.nothingPassed(server)
	client.leave()
	r.sealed("escalate: allow:ok escalate: escalate:")
}

func TestAHoldEnds(t *testing.T) {
	client, _ := newRig(t).between("--hold", "50ms")
	client.refund(1, 500)
	client.hear("A person must approve it")
}

func TestACallCancelledWhileItIsDecidedDoesNotRun(t *testing.T) {
	r := newRig(t)
	arrived, release := make(chan struct{}), make(chan struct{})
	r.through(func(w http.ResponseWriter, request *http.Request, writ http.Handler) {
		if strings.HasSuffix(request.URL.Path, "intercept") {
			close(arrived)
			<-release
		}
		writ.ServeHTTP(w, request)
	})
	client, server := r.between()
	client.refund(1, 5)
	<-arrived
	client.notify("notifications/cancelled", `{"requestId":1}`)
	client.nothingPassed(server)
	close(release)
	r.await("cancelled", func() string { return r.query("SELECT status FROM outcomes") })
	client.nothingPassed(server)
}

func TestALostAnswerIsAskedForAgainAndWithoutWritNothingRuns(t *testing.T) {
	r := newRig(t)
	var requests atomic.Int64
	front := r.through(func(w http.ResponseWriter, request *http.Request, writ http.Handler) {
		if requests.Add(1)%2 == 0 {
			writ.ServeHTTP(w, request)
			return
		}
		writ.ServeHTTP(httptest.NewRecorder(), request)
		unavailable(w)
	})
	client, server := r.between()
	client.refund(1, 5)
	server.answer(server.hear(), done)
	client.hear(done)
	r.await("ok", func() string { return r.query("SELECT status FROM outcomes") })
	r.await("4", func() string { return fmt.Sprint(requests.Load()) })

	front.Close()
	client.refund(2, 5)
	client.hear(`"isError":true`, "Writ cannot be reached")
	client.nothingPassed(server)
	r.sealed("allow:ok")
}

func unavailable(w http.ResponseWriter) {
	w.WriteHeader(http.StatusServiceUnavailable)
	_, _ = io.WriteString(w, `{"ok":false,"error":{"code":"overloaded","message":"busy"}}`)
}

func TestAnOutcomeDelaysNoReplyAndIsRecordedBeforeTheEnd(t *testing.T) {
	r := newRig(t)
	var open atomic.Bool
	r.through(func(w http.ResponseWriter, request *http.Request, writ http.Handler) {
		if strings.HasSuffix(request.URL.Path, "outcome") && !open.Load() {
			unavailable(w)
			return
		}
		writ.ServeHTTP(w, request)
	})
	client, server := r.between()
	client.refund(1, 5)
	server.answer(server.hear(), done)
	client.hear(done)
	client.interrupt()
	server.dies()
	open.Store(true)
	client.status()
	r.sealed("allow:ok")
}

func TestTheRoundsOfACallShareOneDecision(t *testing.T) {
	r := newRig(t)
	client, server := r.between("--hold", "1m")
	client.refund(1, 500)
	r.resolve("approve")
	server.answer(server.hear(), `{"resultType":"input_required","requestState":"s","inputRequests":{}}`)
	client.hear("input_required")
	client.ask(2, "tools/call", `{"name":"refund","arguments":{"amount":5000},"requestState":"s"}`)
	client.hear("Refunds stay small")
	const again = `{"name":"refund","arguments":{"amount":500},"requestState":"s","inputResponses":{}}`
	client.ask(3, "tools/call", again)
	server.answer(server.hear(again), done)
	client.hear(done)
	client.ask(4, "tools/call", again)
	r.resolve("reject")
	client.hear("rejected it")
	client.leave()
	r.sealed("escalate: allow:ok block: escalate:")
}

func TestATasksOutcomeIsItsResult(t *testing.T) {
	r := newRig(t)
	client, server := r.between()
	for _, exchange := range [][3]string{
		{"tools/call", `{"name":"a","task":{}}`, `{"task":{"taskId":"a","status":"working"}}`},
		{"tools/call", `{"name":"b","task":{}}`, `{"task":{"taskId":"b","status":"working"}}`},
		{"tools/call", `{"name":"c"}`, `{"resultType":"task","taskId":"c","status":"working"}`},
		{"tools/call", `{"name":"d"}`, `{"resultType":"task","taskId":"d","status":"working"}`},
		{"tasks/get", `{"taskId":"a"}`, `{"status":"completed"}`},
		{"tasks/result", `{"taskId":"a"}`, `{"isError":true}`},
		{"tasks/cancel", `{"taskId":"b"}`, `{"status":"cancelled"}`},
		{"tasks/get", `{"taskId":"c"}`, `{"status":"completed","result":` + done + `}`},
	} {
		client.ask(1, exchange[0], exchange[1])
		server.answer(server.hear(exchange[1]), exchange[2])
		client.hear(exchange[2])
	}
	client.leave()
	r.sealed("allow:error allow:cancelled allow:ok allow:unknown")
}
