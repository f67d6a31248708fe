package api_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A stall is the end of a body that does not come.
type stall struct {
	reached *sync.WaitGroup
	ended   chan struct{}
}

func (s stall) Read([]byte) (int, error) {
	s.reached.Done()
	<-s.ended
	return 0, io.ErrUnexpectedEOF
}

func TestSlowCallersTakeOnlyTheirOwnWorkspacesRoom(t *testing.T) {
	r := newRig(t)
	r.govern()
	agent := r.key(workspace.Agent, "").Secret
	other := must(must(r.node.Create(t.Context(), "other")).CreateKey(t.Context(), owner, workspace.KeyRequest{Role: workspace.Agent})).Secret
	handler := api.New(r.node, r.node.Logger, "test")
	status := func(key, route string, body io.Reader) int {
		reply := httptest.NewRecorder()
		handler.ServeHTTP(reply, r.request(key, route, body))
		return reply.Code
	}
	call := func(key string) int { return status(key, "POST intercept", strings.NewReader(smallCall)) }

	for requests, bytes := range map[int]int{limit.InFlightMaxRequests: 0, limit.InFlightMaxBytes / limit.CallMaxBytes: limit.CallMaxBytes} {
		var sending sync.WaitGroup
		s, sent := stall{new(sync.WaitGroup), make(chan struct{})}, strings.Repeat(" ", bytes)
		s.reached.Add(requests)
		for range requests {
			sending.Go(func() { status(agent, "POST intercept", io.MultiReader(strings.NewReader(sent), s)) })
		}
		s.reached.Wait()
		if own, others, pause := call(agent), call(other), status(r.admin, "POST policies/desk/pause", http.NoBody); own != 503 || others != 200 || pause != 200 {
			t.Errorf("behind %d slow calls, a call gets %d, another workspace's %d, and a pause %d", requests, own, others, pause)
		}
		close(s.ended)
		if sending.Wait(); call(agent) != 200 {
			t.Error("the room was not given back")
		}
	}
}
