package simulation

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing/synctest"
	"time"

	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

// A machine runs one process after another.
type machine struct {
	name    string
	folder  *folder
	skew    time.Duration // of its clock
	process *process      // nil while it is down
	starts  int
}

// A process is one opening of the workspace.
type process struct {
	*workspace.Workspace
	w       *world
	machine *machine
	name    string

	loop, filler, shelver strand
	requests              []*request

	tending, closing, closed bool
	dead                     bool // nothing that it does has any effect, and nobody hears it

	failures   int    // of the batch that it is sending
	outage     bool   // every try of that batch fails
	fate       string // of the last try that failed
	backingOff bool

	refusal error // the last
}

// processOf starts the machine if it is down.
func (w *world) processOf(m *machine) *process {
	if m.process != nil {
		return m.process
	}
	m.starts++
	p := &process{w: w, machine: m, name: fmt.Sprint(m.name, m.starts)}
	w.say("%s starts", p.name)
	p.Workspace = workspace.Open(workspace.Config{
		Name: workspaceName, Log: faultyLog{w.log, p, &p.loop}, Shelf: &shelf{folder: m.folder, p: p},
		Signer: must(vault.OpenSigner(func() (string, error) { return strings.Join(m.folder.keys, "\n"), nil })), AddKey: p.addKey,
		Clock: func() time.Time { return w.now.Add(m.skew) }, Logger: slog.New(slog.DiscardHandler),
		OpenStore: openBlankProjection, ProjectedElsewhere: true,
	})
	// The gate has its log by now, and the projector takes its own here. What is left is read outside the loop.
	p.Log = blankLog{}
	must(0, p.Follow(context.Background()))
	p.Log = faultyLog{w.log, p, &p.filler}
	m.process = p
	synctest.Wait()
	return p
}

const processMaxRequests = 4

// available returns the machine's process if that can take a request.
func (w *world) available(m *machine) *process {
	if p := w.processOf(m); !p.tending && !p.closing && len(p.requests) < processMaxRequests {
		return p
	}
	return nil
}

func (p *process) addKey() (string, error) {
	if p.dead {
		return "", errDead
	}
	key, f := must(vault.GenerateKey()), p.machine.folder
	p.w.keys, f.keys = append(p.w.keys, key), append(f.keys, key)
	return must(vault.NewSigner(key)).Key(), nil
}

// stop begins to close an idle process, which then brings its shelf up to date.
func (w *world) stop(m *machine) {
	p := m.process
	if p == nil || !p.idle() || p.closing {
		return
	}
	w.note(p.name, "stop: in good order")
	p.closing = true
	go func() {
		must(0, p.Close())
		p.closed = true
	}()
	w.settle()
}

// crash cuts a process off at once. The next settle clears it away.
func (w *world) crash(p *process, when string) {
	w.note(p.name, "crash: "+when)
	p.dead = true
}

// kill ends the goroutines of a machine's process.
func (w *world) kill(m *machine) {
	p := m.process
	if p == nil {
		return
	}
	m.process, p.dead = nil, true
	for _, s := range p.strands() {
		if s.parked != nil {
			s.parked.result <- errDead
		}
	}
	if synctest.Wait(); !p.closing {
		must(0, p.Close())
	}
}
