package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/workspace"
)

const failure = `{"ok":false,"error":{"code":"broken_evidence","message":"event 4 is bad"},"bad_event":4}`

func overSocket(t *testing.T, handler http.Handler) *Client {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	c, err := New(server.URL+"/", " writ_shop_SECRET\n", "shop")
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// bothWays runs test with a client over a socket, and with one in process.
func bothWays(t *testing.T, handler http.HandlerFunc, test func(*testing.T, *Client)) {
	t.Run("over a socket", func(t *testing.T) { test(t, overSocket(t, handler)) })
	t.Run("in process", func(t *testing.T) { test(t, InProcess(handler)) })
}

func replying(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func wantFailure(t *testing.T, err error) {
	t.Helper()
	if got, ok := errors.AsType[*Error](err); !ok || got.Failure.Error.Code != fault.BrokenEvidence || *got.BadEvent != 4 || err.Error() != "event 4 is bad" {
		t.Errorf("got %v, want the API's failure", err)
	}
}

func TestNamesAndQueriesArriveAsTheyWereGiven(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+api.Prefix+"tools/{name}", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, `{"ok":true,"name":%q,"query":%q}`, r.PathValue("name"), r.URL.RawQuery)
	})
	bothWays(t, mux.ServeHTTP, func(t *testing.T, c *Client) {
		for _, name := range []string{"a/b", "..", ".", "a b?c#d%", "läs"} {
			var echo struct {
				Name  string `json:"name"`
				Query string `json:"query"`
			}
			_, err := c.Get(t.Context(), "tools/"+Segment(name), workspace.DecisionFilter{AgentID: "a&b", Limit: 3}, &echo)
			if err != nil || echo.Name != name || echo.Query != "agent=a%26b&limit=3" {
				t.Errorf("%s: got %+v, %v", name, echo, err)
			}
		}
	})
}

func TestTheKeyGoesOnlyToTheNamedServer(t *testing.T) {
	var heard []string
	c := overSocket(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		heard = append(heard, r.Header.Get("X-Api-Key"), r.Header.Get(api.WorkspaceHeader))
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	_, err := c.Post(t.Context(), "keys", nil, nil)
	if err == nil || strings.Contains(err.Error(), "SECRET") || strings.Join(heard, " ") != "writ_shop_SECRET shop" {
		t.Errorf("the server heard %q, and the client said %v", heard, err)
	}
}

func TestAnAddressMustBeAURL(t *testing.T) {
	for _, address := range []string{"", "127.0.0.1:7433", "ftp://127.0.0.1", "http://", "http://127.0.0.1?a=b"} {
		if _, err := New(address, "key", ""); err == nil {
			t.Errorf("%q was accepted", address)
		}
	}
}

func TestAFailureKeepsItsCode(t *testing.T) {
	bothWays(t, replying(http.StatusConflict, failure), func(t *testing.T, c *Client) {
		_, err := c.Get(t.Context(), "verify", nil, nil)
		wantFailure(t, err)
	})
}

func TestAnotherServersReplyIsNeitherSuccessNorAVerdict(t *testing.T) {
	for _, handler := range []http.HandlerFunc{replying(200, "<html>"), replying(200, "{}"), replying(200, `{"ok":true`), replying(502, `{"ok":true}`), replying(404, "not found")} {
		_, err := overSocket(t, handler).Get(t.Context(), "tools", nil, nil)
		if _, reported := errors.AsType[*Error](err); err == nil || reported {
			t.Errorf("got %#v", err)
		}
	}
}

func TestAnExportThatFailsMidwaySaysWhy(t *testing.T) {
	bothWays(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Trailer", api.FailureTrailer)
		beginExport(w)
		w.Header().Set(api.FailureTrailer, failure)
	}, func(t *testing.T, c *Client) {
		wantFailure(t, c.Export(t.Context(), workspace.ExportRequest{}, discard))
	})
}

func beginExport(w http.ResponseWriter) {
	w.Header().Set("Content-Type", api.PartsType+"; boundary=b")
	_, _ = io.WriteString(w, "--b\r\nContent-Disposition: form-data; name=file; filename=events.jsonl\r\n\r\nlines")
}

func discard(_ string, content io.Reader) error {
	_, err := io.Copy(io.Discard, content)
	return err
}

func TestAnExportIsWholeOnlyWithItsManifest(t *testing.T) {
	for _, end := range []string{"", "\r\n--b\r\n", "\r\n--b--\r\n"} {
		c := InProcess(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			beginExport(w)
			_, _ = io.WriteString(w, end)
		}))
		if err := c.Export(t.Context(), workspace.ExportRequest{}, discard); err == nil || !strings.Contains(err.Error(), "did not arrive whole") {
			t.Errorf("ending in %q: %v", end, err)
		}
	}
}

func TestAnImportEndsWithItsLastLine(t *testing.T) {
	const update = `{"progress":{"stage":"sealing","done":5,"total":9}}` + "\n"
	importing := func(last string) (done int64, result workspace.Imported, err error) {
		_, err = InProcess(replying(200, update+last)).Import(t.Context(), workspace.ImportRequest{}, strings.NewReader(""), func(p workspace.Progress) { done = p.Done }, &result)
		return done, result, err
	}
	if done, result, err := importing(`{"ok":true,"added":9}`); err != nil || done != 5 || result.Added != 9 {
		t.Errorf("got %d, %+v, %v", done, result, err)
	}
	_, _, err := importing(failure)
	wantFailure(t, err)
	if _, _, err := importing(""); err == nil || !strings.Contains(err.Error(), "import the same file again") {
		t.Errorf("a stream that was cut off gave %v", err)
	}
}

func fullDisk(string, io.Reader) error { return io.ErrShortWrite }

func TestInProcessNoHandlerOutlivesItsCall(t *testing.T) {
	var ended atomic.Bool
	c := InProcess(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		beginExport(w)
		<-r.Context().Done()
		ended.Store(true)
	}))
	if err := c.Export(context.Background(), workspace.ExportRequest{}, fullDisk); !errors.Is(err, io.ErrShortWrite) || !ended.Load() {
		t.Errorf("got %v; the handler has ended: %t", err, ended.Load())
	}
}

func TestInProcessAHandlerDoesNotWriteToTheCallersTrailers(t *testing.T) {
	response, err := InProcess(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Trailer", api.FailureTrailer)
		w.Header().Set(api.FailureTrailer, failure)
	})).send(t.Context(), http.MethodGet, "export", nil, nil, api.PartsType)
	if err == nil {
		err = response.Body.Close() // which waits for the handler
	}
	if err != nil || len(response.Trailer) > 0 {
		t.Errorf("a reply that was not read gave %v, %+v", err, response)
	}
}
