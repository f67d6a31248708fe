package api_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/ledger"
	ledgersqlite "github.com/writ-ledger/writ/ledger/sqlite"
)

// sized fills the one %s in format so that the whole has that many bytes.
func sized(format, filler string, bytes int) string {
	return fmt.Sprintf(format, strings.Repeat(filler, bytes-len(format)+len("%s")))
}

func callOfBytes(n int) string {
	return sized(`{"agent_id":"a","action_type":"t","action_content":"%s"}`, "x", n)
}

func TestTheLimitsOfACall(t *testing.T) {
	r := newRig(t)
	named := func(format string) func(int) string {
		return func(n int) string { return fmt.Sprintf(format, strings.Repeat("x", n)) }
	}
	for _, c := range []struct {
		call          func(int) string
		bound, status int
		code, says    string
	}{
		{callOfBytes, 1 << 20, 413, "too_large", "1 MiB"},
		{func(levels int) string {
			return `{"agent":"a","tool":"t","metadata":` + strings.Repeat(`{"m":`, levels-1) + "1" + strings.Repeat("}", levels)
		}, 64, 400, "malformed", "64"},
		{named(`{"agent":%q,"tool":"t"}`), 256, 400, "malformed", "256"},
		{named(`{"agent":"a","tool":%q}`), 256, 400, "malformed", "256"},
		{named(`{"agent":"a","tool":"t","session":%q}`), 256, 400, "malformed", "256"},
		{named(`{"agent":"a","tool":"t","request_id":%q}`), 256, 400, "malformed", "256"},
	} {
		r.ask(r.admin, "POST intercept", c.call(c.bound)).expect(200, "")
		r.ask(r.admin, "POST intercept/batch", batchOf(c.call(c.bound))).expect(200, "").says(`"decision":"allow"`)
		r.ask(r.admin, "POST intercept", c.call(c.bound+1)).expect(c.status, c.code).says(c.says)
		r.ask(r.admin, "POST intercept/batch", batchOf(c.call(c.bound+1))).expect(c.status, c.code).says(c.says)
	}
	unannounced := io.MultiReader(strings.NewReader(callOfBytes(1<<20 + 1)))
	r.send(r.request(r.admin, "POST intercept", unannounced)).expect(413, "too_large")
	r.ask(r.admin, "GET decisions", "").expect(200, "") // what was accepted can be read back
}

func TestTheLimitsOfOtherRequests(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		route         string
		body          func(int) string
		bound, status int
		code          string
	}{
		{"POST intercept/batch", func(n int) string { return batchOf(slices.Repeat([]string{smallCall}, n)...) }, 1000, 413, "too_large"},
		{"POST intercept/batch", func(n int) string { return sized(`{"calls":[]}%s`, " ", n) }, limit.BatchRequestMaxBytes, 413, "too_large"},
		{"POST tools?name=wide", func(n int) string { return sized(`{"description":"%s","type":"object"}`, "x", n) }, 1 << 20, 413, "too_large"},
		{"POST tools?name=many", func(n int) string {
			var paths []string
			for i := range n {
				paths = append(paths, fmt.Sprintf(`"p%d":{}`, i))
			}
			return `{"type":"object","properties":{` + strings.Join(paths, ",") + `}}`
		}, 10_000, 413, "too_large"},
		{"POST validate", func(n int) string {
			return fmt.Sprintf(`{"name":"p.json","source":%q}`, sized(`{"id":"p","rules":[]%s}`, " ", n))
		}, 2 << 20, 413, "too_large"},
	} {
		r.ask(r.admin, c.route, c.body(c.bound)).expect(200, "")
		r.ask(r.admin, c.route, c.body(c.bound+1)).expect(c.status, c.code).says("limit")
	}
	r.ask(r.admin, fmt.Sprint("GET decisions?limit=", limit.PageMaxDecisions), "").expect(200, "")
	r.ask(r.admin, fmt.Sprint("GET decisions?limit=", limit.PageMaxDecisions+1), "").expect(400, "malformed")
}

func TestABodyAnnouncedAsTooLargeIsRefusedUnread(t *testing.T) {
	r := newRig(t)
	for path, most := range map[string]int64{"intercept": limit.CallMaxBytes, "tools": limit.DocumentMaxBytes, "policies": limit.RequestMaxBytes, "import": limit.ImportMaxBytes} {
		conn := must(net.Dial("tcp", r.server.Listener.Addr().String()))
		must(fmt.Fprintf(conn, "POST %s%s HTTP/1.1\r\nHost: writ\r\nX-API-Key: %s\r\nContent-Length: %d\r\n\r\n", api.Prefix, path, r.admin, most+1))
		if status := must(bufio.NewReader(conn).ReadString('\n')); !strings.Contains(status, " 413 ") {
			t.Errorf("%s: %s", path, status)
		}
		must(0, conn.Close())
	}
}

// A stuckLog appends nothing until it is freed.
type stuckLog struct {
	ledger.Log
	freed chan struct{}
}

func (l stuckLog) Append(ctx context.Context, b events.Batch) error {
	<-l.freed
	return l.Log.Append(ctx, b)
}

// A soleHost serves one workspace under any name.
type soleHost struct {
	api.Host
	w *workspace.Workspace
}

func (h soleHost) Open(context.Context, string) (*workspace.Workspace, error) { return h.w, nil }

func TestAFullQueuePushesBackAndDropsNothing(t *testing.T) {
	r := newRig(t)
	config := r.shop.Config
	log := stuckLog{must(ledgersqlite.Open(t.Context(), r.node.Folder.Workspace("shop").Ledger())), make(chan struct{})}
	config.Log = log
	slow := workspace.Open(config)
	t.Cleanup(func() { must(0, slow.Close()) })
	r.serve(soleHost{r.node, slow})
	r.ask(r.admin, "GET tools", "").expect(200, "") // from here on the key is known without a turn at the gate

	const batches = limit.QueueMaxCalls/limit.BatchRequestMaxCalls + 1
	batch := batchOf(slices.Repeat([]string{`{"agent":"a","tool":"t"}`}, limit.BatchRequestMaxCalls)...)
	size, replies := r.size(), make(chan *reply, batches)
	var asking sync.WaitGroup
	for range batches {
		asking.Go(func() { replies <- r.ask(r.admin, "POST intercept/batch", batch) })
	}
	if first := (<-replies).expect(503, "overloaded"); first.header.Get("Retry-After") == "" {
		t.Error("there is no Retry-After")
	}
	// It is refused before it is parsed, or it would be malformed.
	r.ask(r.admin, "POST intercept/batch", batchOf(`{"a":"}]\"","b":[{}]}`, `{}`)).expect(503, "overloaded")
	close(log.freed)
	asking.Wait()
	close(replies)
	answered := int64(0)
	for got := range replies {
		if got.status == http.StatusOK {
			answered += int64(strings.Count(got.text, `"decision_id"`))
		}
	}
	// The gate's own upkeep may hold a place in the queue, and so cost one more batch.
	if recorded := (must(slow.Checkpoint(t.Context(), owner)).Size - size) / 2; recorded != answered || answered < limit.QueueMaxCalls-limit.BatchRequestMaxCalls {
		t.Errorf("%d calls were answered, and %d recorded", answered, recorded)
	}
}
