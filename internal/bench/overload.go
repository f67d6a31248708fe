package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	flooders     = 200 // each with a batch in flight, which is ten times what the queue holds
	floodBatch   = 500
	slowClients  = 2000
	soakSamples  = 10
	quietGap     = 20 * time.Millisecond
	stormMandate = `  - {id: session, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: ["tool_*"], max_count: 100, window_seconds: 30, scope: session}}
`
)

// A storm is one server with two workspaces. One is abused, and the other must go on being served.
type storm struct {
	flooded, quiet             client
	offered, decided, invented atomic.Int64

	mu                sync.Mutex
	refusals, answers []time.Duration // of the flooded workspace; of the quiet one
}

// overload fails if the quiet workspace is ever refused, or if a call that was answered is not in the ledger.
func (b *bench) overload() error {
	s := new(storm)
	stop, err := b.openStorm(s)
	if err != nil {
		return err
	}
	defer stop()
	before, err := s.quiet.gauges()
	first, unread := s.flooded.events()
	if err = errors.Join(err, unread); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), b.soak)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	for range flooders {
		group.Go(func() error { return s.flood(ctx) })
	}
	for i := range slowClients {
		group.Go(func() error { return s.dawdle(ctx, i) })
	}
	group.Go(func() error { return s.useQuietly(ctx) })
	fmt.Printf("Overload for %s: %d callers that invent agents and agent sessions, and %d slow clients\n", b.soak, flooders, slowClients)
	group.Go(func() error { return s.sample(ctx, b.soak/soakSamples) })
	if err := group.Wait(); err != nil {
		return err
	}

	pooled.CloseIdleConnections()
	last, err := s.flooded.events()
	if err == nil && last-first != 2*s.decided.Load() {
		err = fmt.Errorf("%d calls were answered, each with two events, but the ledger has grown by %d", s.decided.Load(), last-first)
	}
	time.Sleep(time.Second) // for the server to see that its clients have gone
	after, unread := s.quiet.gauges()
	if err = errors.Join(err, unread); err != nil {
		return err
	}
	fmt.Printf("  %d calls were offered, and %d decided and recorded\n", s.offered.Load(), s.decided.Load())
	for name, times := range map[string][]time.Duration{"a refusal": s.refusals, "the other workspace's answer": s.answers} {
		if slices.Sort(times); len(times) > 0 {
			fmt.Printf("  %-46s median %s, 99th percentile %s\n", name, times[len(times)/2].Round(time.Millisecond), times[len(times)*99/100].Round(time.Millisecond))
		}
	}
	fmt.Printf("  before: %s\n  after:  %s\n", describe(before), describe(after))
	return nil
}

// events returns the size of the ledger.
func (c client) events() (int64, error) {
	var checkpoint struct{ Size int64 }
	reply, err := c.need("/v1/enforce/vault/checkpoint", "")
	if err == nil {
		err = json.Unmarshal([]byte(reply), &checkpoint)
	}
	return checkpoint.Size, err
}

func describe(gauges map[string]float64) string {
	return fmt.Sprintf("%5.0f goroutines, %5.0f files, %4.0f MB", gauges["go_goroutines"], gauges["process_open_fds"], gauges[residentGauge]/1e6)
}

func (b *bench) openStorm(s *storm) (stop func(), err error) {
	w := withRules(100)
	mandate, err := b.file("storm.yaml", w.mandate()+stormMandate)
	if err = errors.Join(err, b.register("storm", w)); err != nil {
		return nil, err
	}
	address, err := freeAddress()
	s.flooded.address, s.quiet.address = address, address
	inOther := func(args ...string) []string {
		args = b.in("storm", args...)
		return append(args[:len(args)-1], "other")
	}
	for _, step := range []struct {
		into *string
		args []string
	}{
		{new(string), b.in("storm", "ratify", mandate, "--yes")},
		{&s.flooded.key, b.in("storm", "keys", "create", "--role", "admin")},
		{&s.quiet.key, inOther("keys", "create", "--role", "admin")},
	} {
		if err == nil {
			*step.into, err = output(b.writ, step.args...)
		}
	}
	if err != nil {
		return nil, err
	}
	return b.start("storm.log", "http://"+address+"/readyz", b.writ, b.in("storm", "serve", "--listen", address, "--log-level", "error", "--workspace", "other")...)
}

// flood sends a batch again a moment after it is refused. Every session is new, and so is every tenth agent.
func (s *storm) flood(ctx context.Context) error {
	w, random, batch := withRules(100), newRandom(), ""
	for ctx.Err() == nil {
		if batch == "" {
			batch = batchOf(floodBatch, func() string {
				c, n := w.next(random), s.invented.Add(1)
				if c.session = fmt.Sprint("s", n); n%10 == 0 {
					c.agent = fmt.Sprint("new-", n)
				}
				return c.fields()
			})
		}
		began := time.Now()
		status, reply, err := s.flooded.ask(batchPath, batch)
		switch s.offered.Add(floodBatch); {
		case err != nil:
			return err
		case status == http.StatusOK:
			s.decided.Add(int64(strings.Count(reply, `"decision_id"`)))
			batch = ""
		case status == http.StatusServiceUnavailable:
			s.note(&s.refusals, began)
			time.Sleep(time.Second/8 + time.Duration(random.Int64N(int64(time.Second/4))))
		default:
			return fmt.Errorf("a batch got %d: %.300s", status, reply)
		}
	}
	return nil
}

func (s *storm) note(times *[]time.Duration, began time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*times = append(*times, time.Since(began))
}

// dawdle stops within its headers or within its body, and comes back whenever the server hangs up.
func (s *storm) dawdle(ctx context.Context, n int) error {
	request := fmt.Sprintf("POST %s HTTP/1.1\r\nHost: writ\r\nX-Api-Key: %s\r\nContent-Length: 500000\r\n\r\n{", interceptPath, s.flooded.key)
	if n%2 == 0 {
		request = request[:40]
	}
	for ctx.Err() == nil {
		conn, err := net.Dial("tcp", s.flooded.address)
		if err != nil {
			return err
		}
		stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
		_, _ = io.WriteString(conn, request) // to be cut off is what it expects
		_, _ = io.Copy(io.Discard, conn)
		_, _ = stop(), conn.Close()
	}
	return nil
}

func (s *storm) useQuietly(ctx context.Context) error {
	for ; ctx.Err() == nil; time.Sleep(quietGap) {
		began := time.Now()
		if _, err := s.quiet.need(interceptPath, `{"agent":"a","tool":"ping"}`); err != nil {
			return fmt.Errorf("the other workspace: %w", err)
		}
		s.note(&s.answers, began)
	}
	return nil
}

func (s *storm) sample(ctx context.Context, every time.Duration) error {
	for began := time.Now(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(every):
		}
		gauges, err := s.quiet.gauges()
		if err != nil {
			return err
		}
		fmt.Printf("  %7s %s, %d calls decided\n", time.Since(began).Round(time.Second), describe(gauges), s.decided.Load())
	}
}
