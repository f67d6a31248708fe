package api_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/node"
	"github.com/writ-ledger/writ/internal/workspace"
)

// Whatever an auditor sends, it is answered or refused as the sender's mistake, and nothing is sealed.
func FuzzRequest(f *testing.F) {
	ctx, logger := f.Context(), slog.New(slog.DiscardHandler)
	n := node.New(node.Config{Folder: folder.Folder{Path: f.TempDir()}, Logger: logger, Clock: time.Now, Announce: func(string) {}})
	f.Cleanup(func() { must(0, n.Close()) })
	shop, handler := must(n.Create(ctx, "shop")), api.New(n, logger, "test")
	send := func(key, method, path, query, body string) *httptest.ResponseRecorder {
		request, reply := httptest.NewRequestWithContext(ctx, method, "/", strings.NewReader(body)), httptest.NewRecorder()
		request.URL.Path, request.URL.RawQuery = "/v1/enforce/"+path, query
		request.Header.Set("X-API-Key", key)
		handler.ServeHTTP(reply, request)
		return reply
	}
	key := func(role workspace.Role) string {
		return must(shop.CreateKey(ctx, owner, workspace.KeyRequest{Role: role})).Secret
	}
	admin, auditor, draft := key(workspace.Admin), key(workspace.Auditor), fmt.Sprintf(`{"source":%q}`, deskPolicy)
	for _, step := range [][2]string{{"tools", refundTool}, {"policies", draft}, {"intercept", smallCall}} {
		if reply := send(admin, http.MethodPost, step[0], "", step[1]); reply.Code != http.StatusOK {
			f.Fatalf("%s: %s", step[0], reply.Body)
		}
	}
	size := must(shop.Checkpoint(ctx, owner)).Size

	f.Add("preflight", "", `{"steps":[`+smallCall+`]}`)
	for _, path := range []string{"validate", "compile", "probe", "diff", "test/generate", "policies"} {
		f.Add(path, "", draft)
	}
	for path, query := range map[string]string{
		"decisions": "agent=till&limit=1&from=30d&cursor=1.2", "escalations": "status=all&cursor=3", "activity": "last=7d",
		"policies/desk": "at=2026-03-01&version=1", "vault/consistency": "from=1&to=2", "export": "since=1&csv=true", "verify": "replay=true&since=x",
	} {
		f.Add(path, query, "")
	}
	f.Add("vault/consistency", "from=-1&to=9223372036854775807", "")
	f.Add("decisions", "agent=%00%ff&from=9999-12-31&cursor=9223372036854775807.-1", "")
	f.Add("decisions/7ZZZZZZZZZZZZZZZZZZZZZZZZZ", "", "")
	f.Add("policies/%ff\xff", "version=-1", "")
	f.Add("export", "agent_id=%ff&since=-1", "")
	f.Add("export", "agent_id=%ff", "")
	f.Add("audit", "session_id=%ff", "")
	f.Add("case", "agent_id=%ff&session_id=%ff", "")
	f.Add("tools/\xff", "%ff=1", "")
	f.Add("\xff", "", "")
	for _, path := range []string{"preflight", "backtest", "backtest/sweep", "suggest", "apply/preview", "test", "charters/seal"} {
		f.Add(path, "", `{}`)
	}
	f.Add("preflight", "", `{"steps":[null]}`)
	f.Add("apply/preview", "", `{"folder":null}`)
	f.Add("backtest", "", `{"drafts":[null]}`)
	f.Fuzz(func(t *testing.T, path, query, body string) {
		method := http.MethodPost
		if body == "" {
			method = http.MethodGet
		}
		reply := send(auditor, method, path, query, body)
		needsModel := path == "author" || path == "ask"
		if reply.Code >= 500 && !needsModel || reply.Code >= 400 && !jsontext.Value(reply.Body.Bytes()).IsValid() {
			t.Errorf("%d: %s", reply.Code, reply.Body)
		}
		if now := must(shop.Checkpoint(ctx, owner)).Size; now != size {
			t.Errorf("the ledger has grown from %d events to %d", size, now)
		}
	})
}
