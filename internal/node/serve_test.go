package node

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

const intercept = "POST /v1/enforce/intercept"

func TestAStopLetsARequestInFlightFinish(t *testing.T) {
	s := newSite(t)
	key, running := s.key("shop"), s.serve()
	conn := must(net.Dial("tcp", running.address))
	defer conn.Close()
	must(fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: writ\r\nX-API-Key: %s\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n", intercept, key, len(call)))
	replies := bufio.NewReader(conn)
	if line := must(replies.ReadString('\n')); !strings.Contains(line, "100 Continue") { // the handler is reading the body
		t.Fatalf("got %q", line)
	}
	running.stop()
	s.await("stopping")
	must(io.WriteString(conn, call))
	if reply := string(must(io.ReadAll(replies))); !strings.Contains(reply, `"decision":"allow"`) {
		t.Errorf("got %q", reply)
	}
	if err := running.wait(); err != nil {
		t.Errorf("the stop gave %v", err)
	}
	if n := must(must(s.node().Open(t.Context(), "shop")).Verify(t.Context(), nil, workspace.VerifyRequest{})).Decisions; n != 1 {
		t.Errorf("the ledger has %d decisions", n)
	}
}

func TestAStopDuringRecoveryIsNoFailure(t *testing.T) {
	s := newSite(t)
	s.key("shop")
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if err := s.node().Serve(ctx, listen(), "test"); err != nil {
		t.Errorf("got %v", err)
	}
}

func TestAServerWithNoKeySaysHowToMakeOne(t *testing.T) {
	s := newSite(t)
	running := s.serve("shop")
	const advice = "`writ keys create --role agent --workspace shop`"
	if s.timesSaid(advice) != 1 {
		t.Error("the server gave no advice")
	}
	running.expect(t, 200, s.key("shop"), intercept, call)
	if s.serve("shop"); s.timesSaid(advice) != 1 {
		t.Error("a server with a key gave advice")
	}
}

func TestAServerServesTheNamedWorkspacesOrAll(t *testing.T) {
	s := newSite(t)
	shop := s.key("shop")
	named, all := s.serve("shop"), s.serve()
	depot := s.key("depot")
	named.expect(t, 200, shop, intercept, call)
	named.expect(t, 401, depot, intercept, call)
	all.expect(t, 200, depot, intercept, call)
}

func TestReadinessFollowsTheGate(t *testing.T) {
	s := newSite(t)
	key, running := s.key("shop"), s.serve()
	running.expect(t, 200, "", "GET /readyz", "")
	s.elapsed.Add(int64(-time.Hour))
	running.expect(t, 200, "", "GET /healthz", "")
	const wayOut = "writ clock reset"
	if reply := running.expect(t, 503, "", "GET /readyz", ""); strings.Contains(reply, wayOut) || s.timesSaid(wayOut) == 0 {
		t.Errorf("the cause belongs in the log, not in %s", reply)
	}
	if reply := running.expect(t, 503, key, intercept, call); !strings.Contains(reply, wayOut) {
		t.Errorf("a call got %s", reply)
	}
	running.expect(t, 200, key, "POST /v1/enforce/clock/reset", "")
	running.expect(t, 200, "", "GET /readyz", "")
}

func TestAStoppedWorkspaceLeavesTheOthersServing(t *testing.T) {
	s := newSite(t)
	shop, depot := s.key("shop"), s.key("depot")
	must(0, os.Remove(s.folder.Workspace("depot").Ledger()))
	running := s.serve()
	running.expect(t, 200, "", "GET /readyz", "")
	running.expect(t, 200, shop, intercept, call)
	if reply := running.expect(t, 503, depot, intercept, call); !strings.Contains(reply, "gate_stopped") || strings.Contains(reply, s.folder.Path) {
		t.Errorf("a caller whose key cannot be checked got %s", reply)
	}
	if err := s.node("depot").Serve(t.Context(), listen(), "test"); !errors.Is(err, fault.Stopped) {
		t.Errorf("serving it alone gave %v", err)
	}
}

func TestHeadersHaveALimit(t *testing.T) {
	running := newSite(t).serve()
	running.expect(t, 200, strings.Repeat("k", limit.HeaderMaxBytes/2), "GET /healthz", "")
	running.expect(t, 431, strings.Repeat("k", 2*limit.HeaderMaxBytes), "GET /healthz", "")
}
