package workspace

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/replay"
	"github.com/writ-ledger/writ/ledger"
	ledgersqlite "github.com/writ-ledger/writ/ledger/sqlite"
	"github.com/writ-ledger/writ/projector"
	projectionsqlite "github.com/writ-ledger/writ/projector/sqlite"
	"github.com/writ-ledger/writ/schemas"
	"github.com/writ-ledger/writ/vault"
)

var (
	owner   = SystemUser("olga")
	opening = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
)

const refundSchema = `{"type":"object","properties":{"amount":{"type":"number"},"card":{"type":"string"}}}`

// capOf blocks a refund above most.
func capOf(most int) string {
	return fmt.Sprintf(`{id: cap, rules: [{id: big, type: argument, tool: refund, decision: block,
  conditions: {operator: AND, rules: [{field: amount, operator: ">", value: %d}]}}]}`, most)
}

// paceOf lets the workspace make that many refunds in ten minutes.
func paceOf(most int) string {
	return fmt.Sprintf(`{id: pace, rules: [{id: burst, type: sequence, decision: block,
  conditions: {mode: velocity, match_action_types: [refund], max_count: %d, window_seconds: 600, scope: workspace}}]}`, most)
}

func draftOf(text string) Draft { return Draft{Document: Document{Source: text, Name: "draft.yaml"}} }

// A site is a data folder and a clock. The processes opened on it share nothing else.
type site struct {
	t       *testing.T
	folder  folder.Folder
	shelf   folder.Workspace
	elapsed atomic.Int64
	forged  bool // a test has sealed what no gate would
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t, folder: folder.Folder{Path: t.TempDir()}}
	s.shelf = s.folder.Workspace("shop")
	must(s.folder.Create("shop"))
	t.Cleanup(s.replay)
	return s
}

// replay requires that whatever a test has left in a sound ledger is decided the same again.
func (s *site) replay() {
	ctx := context.Background()
	log, err := ledgersqlite.Open(ctx, s.shelf.Ledger())
	if err != nil {
		return
	}
	defer log.Close()
	if v, err := vault.VerifyLog("shop", log.Read(ctx, 0), func(string) bool { return true }); err == nil && !s.forged {
		if r, err := replay.Run(ctx, "shop", log, v.Events, func(int64) {}); err != nil || r.Mismatched > 0 {
			s.t.Errorf("the replay gave %+v, %v", r, err)
		}
	}
}

func (s *site) now() time.Time       { return opening.Add(time.Duration(s.elapsed.Load())) }
func (s *site) pass(d time.Duration) { s.elapsed.Add(int64(d)) }

// A process is one opening of the site's workspace.
type process struct {
	*Workspace
	t    *testing.T
	ctx  context.Context
	stop func()
}

// open reads nothing and writes nothing.
func (s *site) open(changes ...func(*Config)) *process {
	ctx := s.t.Context()
	config := Config{
		Name: "shop", Log: must(ledgersqlite.Open(ctx, s.shelf.Ledger())), Signer: must(s.folder.Signer()), AddKey: s.folder.AddKey,
		Shelf: s.shelf, Clock: s.now, Logger: slog.New(slog.DiscardHandler),
		OpenStore: func(ctx context.Context) (projector.Store, error) {
			return projectionsqlite.Open(ctx, must(s.shelf.Projection()))
		},
	}
	for _, change := range changes {
		change(&config)
	}
	p := &process{Workspace: Open(config), t: s.t, ctx: ctx}
	p.stop = sync.OnceFunc(func() {
		if err := p.Close(); err != nil {
			s.t.Errorf("closing: %v", err)
		}
	})
	s.t.Cleanup(p.stop)
	return p
}

// start opens a workspace that has begun, and knows the tool refund.
func (s *site) start(changes ...func(*Config)) *process {
	p := s.open(changes...)
	if must(p.Begin(p.ctx)) {
		p.register(owner, refundSchema)
	}
	return p
}

func (p *process) register(c *Caller, schema string) *Registered {
	tools, _, err := schemas.Read("refund.json", []byte(schema), "refund")
	return must(p.Register(p.ctx, c, must(tools, err)))
}

func (p *process) ratify(text string) *Ratification {
	return must(p.Ratify(p.ctx, owner, RatifyRequest{Draft: draftOf(text)}))
}

func (p *process) size() int64 { return must(p.Checkpoint(p.ctx, owner)).Size }

func refund(agent, requestID string, amount int) *events.Call {
	return must(events.ParseCall(fmt.Appendf(nil, `{"agent":%q,"tool":"refund","request_id":%q,"arguments":{"amount":%d,"card":"4111-private"}}`, agent, requestID, amount)))
}

func refunds(n int) (calls []*events.Call) {
	for range n {
		calls = append(calls, refund("till", "", 1))
	}
	return calls
}

func (p *process) all(calls ...*events.Call) []Outcome { return must(p.Decide(p.ctx, owner, calls...)) }

func (p *process) one(call *events.Call) Answer {
	o := p.all(call)[0]
	return must(o.Answer, o.Err)
}

func (p *process) listed() []Decision {
	return must(p.Decisions(p.ctx, owner, DecisionFilter{Limit: 10_000})).Decisions
}

// lines returns the sealed lines, without their payloads.
func (p *process) lines() string {
	var lines strings.Builder
	for b, err := range p.Log.Read(p.ctx, 0) {
		for _, entry := range must(b, err).Entries {
			lines.WriteString(string(entry.Line) + "\n")
		}
	}
	return lines.String()
}

// A hookedLog is a real ledger whose reads and appends a test may delay or fail.
type hookedLog struct {
	ledger.Log
	beforeRead   func(from int64)
	beforeAppend func(events.Batch) error
}

func (l *hookedLog) install(c *Config) { l.Log, c.Log = c.Log, l }

func (l *hookedLog) Read(ctx context.Context, from int64) iter.Seq2[events.Batch, error] {
	if l.beforeRead != nil {
		l.beforeRead(from)
	}
	return l.Log.Read(ctx, from)
}

func (l *hookedLog) Append(ctx context.Context, b events.Batch) error {
	if l.beforeAppend != nil {
		if err := l.beforeAppend(b); err != nil {
			return err
		}
	}
	return l.Log.Append(ctx, b)
}

// must is for steps that are not under test. The panic's stack names the step.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

// same compares two values as a client would see them.
func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if g, w := must(json.Marshal(got)), must(json.Marshal(want)); string(g) != string(w) {
		t.Errorf("%s:\n got %s\nwant %s", what, g, w)
	}
}

func refused(t *testing.T, what string, err error, code fault.Code) {
	t.Helper()
	if !errors.Is(err, code) || fault.Of(err) != code {
		t.Errorf("%s: got %v (%s), want the code %s", what, err, fault.Of(err), code)
	}
}
