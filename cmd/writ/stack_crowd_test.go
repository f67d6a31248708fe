//go:build stack

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

const (
	crowdClients  = 16
	interceptPath = "/v1/enforce/intercept"
)

// A crowd is the clients of one workspace, and all that they were told.
type crowd struct {
	t   *testing.T
	key string

	// at holds what to do on the nth answer, before any other is counted.
	at map[int]func()

	clients  sync.WaitGroup
	stopping atomic.Bool
	calls    atomic.Int64

	mu      sync.Mutex
	told    map[string]shopAnswer // by request id
	last    time.Time
	longest time.Duration // between two answers
}

func newCrowd(t *testing.T, key string) *crowd {
	return &crowd{t: t, key: key, told: map[string]shopAnswer{}}
}

// ask sends a call once, and returns the status.
func (c *crowd) ask(ctx context.Context, p *peer, requestID string) int {
	status, reply := p.send(ctx, interceptPath, c.key, refundCall(0, requestID))
	switch status {
	case http.StatusOK:
		c.note(requestID, reply)
	case 0, http.StatusServiceUnavailable:
	default:
		c.t.Errorf("%s got %d: %s", requestID, status, reply)
	}
	return status
}

func (c *crowd) note(requestID, reply string) {
	var answer shopAnswer
	if err := json.Unmarshal([]byte(reply), &answer); err != nil || answer.ID == "" {
		c.t.Errorf("%s got %s", requestID, reply)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if first, again := c.told[requestID]; again {
		if first != answer {
			c.t.Errorf("%s got %v, and then %v", requestID, first, answer)
		}
		return
	}
	if !c.last.IsZero() {
		c.longest = max(c.longest, time.Since(c.last))
	}
	c.told[requestID], c.last = answer, time.Now()
	if do := c.at[len(c.told)]; do != nil {
		do()
	}
}

func (c *crowd) nextID() string { return fmt.Sprint("r-", c.calls.Add(1)) }

// call makes so many new calls, one after another.
func (c *crowd) call(p *peer, calls int) {
	c.t.Helper()
	for range calls {
		id := c.nextID()
		eventually(c.t, id+" is answered", func() bool { return c.ask(c.t.Context(), p, id) == http.StatusOK })
	}
}

// decide is call through the command line.
func (c *crowd) decide(h host, calls int) {
	c.t.Helper()
	var ids []string
	var input strings.Builder
	for n := range calls {
		ids = append(ids, c.nextID())
		input.WriteString(refundCall(0, ids[n]))
	}
	replies := strings.Split(h.run(input.String(), "decide"), "\n")
	for n, id := range ids {
		c.note(id, replies[n])
	}
}

// start spreads the clients over the nodes. Each sends a call until it is answered, and goes to the
// next node when its own cannot be reached.
func (c *crowd) start(peers ...*peer) {
	ctx := c.t.Context()
	c.stopping.Store(false)
	c.last, c.longest = time.Time{}, 0
	c.t.Cleanup(c.clients.Wait)
	for client := range crowdClients {
		c.clients.Go(func() {
			for at := client; !c.stopping.Load() && ctx.Err() == nil; {
				for id := c.nextID(); ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
					if status := c.ask(ctx, peers[at%len(peers)], id); status == http.StatusOK {
						break
					} else if status == 0 {
						at++
					}
				}
			}
		})
	}
}

func (c *crowd) answered() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.told)
}

func (c *crowd) reach(answers int) {
	c.t.Helper()
	eventually(c.t, fmt.Sprint(answers, " calls are answered"), func() bool { return c.answered() >= answers })
}

func (c *crowd) more(answers int) {
	c.t.Helper()
	c.reach(c.answered() + answers)
}

// finish returns once every call that was begun has its answer.
func (c *crowd) finish() {
	c.t.Helper()
	c.stopping.Store(true)
	var done atomic.Bool
	go func() { c.clients.Wait(); done.Store(true) }()
	eventually(c.t, "every client has its answer", done.Load)
}

// expectLedger checks that the ledger verifies, that it holds one decision for each answer and no
// other, and that the first so many of them, and only those, allow.
func (c *crowd) expectLedger(h host, most int) {
	c.t.Helper()
	h.run("", "verify")
	recorded := map[string]shopAnswer{}
	for n, call := range h.export().calls() {
		if _, twice := recorded[call.requestID]; twice {
			c.t.Errorf("%s was decided twice", call.requestID)
		}
		if recorded[call.requestID] = call.shopAnswer; (call.Decision == "allow") != (n < most) {
			c.t.Fatalf("under a limit of %d, call %d got %s", most, n+1, call.Decision)
		}
	}
	if !maps.Equal(recorded, c.told) {
		c.t.Errorf("the ledger's %d decisions are not the %d answers that were given", len(recorded), len(c.told))
	}
}

// An export is the files of one, by name.
type export map[string]string

func (h host) export() export {
	h.t.Helper()
	out, files := h.t.TempDir(), export{}
	h.run("", "export", "--out", out)
	entries, err := os.ReadDir(out)
	must(h.t, err)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(out, entry.Name()))
		must(h.t, err)
		files[entry.Name()] = string(data)
	}
	return files
}

func (e export) lines() []string {
	return strings.Split(strings.TrimSuffix(e["events.jsonl"], "\n"), "\n")
}

type sealedCall struct {
	shopAnswer
	requestID string
}

// calls returns the decisions in their order. What cannot be read is left empty, and matches no answer.
func (e export) calls() (calls []sealedCall) {
	payloads := map[int]string{}
	for line := range strings.Lines(e["payloads.jsonl"]) {
		var row struct {
			Seq     int
			Payload string
		}
		_ = json.Unmarshal([]byte(line), &row)
		payloads[row.Seq] = row.Payload
	}
	for seq, line := range e.lines() {
		var event struct {
			ID, Type string
			Data     struct{ Decision string }
		}
		var call struct {
			RequestID string `json:"request_id"`
		}
		if _ = json.Unmarshal([]byte(line), &event); event.Type == "decision.made" {
			_ = json.Unmarshal([]byte(payloads[seq-1]), &call)
			calls = append(calls, sealedCall{shopAnswer{event.Data.Decision, event.ID}, call.RequestID})
		}
	}
	return calls
}

// expectViews checks the projection against the ledger, row for row.
func (h host) expectViews() {
	h.t.Helper()
	evidence := h.export()
	want := map[string][]string{"line FROM events": evidence.lines()}
	for _, call := range evidence.calls() {
		add := func(selection, row string) { want[selection] = append(want[selection], row) }
		add("decision_id, decision, request_id FROM decisions", call.ID+" "+call.Decision+" "+call.requestID)
		if add("decision_id FROM receipts", call.ID); call.Decision == "block" {
			add("decision_id, policy_id FROM findings", call.ID+" pace")
		}
	}
	for selection, rows := range want {
		var table struct{ Rows [][]string }
		statement := fmt.Sprintf("SELECT %s WHERE workspace = '%s' ORDER BY seq", selection, h.workspace)
		must(h.t, json.Unmarshal([]byte(h.run("", "query", "--json", statement)), &table))
		if len(table.Rows) != len(rows) {
			h.t.Fatalf("%s has %d rows, and the ledger %d", selection, len(table.Rows), len(rows))
		}
		for i, row := range table.Rows {
			if got := strings.Join(row, " "); got != rows[i] {
				h.t.Fatalf("row %d of %s is %s, and the ledger has %s", i, selection, got, rows[i])
			}
		}
	}
}
