//go:build stack

package main

import (
	"bytes"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
)

func TestNodesRideOutARestartOfTheBroker(t *testing.T) {
	t.Parallel()
	const most = 1500
	kafka, address := startOwn(t, "kafka", "WRIT_KAFKA")
	h := newHost(t, "WRIT_KAFKA="+address)
	c, writer, follower := pair(h, most)
	c.start(writer, follower)
	up := func() { kafka.script("up") }
	for _, outage := range []struct{ begin, end func() }{
		{func() { kafka.script("down", "--kill") }, up},
		{func() { kafka.script("down") }, up},
		// What was sent to a frozen broker lands when it wakes, long after its callers were refused.
		{func() { kafka.signal(syscall.SIGSTOP) }, func() { kafka.signal(syscall.SIGCONT) }},
	} {
		c.more(200)
		outage.begin()
		refused := c.nextID()
		var probes sync.WaitGroup
		for _, p := range []*peer{writer, follower} {
			probes.Go(func() {
				if status := c.ask(t.Context(), p, refused); status != http.StatusServiceUnavailable {
					t.Errorf("without a broker, a call got %d", status)
				}
			})
			for path, want := range map[string]int{"/readyz": http.StatusServiceUnavailable, "/healthz": http.StatusOK} {
				probes.Go(func() {
					if status, reply := p.send(t.Context(), path, "", ""); status != want {
						t.Errorf("without a broker, %s gave %d: %s", path, status, reply)
					}
				})
			}
		}
		probes.Wait()
		outage.end()
		for _, p := range []*peer{writer, follower} {
			eventually(t, "the node is ready, with its intake and projector", p.healthy)
			eventually(t, "the refused call is answered", func() bool { return c.ask(t.Context(), p, refused) == http.StatusOK })
		}
	}
	c.reach(most + 100)
	c.finish()
	c.expectLedger(h.another(), most)
}

// A tripwire stands before ClickHouse. Once armed, it lets through half of what follows the next
// statement that inserts calls, and holds back the rest.
type tripwire struct{ armed, tripped atomic.Bool }

func (w *tripwire) pass(client io.Reader, server net.Conn) {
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
	wire := new(tripwire)
	address.Host = startRelay(t, address.Host, wire.pass)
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
