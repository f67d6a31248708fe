package simulation

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

const workspaceName = "shop"

// A world is one run. Only the scheduler's goroutine draws from its dice or adds to its history.
type world struct {
	dice    *rand.Rand
	weather weather
	now     time.Time // the true time, which has nothing to do with the fake time of sleeps and tickers

	log      *ledgertest.Log
	size     int64 // of the log
	inFlight []flight
	machines []*machine
	busy     *machine
	keys     []string // every private signing key, oldest first
	slept    time.Duration

	calls   []*call
	apiKeys []apiKey
	pending []string // escalations that a client has heard of
	terms   []terms
	answers []answer
	facts   []string // that an operator was told are sealed

	history []string

	mu        sync.Mutex // for the product's goroutines
	tally     map[string]int
	violation string // the first
}

// The weather is how often, in a thousand, each kind of fault strikes. Each run has its own, and some
// are spared a kind altogether: one frequent fault would otherwise hide what takes a calm to happen.
type weather struct{ appends, reads, shelves, crashes, clocks int }

func newWorld(seed uint64, from *world) *world {
	w := &world{dice: rand.New(rand.NewPCG(seed, 0)), now: time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC), tally: map[string]int{}}
	w.inherit(from)
	for i := range pick(w, 2, 2, 2, 3, 3, 4) {
		m := &machine{name: string(rune('A' + i)), folder: &folder{keys: w.keys[:1:1]}}
		if i > 0 && w.chance(500) {
			m.folder = w.machines[i-1].folder
		}
		w.machines = append(w.machines, m)
	}
	return w
}

func (w *world) run() {
	steps := 110
	if w.chance(40) { // some troubles take long to build up
		steps = 500
	}
	w.weather = weather{pick(w, 0, 100, 300), pick(w, 0, 30, 100), pick(w, 0, 100, 300), pick(w, 0, 10, 30), pick(w, 0, 300, 1000)}
	w.say("%d machines, terms %+v, faults in a thousand %+v", len(w.machines), w.terms[0], w.weather)
	for i := 0; i < steps && w.violation == ""; i++ {
		w.step()
	}
	w.heal()
	for _, m := range w.machines {
		w.kill(m)
	}
	w.check()
}

// step does one thing, which may turn out to be impossible just now.
func (w *world) step() {
	w.now = w.now.Add(pick(w, 0, time.Second)) // whole seconds, so that calls fall on the edges of windows
	if w.busy == nil || w.chance(150) {        // requests come in bursts, and so share batches
		w.busy = pick(w, w.machines...)
	}
	m := pick(w, w.busy, pick(w, w.machines...))
	switch n := w.dice.IntN(1000); {
	case len(w.inFlight) > 0 && w.inFlight[len(w.inFlight)-1].First == w.size && w.chance(250):
		w.land(len(w.inFlight) - 1) // while it can still win
	case n < 680:
		w.resumeAny()
	case n < 830:
		w.sendCalls(m)
	case n < 920:
		w.operate(m)
	case n < 945:
		if len(w.inFlight) > 0 {
			w.land(w.dice.IntN(len(w.inFlight)))
		}
	case n < 960:
		w.tick()
	case n < 978:
		w.stop(m)
	case n < 989:
		w.disturbClock(m)
	default:
		w.ruinPages(m.folder)
	}
}

// heal ends the faults and does what the manual tells an operator to. Then every gate must work again,
// and every call must get its answer.
func (w *world) heal() {
	w.say("the faults end")
	w.weather = weather{}
	w.drain()
	for len(w.inFlight) > 0 {
		w.land(0)
	}
	for _, m := range w.machines {
		m.skew, m.folder.keys = 0, w.keys[:len(w.keys):len(w.keys)]
	}
	w.insist(w.resetClock, w.machines[0])
	var unanswered []*call
	for _, c := range w.calls {
		if c.answeredBy == nil {
			unanswered = append(unanswered, c)
		}
	}
	for _, m := range w.machines {
		w.insist(func(p *process) { w.decide(p, nil, append(unanswered, w.newCall())...) }, m)
		unanswered = nil
	}
}

// insist makes a request that nothing may refuse.
func (w *world) insist(send func(*process), m *machine) {
	p := w.processOf(m)
	p.refusal = nil
	send(p)
	if w.drain(); p.refusal != nil {
		w.violate("with no fault left, %s refuses: %v", p.name, p.refusal)
	}
}

func (w *world) chance(inThousand int) bool { return w.dice.IntN(1000) < inThousand }

func pick[T any](w *world, among ...T) T { return among[w.dice.IntN(len(among))] }

func (w *world) say(format string, args ...any) {
	w.history = append(w.history, fmt.Sprintf(format, args...))
}

// note says and counts.
func (w *world) note(who, what string) {
	w.history = append(w.history, who+" "+what)
	w.count(what)
}

func (w *world) count(what string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.tally[what]++
}

func (w *world) violate(format string, args ...any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.violation == "" {
		w.violation = fmt.Sprintf(format, args...)
	}
}
