//go:build stack

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/anishathalye/porcupine"
)

// A trial is two nodes, their clients, and all that these sent and were told.
type trial struct {
	host
	most            limits
	admin, approver string // keys
	hosts           [2]host
	nodes           [2]atomic.Pointer[peer]

	began      time.Time
	escalation atomic.Pointer[string] // the last that any client heard of
	answers    atomic.Int64

	mu      sync.Mutex
	history []porcupine.Operation
}

func newTrial(h host, most limits) *trial {
	h.run(`{"tools":[{"name":"pay","inputSchema":{"type":"object","properties":{"amount":{"type":"integer"}}}}]}`, "tools", "register", "-")
	// The rule attempts never fires. It numbers the decisions, which pins their order.
	h.run(fmt.Sprintf(`{id: pace, rules: [
  {id: attempts, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: "*", count: attempts, max_count: 1000000, %[1]s}},
  {id: refunds, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: refund, max_count: %[2]d, %[1]s}},
  {id: paid, type: sequence, decision: block, conditions: {mode: sum, tool: pay, field: amount, max_sum: %[3]d, %[1]s}}]}`,
		"window_seconds: 86400, scope: workspace", most.refunds, most.paid), "ratify", "-", "--yes")
	// A paused mandate reports no counter, so it is another that gets paused.
	h.run(`{id: brake, rules: [{type: action_type, action_types: wire, decision: escalate}]}`, "ratify", "-", "--yes")
	key := func(role string) string { return strings.TrimSpace(h.run("", "keys", "create", "--role", role)) }
	tr := &trial{host: h, most: most, admin: key("admin"), approver: key("approver"), began: time.Now()}
	for n := range tr.nodes {
		tr.hosts[n] = h.another()
		tr.nodes[n].Store(tr.hosts[n].serve())
	}
	return tr
}

func (tr *trial) now() int64 { return int64(time.Since(tr.began)) }

// act is one client's work. It stays with a node until that fails it, or for some twenty operations.
func (tr *trial) act(client int, random *rand.Rand, stopping *atomic.Bool) {
	node, requests := client%2, 0
	send := func(d deed) result {
		time.Sleep(time.Duration(random.Int64N(int64(30 * time.Millisecond))))
		// One caller gives up before a takeover, one after it, and one after the node has given up on Kafka.
		waits := []time.Duration{300 * time.Millisecond, 3 * time.Second, 15 * time.Second}
		r := tr.perform(node, d, waits[client%len(waits)]<<random.IntN(2))
		if r.Unknown || random.IntN(20) == 0 {
			node = 1 - node
		}
		return r
	}
	insist := func(d deed) {
		for send(d).Unknown && tr.t.Context().Err() == nil {
			d.Resent = true
		}
	}
	for paused := false; !stopping.Load() && tr.t.Context().Err() == nil; {
		d := deed{Client: client, Tool: []string{"refund", "refund", "pay", "pay", "wire"}[random.IntN(5)], Amount: 1 + random.IntN(9)}
		switch roll, heard := random.IntN(100), tr.escalation.Load(); {
		case client == 0 && roll < 40 && heard != nil:
			insist(deed{Verb: verbApprove, Escalation: *heard})
		case paused && roll < 70:
			paused = send(deed{Verb: verbResume, Client: client}).Unknown
		case roll >= 98:
			paused = true
			send(deed{Verb: verbPause, Client: client})
		case roll >= 85:
			send(deed{Verb: verbBudgets, Client: client})
		case roll >= 72:
			d.Verb = verbPreflight
			send(d)
		default:
			requests++
			d.Verb, d.Request = verbDecide, requests
			if insist(d); random.IntN(8) == 0 {
				node, d.Resent = 1-node, true
				send(d)
			}
		}
	}
}

// perform sends a deed once, and notes it in the history.
func (tr *trial) perform(node int, d deed, wait time.Duration) result {
	call := fmt.Sprintf(`"agent":"till-%d","tool":%q,"arguments":{"amount":%d}`, d.Client, d.Tool, d.Amount)
	if d.Tool == "wire" {
		call = `"agent":"treasury","tool":"wire"`
	}
	path, key, body := string(d.Verb), tr.admin, ""
	switch d.Verb {
	case verbDecide:
		path, body = "intercept", fmt.Sprintf(`{%s,"request_id":"%d-%d"}`, call, d.Client, d.Request)
	case verbPreflight:
		body = `{"steps":[{` + call + `}]}`
	case verbPause, verbResume:
		path, body = "policies/brake/"+path, "{}"
	case verbApprove:
		path, key, body = "escalations/"+d.Escalation+"/resolve", tr.approver, `{"resolution":"approved","reason":"Checked."}`
	case verbBudgets, verbEnd:
	}
	ctx, cancel := context.WithTimeout(tr.t.Context(), wait)
	defer cancel()
	sent := tr.now()
	status, reply := tr.nodes[node].Load().send(ctx, "/v1/enforce/"+path, key, body)
	returned, r := tr.now(), result{}
	var answer trialAnswer
	if status == http.StatusOK && json.Unmarshal([]byte(reply), &answer) == nil {
		if r = answer.result(); r.Decision == "escalate" && r.Escalation != "" {
			tr.escalation.Store(new(r.Escalation))
		}
		tr.answers.Add(1)
	} else if r.Unknown, returned = true, math.MaxInt64; status != 0 && status != http.StatusServiceUnavailable {
		tr.t.Errorf("%+v got %d: %s", d, status, reply)
	}
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.history = append(tr.history, porcupine.Operation{ClientId: d.Client, Input: d, Call: sent, Output: r, Return: returned})
	return r
}

// A trialAnswer has the fields of every reply that a trial gets.
type trialAnswer struct {
	Decision, Status          string
	Replayed, Joined, Changed bool
	DecisionID                string `json:"decision_id"`
	EscalationID              string `json:"escalation_id"`
	Approval                  *trialAnswer
	Steps                     []trialAnswer
	Findings                  []trialRule `json:"policies_triggered"`
	Limits                    []trialRule `json:"collective_limits"`
	Budgets                   []trialRule
}

type trialRule struct {
	ID         string `json:"rule_id"`
	Count, Sum int
	Groups     []struct{ Used int }
}

func (a trialAnswer) result() result {
	if len(a.Steps) == 1 {
		return a.Steps[0].result()
	}
	r := result{Replayed: a.Replayed, Changed: a.Changed, Status: a.Status}
	r.ruling = ruling{ID: a.DecisionID, Decision: a.Decision, Joined: a.Joined, Escalation: a.EscalationID}
	if a.Approval != nil {
		r.Escalation = a.Approval.EscalationID
	}
	r.Paused = slices.ContainsFunc(a.Findings, func(f trialRule) bool { return f.ID == "paused" })
	for _, l := range a.Limits {
		if l.ID == "attempts" {
			r.Attempts = l.Count
		} else {
			r.Used = l.Count + l.Sum
		}
	}
	for _, b := range a.Budgets {
		*map[string]*int{"attempts": &r.Attempts, "refunds": &r.Refunds, "paid": &r.Paid}[b.ID] = b.Groups[0].Used
	}
	return r
}

// closedHistory returns the history with its final mark, and with what the model needs to know of each unknown outcome.
func (tr *trial) closedHistory() []porcupine.Operation {
	history := slices.SortedFunc(slices.Values(tr.history), func(a, b porcupine.Operation) int { return cmp.Compare(a.Call, b.Call) })
	// A lost read did nothing, and a lost resend nothing that its first send, which is still open, could not.
	history = slices.DeleteFunc(history, func(op porcupine.Operation) bool {
		d := op.Input.(deed)
		return op.Output.(result).Unknown && (d.Resent || d.Verb == verbPreflight || d.Verb == verbBudgets)
	})
	told, ranks := map[[2]int]ruling{}, map[verb]int{}
	for _, op := range history {
		if d, r := op.Input.(deed), op.Output.(result); d.Verb == verbDecide && !r.Unknown {
			told[[2]int{d.Client, d.Request}] = r.ruling
		}
	}
	for i, op := range history {
		if d, r := op.Input.(deed), op.Output.(result); r.Unknown {
			ranks[d.Verb]++
			d.Rank, r.ruling = ranks[d.Verb], told[[2]int{d.Client, d.Request}]
			history[i].Input, history[i].Output = d, r
		}
	}
	end := tr.now()
	return append(history, porcupine.Operation{Input: deed{Verb: verbEnd}, Call: end, Output: result{}, Return: end})
}
