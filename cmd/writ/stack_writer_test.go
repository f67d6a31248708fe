//go:build stack

package main

import (
	"context"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"
)

// pair starts two nodes, of which the first writes and the second knows it.
func pair(h host, most int) (c *crowd, writer, follower *peer) {
	h.t.Helper()
	c = newCrowd(h.t, h.limit(most))
	writer, follower = h.another().serve(), h.another().serve()
	c.call(writer, 1)
	if follower.metric(c.key, "writ_writer") != 0 || writer.metric(c.key, "writ_writer") != 1 {
		h.t.Fatal("the node that decided the first call is not the writer")
	}
	return c, writer, follower
}

func (p *peer) signal(signal syscall.Signal) {
	if err := p.Signal(signal); err != nil {
		p.t.Error(err)
	}
}

func TestTheLimitIsExactWhileTheWriterIsKilled(t *testing.T) {
	t.Parallel()
	const most = 600
	h := newHost(t, sharedKafka(t))
	c, writer, follower := pair(h, most)
	c.at = map[int]func(){200: func() { writer.signal(syscall.SIGKILL) }}
	c.start(writer, follower)
	c.reach(most + 200)
	c.finish()
	t.Logf("the longest wait between answers was %s", c.longest)
	if follower.metric(c.key, "writ_writer") != 1 || follower.metric(c.key, "writ_forwarded_total") == 0 {
		t.Error("the follower should have forwarded, and then taken over")
	}
	c.expectLedger(h, most)
}

func TestTheLimitIsExactWhenAFrozenWriterWakes(t *testing.T) {
	t.Parallel()
	const most = 600
	for name, wakeAt := range map[string]int{"with budget left": 400, "believing that there is budget left": most + 100} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, sharedKafka(t))
			c, writer, follower := pair(h, most)
			c.at = map[int]func(){200: func() { writer.signal(syscall.SIGSTOP) }, wakeAt: func() { writer.signal(syscall.SIGCONT) }}
			c.start(writer, follower)
			c.reach(most + 400)
			c.finish()
			t.Logf("the longest wait between answers was %s", c.longest)
			if follower.metric(c.key, "writ_forward_failures_total") == 0 {
				t.Error("the follower never missed the writer")
			}
			c.call(writer, 1)
			c.expectLedger(h, most)
		})
	}
}

func TestCallersThatGiveUpEarlyStillBringATakeover(t *testing.T) {
	t.Parallel()
	h := newHost(t, sharedKafka(t))
	c, writer, follower := pair(h, 1)
	writer.signal(syscall.SIGSTOP)
	eventually(t, "the follower answers", func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		defer cancel()
		return c.ask(ctx, follower, "hasty") == http.StatusOK
	})
	writer.signal(syscall.SIGCONT)
	c.call(writer, 1)
	c.expectLedger(h, 1)
}

func TestACallWithoutARequestIDIsDecidedOnceThoughItsForwardingTimesOut(t *testing.T) {
	t.Parallel()
	h := newHost(t, sharedKafka(t))
	c, writer, follower := pair(h, 10)
	writer.signal(syscall.SIGSTOP)
	status, reply := follower.send(t.Context(), interceptPath, c.key, `{"agent":"till","tool":"refund"}`)
	if status != http.StatusOK || strings.Contains(reply, "request_id") {
		t.Errorf("%d: %s", status, reply)
	}
	writer.signal(syscall.SIGCONT)
	c.call(writer, 5)
	if calls := h.export().calls(); len(calls) != 7 || !strings.Contains(reply, calls[1].ID) {
		t.Errorf("after 7 calls the ledger has %v", calls)
	}
}

func TestTwoWorkspacesOnTwoNodesGetAWriterEach(t *testing.T) {
	t.Parallel()
	const most = 300
	first := newHost(t, sharedKafka(t))
	second := first
	second.workspace += "-2"
	crowds := []*crowd{newCrowd(t, first.limit(most)), newCrowd(t, second.limit(most))}
	both := []string{"--workspace", first.workspace, "--workspace", second.workspace}
	a, b := first.another().serve(both...), first.another().serve(both...)
	for _, c := range crowds {
		c.call(a, 1) // so that one node begins with both
		c.start(a, b)
	}

	type standing struct{ aWrites, bWrites, conflicts int }
	look := func() (all [2]standing) {
		for i, c := range crowds {
			all[i] = standing{a.metric(c.key, "writ_writer"), b.metric(c.key, "writ_writer"), a.metric(c.key, "writ_conflicts_total") + b.metric(c.key, "writ_conflicts_total")}
		}
		return all
	}
	eventually(t, "each node writes one workspace, and no batch loses", func() bool {
		before := look()
		for _, c := range crowds {
			c.more(500)
		}
		now := look()
		t.Logf("%+v", now)
		return now == before && now[0].aWrites+now[1].aWrites == 1 && now[0].bWrites == now[1].aWrites && now[1].bWrites == now[0].aWrites
	})
	for _, c := range crowds {
		c.finish()
		c.call(a, 1)
		c.call(b, 1)
	}
	crowds[0].expectLedger(first, most)
	crowds[1].expectLedger(second, most)
}

func TestAPauseFromACommandGetsPastABusyWriter(t *testing.T) {
	t.Parallel()
	h := newHost(t, sharedKafka(t))
	c, writer, follower := pair(h, 1_000_000)
	c.start(writer, follower)
	c.more(200)
	h.run("", "pause", "pace")
	begun := int(c.calls.Load())
	c.more(200)
	c.finish()
	allows := 0
	for _, answer := range c.told {
		if answer.Decision == "allow" {
			allows++
		}
	}
	if allows < 200 || allows > begun {
		t.Errorf("%d calls were allowed, and %d had begun when the pause returned", allows, begun)
	}
	c.expectLedger(h, allows)
}
