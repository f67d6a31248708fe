// Package modeltest is a model's endpoint on loopback that follows a script. Only tests import it.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// A Heard is one request.
type Heard struct {
	Path, Authorization, Body string
	Messages                  []struct{ Role, Content string }
}

// Last returns the last message's text.
func (h Heard) Last() string { return h.Messages[len(h.Messages)-1].Content }

// A Reply answers one request.
type Reply func(http.ResponseWriter, *http.Request, Heard)

// An Endpoint stops with its test.
type Endpoint struct {
	URL string

	mu     sync.Mutex
	script []Reply
	heard  []Heard
}

// Start gives the replies in their order, and the last one from then on.
func Start(t testing.TB, script ...Reply) *Endpoint {
	e := &Endpoint{script: script}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var heard Heard
		if json.Unmarshal(body, &heard) != nil {
			return // its sender has given up
		}
		heard.Path, heard.Authorization, heard.Body = r.URL.Path, r.Header.Get("Authorization"), string(body)
		e.mu.Lock()
		reply := e.script[0]
		if e.heard = append(e.heard, heard); len(e.script) > 1 {
			e.script = e.script[1:]
		}
		e.mu.Unlock()
		reply(w, r, heard)
	}))
	t.Cleanup(server.Close)
	e.URL = server.URL + "/v1"
	return e
}

// Then replaces the script.
func (e *Endpoint) Then(script ...Reply) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.script = script
}

// Heard returns the requests so far.
func (e *Endpoint) Heard() []Heard {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.heard)
}

// Says is a completion with this content.
func Says(content string) Reply { return Ends(content, "stop") }

// Ends is a completion that ended for this reason.
func Ends(content, reason string) Reply {
	text, _ := json.Marshal(content)
	return Status(http.StatusOK, fmt.Sprintf(`{"choices":[{"finish_reason":%q,"message":{"role":"assistant","content":%s}}]}`, reason, text))
}

// Status is any reply. headers are names and values in turn.
func Status(status int, body string, headers ...string) Reply {
	return func(w http.ResponseWriter, _ *http.Request, _ Heard) {
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Hangs never answers.
func Hangs(_ http.ResponseWriter, r *http.Request, _ Heard) { <-r.Context().Done() }
