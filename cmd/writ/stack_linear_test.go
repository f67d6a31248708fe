//go:build stack

package main

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
)

var (
	linearSeed   = flag.Uint64("linear.seed", 0, "chooses the first trial's faults and operations; by default any")
	linearTrials = flag.Uint64("linear.trials", 1, "how many histories to make and check, each with the next seed")
)

// calmAnswers are awaited before each fault, and during one that leaves a node at work.
const calmAnswers = 100

func TestTheHistoryIsLinearizableWhileNodesAndTheBrokerFail(t *testing.T) {
	t.Parallel()
	first := cmp.Or(*linearSeed, 1+rand.Uint64N(1e9))
	kafka, address := startOwn(t, "kafka", "WRIT_KAFKA")
	for seed := first; seed < first+*linearTrials; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			// These are used up about halfway through the faults.
			newTrial(newHost(t, "WRIT_KAFKA="+address), limits{refunds: 250, paid: 1500}).hold(seed, ownServer{t, kafka.name, kafka.stack})
		})
	}
}

func (tr *trial) hold(seed uint64, kafka ownServer) {
	t := tr.t
	var clients sync.WaitGroup
	var stopping atomic.Bool
	t.Cleanup(clients.Wait)
	for client := range trialClients {
		clients.Go(func() { tr.act(client, rand.New(rand.NewPCG(seed, uint64(client))), &stopping) })
	}
	n := &nemesis{trial: tr, kafka: kafka, random: rand.New(rand.NewPCG(seed, trialClients))}
	n.round()
	eventually(t, "both limits are reached", func() bool {
		r := tr.perform(0, deed{Verb: verbBudgets, Client: trialClients}, patience)
		return r.Refunds >= tr.most.refunds && r.Paid >= tr.most.paid
	})
	n.await()
	stopping.Store(true)
	var done atomic.Bool
	go func() { clients.Wait(); done.Store(true) }()
	eventually(t, "every client has its answer", done.Load)
	for node := range tr.nodes {
		eventually(t, "the node answers", func() bool { return !tr.perform(node, deed{Verb: verbBudgets, Client: trialClients}, patience).Unknown })
	}

	history := tr.closedHistory()
	tr.expectLinearizable(history)
	if n.wrote != [2]bool{true, true} {
		t.Errorf("the nodes that wrote: %v", n.wrote)
	}
	tr.expectVariety(history)
	tr.expectForgeriesToFail(history)
	tr.run("", "verify", "--replay")
}

// A nemesis does the harm.
type nemesis struct {
	*trial
	kafka  ownServer
	random *rand.Rand
	wrote  [2]bool
}

func (n *nemesis) round() {
	kill, freeze := (*nemesis).kill, (*nemesis).freeze
	faults := []struct {
		strike func(n *nemesis, node int)
		offset int // from the writer
	}{{kill, 0}, {kill, 0}, {kill, 1}, {freeze, 0}, {freeze, 0}, {freeze, 1}, {(*nemesis).freezeBroker, 0}}
	for _, i := range n.random.Perm(len(faults)) {
		n.await()
		faults[i].strike(n, (n.writer()+faults[i].offset)%2)
	}
}

func (n *nemesis) await() {
	enough := n.answers.Load() + calmAnswers
	eventually(n.t, "the clients get answers", func() bool { return n.answers.Load() >= enough })
}

var writerMetric = regexp.MustCompile(`(?m)^writ_writer\{.*\} 1$`)

// writes takes a 503 for a no, since a broker that has been frozen may fail for a while after it wakes.
func (n *nemesis) writes(node int) bool {
	_, metrics := n.nodes[node].Load().send(n.t.Context(), "/metrics", n.admin, "")
	writes := writerMetric.MatchString(metrics)
	n.wrote[node] = n.wrote[node] || writes
	return writes
}

func (n *nemesis) writer() (node int) {
	eventually(n.t, "a node writes", func() bool { node = 1 - node; return n.writes(node) })
	return node
}

// relieve returns once the other node writes, and has gone on from where this one stopped.
func (n *nemesis) relieve(node int) {
	eventually(n.t, "the other node writes", func() bool { return n.writes(1 - node) })
	n.await()
}

func (n *nemesis) kill(node int) {
	n.nodes[node].Load().stop()
	n.relieve(node)
	n.nodes[node].Store(n.hosts[node].serve())
}

func (n *nemesis) freeze(node int) {
	frozen := n.nodes[node].Load()
	frozen.signal(syscall.SIGSTOP)
	n.relieve(node)
	// These wait in its socket, so it meets them while all that it knows is stale.
	var reads sync.WaitGroup
	for _, d := range []deed{{Verb: verbBudgets}, {Verb: verbPreflight, Tool: "wire"}} {
		d.Client = trialClients
		reads.Go(func() { n.perform(node, d, patience) })
	}
	time.Sleep(20 * time.Millisecond)
	frozen.signal(syscall.SIGCONT)
	reads.Wait()
}

// freezeBroker lasts from less than a follower's wait for the writer to more than the writer's for an append.
// Half the time the node is killed meanwhile, so that what it sent lands after its death.
func (n *nemesis) freezeBroker(node int) {
	span, fatal := time.Duration(math.Pow(12, n.random.Float64())*float64(time.Second)), n.random.IntN(2) == 0
	n.kafka.signal(syscall.SIGSTOP)
	time.Sleep(span)
	if fatal {
		n.nodes[node].Load().stop()
	}
	n.kafka.signal(syscall.SIGCONT)
	if fatal {
		n.kill(node)
	}
}

func (tr *trial) expectLinearizable(history []porcupine.Operation) {
	model, began := tr.most.model(), time.Now()
	verdict := porcupine.CheckOperationsTimeout(model, history, patience)
	if tr.t.Logf("%d operations in %s, checked in %s", len(history), began.Sub(tr.began), time.Since(began)); verdict == porcupine.Ok {
		return
	}
	_, search := porcupine.CheckOperationsVerbose(model, history, patience)
	var longest []int
	for _, order := range search.PartialLinearizations()[0] {
		if len(order) > len(longest) {
			longest = order
		}
	}
	show := func(label string, i int) {
		op := history[i]
		tr.t.Logf("%s, from %s to %s: %+v: %+v", label, time.Duration(op.Call), time.Duration(op.Return), op.Input, op.Output)
	}
	for _, i := range longest[max(len(longest)-2*trialClients, 0):] {
		show("in order", i)
	}
	for i, shown := 0, 0; i < len(history) && shown < trialClients; i++ {
		if !history[i].Output.(result).Unknown && !slices.Contains(longest, i) {
			show("left over", i)
			shown++
		}
	}
	tr.t.Fatalf("the checker's verdict is %s: the longest order that it found has %d operations, and ends as above", verdict, len(longest))
}

// expectVariety fails a run that would have been linearizable for want of anything to get wrong.
func (tr *trial) expectVariety(history []porcupine.Operation) {
	seen := map[string]int{}
	for _, op := range history {
		d, r := op.Input.(deed), op.Output.(result)
		decided := d.Verb == verbDecide && !r.Unknown
		for what, holds := range map[string]bool{
			"unknown outcomes":         r.Unknown,
			"calls of unknown outcome": r.Unknown && d.Verb == verbDecide,
			"replays":                  r.Replayed,
			"blocks by the count":      decided && d.Tool == "refund" && r.Used > tr.most.refunds,
			"blocks by the sum":        decided && d.Tool == "pay" && r.Used > tr.most.paid,
			"blocks by a pause":        decided && r.Paused,
			"uses of an approval":      decided && d.Tool == "wire" && r.Decision == "allow" && !r.Replayed,
		} {
			if seen[what] += 0; holds {
				seen[what]++
			}
		}
	}
	tr.t.Log(seen)
	for what, times := range seen {
		if times == 0 {
			tr.t.Errorf("the history has no %s", what)
		}
	}
}

// expectForgeriesToFail falsifies one answer at a time: the first in the later half that lends itself.
func (tr *trial) expectForgeriesToFail(history []porcupine.Operation) {
	early := slices.IndexFunc(history, func(op porcupine.Operation) bool {
		return op.Input.(deed).Verb == verbBudgets && !op.Output.(result).Unknown
	})
	for name, forge := range map[string]func(deed, *result) bool{
		"a refund past the limit": func(d deed, r *result) bool {
			r.Decision = "allow"
			return d.Verb == verbDecide && d.Tool == "refund" && r.Used > tr.most.refunds
		},
		"a retry that is counted again": func(_ deed, r *result) bool {
			r.Attempts++
			return r.Replayed
		},
		"an approval that is used twice": func(d deed, r *result) bool {
			opened := d.Verb == verbDecide && r.Decision == "escalate" && !r.Joined
			r.Decision = "allow"
			return opened
		},
		// It was true once, so only the order in real time tells against it.
		"a stale read": func(d deed, r *result) bool {
			*r = history[early].Output.(result)
			return d.Verb == verbBudgets
		},
	} {
		forged := slices.Clone(history)
		for i := len(history) / 2; i < len(history); i++ {
			if r := history[i].Output.(result); !r.Unknown && forge(history[i].Input.(deed), &r) {
				forged[i].Output = r
				break
			}
		}
		if verdict := porcupine.CheckOperationsTimeout(tr.most.model(), forged, patience); verdict != porcupine.Illegal {
			tr.t.Errorf("with %s, the checker's verdict is %s", name, verdict)
		}
	}
}
