//go:build stack

package main

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

func TestNodesRideOutARestartOfTheBroker(t *testing.T) {
	t.Parallel()
	const most = 1500
	kafka, address := startOwn(t, "kafka", "WRIT_KAFKA")
	h := newHost(t, "WRIT_KAFKA="+address)
	c, writer, follower := pair(h, most)
	c.start(writer, follower)
	for _, how := range [][]string{{"--kill"}, nil} {
		c.more(200)
		kafka.script("down", how...)
		refused := c.nextID()
		for _, p := range []*peer{writer, follower} {
			if status := c.ask(t.Context(), p, refused); status != http.StatusServiceUnavailable {
				t.Errorf("without a broker, a call got %d", status)
			}
			if status, reply := p.readiness(); status != http.StatusServiceUnavailable {
				t.Errorf("without a broker, /readyz gave %d: %s", status, reply)
			}
			if status, reply := p.send(t.Context(), "/healthz", "", ""); status != http.StatusOK {
				t.Errorf("without a broker, /healthz gave %d: %s", status, reply)
			}
		}
		kafka.script("up")
		for _, p := range []*peer{writer, follower} {
			eventually(t, "the node is ready, with its intake and projector", p.healthy)
			eventually(t, "the refused call is answered", func() bool { return c.ask(t.Context(), p, refused) == http.StatusOK })
		}
	}
	c.reach(most + 100)
	c.finish()
	c.expectLedger(h.another(), most)
}

// A tripwire relays connections to ClickHouse. Once armed, it lets through half of what follows the
// next statement that inserts calls, and holds back the rest.
type tripwire struct {
	armed            atomic.Bool
	tripped          atomic.Bool
	address, forward string
}

func newTripwire(t *testing.T, forward string) *tripwire {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	w := &tripwire{address: listener.Addr().String(), forward: forward}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go w.relay(client)
		}
	}()
	return w
}

func (w *tripwire) relay(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", w.forward)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	for buffer, inserting := make([]byte, 64<<10), false; ; {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		if inserting && w.armed.CompareAndSwap(true, false) {
			_, _ = server.Write(buffer[:n/2])
			w.tripped.Store(true)
			_, _ = io.Copy(io.Discard, client)
			return
		}
		inserting = bytes.Contains(buffer[:n], []byte("INSERT INTO call_rows"))
		_, _ = server.Write(buffer[:n])
	}
}

func TestDecisionsGoOnWhenClickHouseIsKilledInAnInsert(t *testing.T) {
	t.Parallel()
	const most = 300
	clickHouse, dsn := startOwn(t, "clickhouse", "WRIT_CLICKHOUSE")
	address, err := url.Parse(dsn)
	must(t, err)
	wire := newTripwire(t, address.Host)
	address.Host = wire.address
	h := newHost(t, sharedKafka(t), "WRIT_CLICKHOUSE="+address.String())
	c, writer, follower := pair(h, most)
	eventually(t, "both nodes project", func() bool { return writer.healthy() && follower.healthy() })
	c.start(writer, follower)
	c.more(100)

	wire.armed.Store(true)
	eventually(t, "an insert is half sent", wire.tripped.Load)
	clickHouse.script("down", "--kill")
	c.more(most)
	late := h.another().serve() // which has never seen ClickHouse
	c.call(late, 1)
	for _, p := range []*peer{writer, follower, late} {
		eventually(t, "/readyz names the projection", func() bool {
			status, reply := p.readiness()
			if status != http.StatusOK {
				t.Fatalf("without ClickHouse, /readyz gave %d: %s", status, reply)
			}
			return strings.Contains(reply, `"degraded":["projection"]`)
		})
	}
	c.finish()

	clickHouse.script("up")
	for _, p := range []*peer{writer, follower, late} {
		eventually(t, "the node has projected everything", func() bool { return p.healthy() && p.metric(c.key, "writ_projector_lag_events") == 0 })
	}
	c.expectLedger(h, most)
	h.expectViews()
}
