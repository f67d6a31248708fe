//go:build stack

package clickhouse

import (
	"errors"
	"io"
	"math"
	"net"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/projector"
)

// A wire stands between a store and the test's server.
type wire struct {
	dsn    string
	budget atomic.Int64 // bytes towards the server, after which every connection is cut
	mute   atomic.Bool  // the server's answers are lost
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func newWire(t *testing.T, dsn string) *wire {
	address, err := url.Parse(dsn)
	ledgertest.Must(t, err)
	listener, target := listen(t), address.Host
	address.Host = listener.Addr().String()
	w := &wire{dsn: address.String()}
	w.budget.Store(math.MaxInt64)
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go w.relay(client, target)
		}
	}()
	return w
}

func (w *wire) relay(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			if w.mute.Load() {
				return len(p), nil
			}
			return client.Write(p)
		}), server)
	}()
	_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
		if left := w.budget.Add(-int64(len(p))); left < 0 {
			_, _ = server.Write(p[:max(int64(len(p))+left, 0)])
			return 0, io.ErrClosedPipe
		}
		return server.Write(p)
	}), client)
}

func TestAWriteCutAnywhereShowsAllOrNothing(t *testing.T) {
	dsn, w := database(t), ledgertest.NewWriter(t)
	w.Calls(20)
	taped := &recorder{Store: open(t, dsn, "tape")}
	project(t, taped, w)
	wire := newWire(t, dsn)
	direct, cut := open(t, dsn, "default"), open(t, wire.dsn, "default")
	failures := 0
	for budget := int64(0); ; budget += 4000 {
		wire.budget.Store(budget)
		err := cut.Write(t.Context(), 0, taped.rows, w.Head)
		if err == nil || errors.Is(err, projector.ErrMoved) {
			break
		}
		failures++
		if got := countCalls(t, direct, projector.Filter{}); got != 0 && got != 20 {
			t.Fatalf("after a cut at %d bytes, %d calls show", budget, got)
		}
	}
	if failures < 5 {
		t.Errorf("only %d writes were cut", failures)
	}
	expect(t, direct, "SELECT (SELECT count() FROM events), count(), uniqExact(seq) FROM receipts", "[[41 20 20]]")
}

func TestAServerThatFallsSilentIsGivenUpAndTriedAgain(t *testing.T) {
	wire := newWire(t, database(t))
	s := open(t, wire.dsn, "default")
	s.silence = 50 * time.Millisecond
	wire.mute.Store(true)
	_, err := s.Query(t.Context(), "SELECT 1")
	if _, mistake := errors.AsType[*projector.QueryError](err); err == nil || mistake || !strings.Contains(err.Error(), "no answer within the limit") {
		t.Errorf("asking a silent server: %v", err)
	}
	wire.mute.Store(false)
	s.silence = silenceMaxWait
	expect(t, s, "SELECT 1", "[[1]]")
}
