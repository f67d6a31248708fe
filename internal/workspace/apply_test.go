package workspace

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/projector"
)

type files = map[string]string

func folderOf(f files) ApplyRequest { return ApplyRequest{Folder: bundle.Folder{Name: "p", Files: f}} }

func pruning(f files) ApplyRequest {
	r := folderOf(f)
	r.Prune = true
	return r
}

func (p *process) apply(r ApplyRequest) *Application { return must(p.Apply(p.ctx, owner, r)) }

// batchesFrom lists the types of the events from seq on, by batch.
func (p *process) batchesFrom(seq int64) (batches []string) {
	for b, err := range p.Log.Read(p.ctx, seq) {
		var types []string
		for _, entry := range must(b, err).Entries {
			var line struct {
				Type string `json:"type"`
			}
			must(0, json.Unmarshal(entry.Line, &line))
			types = append(types, line.Type)
		}
		batches = append(batches, strings.Join(types, " "))
	}
	return batches
}

var (
	frontCap = strings.Replace(capOf(50), "rules:", "departments: [front], rules:", 1)
	shadowOf = strings.NewReplacer("{id: cap,", "{id: cap, mode: shadow,").Replace
)

func TestAFolderIsOneBatchAndThenANoOp(t *testing.T) {
	p := newSite(t).start()
	p.ratify(paceOf(9))
	p.ratify(capOf(100))
	must(p.Decide(p.ctx, owner, refund("till", "", 70), refund("kiosk", "", 70)))
	r := pruning(files{
		"tools/refund.json": strings.Replace(refundSchema, `"card"`, `"fee":{"type":"number"},"card"`, 1),
		"departments.yaml":  "departments: {front: [till]}",
		"cap.yaml":          strings.Replace(frontCap, "field: amount", "field: fee", 1),
	})
	r.Note = "commit 4f2a"
	size := p.size()
	preview := must(p.PreviewApply(p.ctx, owner, r))
	same(t, "the preview", []any{preview.Changed, preview.Applied, preview.Policies[0].Impact.Stricter, p.size()}, []any{true, false, 1, size})

	must(p.Decide(p.ctx, owner, refund("till", "", 70), refund("newcomer", "", 70)))
	size, r.Preview = p.size(), preview.Preview
	same(t, "applied", p.apply(r).Policies[0].Ratified, true)
	same(t, "the batches", p.batchesFrom(size), []string{"tool.registered agent.set policy.ratified policy.retired"})
	sealed := must(bodyAt[*events.PolicyRatified](p.ctx, p.Workspace, size+2))
	var impact sealedImpact
	must(0, json.Unmarshal(sealed.Impact, &impact))
	same(t, "the event", []any{sealed.Note, sealed.Ratifier, sealed.Version, sealed.Schemas[0].Version, impact.Replayed, impact.Stricter}, []any{"commit 4f2a", "olga", 2, 2, 2, 1})
	same(t, "the sealed difference", sealed.Diff, preview.Policies[0].Diff)

	size, r.Preview = p.size(), ""
	again := p.apply(r)
	same(t, "a second time", []any{again.Changed, again.Applied, p.size()}, []any{false, false, size})
}

func TestAFolderThatFailsMidwayLeavesNothing(t *testing.T) {
	p := newSite(t).start()
	f, size := files{"departments.yaml": "agents: [till]", "cap.yaml": capOf(5)}, p.size()
	large := `{"type":"object","description":"` + strings.Repeat("a", limit.SchemaMaxBytes-200) + `"}`
	for i := range limit.BatchMaxBytes / limit.SchemaMaxBytes {
		f[fmt.Sprintf("tools/t%d.json", i)] = large
	}
	shown := must(p.Preview(p.ctx, owner, RatifyRequest{Draft: draftOf(capOf(5))}))
	f["tools/t0.json"] = strings.Replace(large, strings.Repeat("a", len(must(json.Marshal([]any{shown.Diff, shown.Tests, shown.Probes})))), "", 1)
	must(p.PreviewApply(p.ctx, owner, folderOf(f))) // only the events' envelopes take it past the limit
	refused(t, "a batch that is too large", errOf(p.Apply(p.ctx, owner, folderOf(f))), fault.TooLarge)
	f["tools/more.json"] = large
	refused(t, "the preview of a larger one", errOf(p.PreviewApply(p.ctx, owner, folderOf(f))), fault.TooLarge)
	long := folderOf(files{"cap.yaml": capOf(5)})
	long.Note = strings.Repeat("a", limit.NoteMaxBytes+1)
	refused(t, "a long note", errOf(p.Apply(p.ctx, owner, long)), fault.TooLarge)
	same(t, "what is left", []any{p.size(), len(must(p.Tools(p.ctx, owner)).Tools)}, []any{size, 1})
}

var interferences = map[string]func(*process){
	"a ratification": func(p *process) { p.ratify(capOf(60)) },
	"a new policy":   func(p *process) { p.ratify("id: other") },
	"a pause":        func(p *process) { must(p.Pause(p.ctx, owner, "pace")) },
	"a schema":       func(p *process) { p.register(owner, `{"properties":{"amount":{"type":"integer"}}}`) },
	"a department":   func(p *process) { must(p.SetAgent(p.ctx, owner, AgentRequest{"till", []string{"back"}})) },
}

func TestAFolderIsRefusedIfThingsChangedAfterItsPreview(t *testing.T) {
	for name, interfere := range interferences {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			other := s.start()
			other.ratify(paceOf(9))
			other.ratify(capOf(100))
			var meanwhile func()
			p := s.open(func(c *Config) {
				open := c.OpenStore
				c.OpenStore = func(ctx context.Context) (projector.Store, error) {
					meanwhile() // between the plan and its sealing
					return open(ctx)
				}
			})
			r := pruning(files{"cap.yaml": frontCap})
			token := must(other.PreviewApply(p.ctx, owner, r)).Preview
			var size int64
			meanwhile = func() { interfere(other); size = other.size() }
			refused(t, "during the replay", errOf(p.Apply(p.ctx, owner, r)), fault.Conflict)
			r.Preview = token
			refused(t, "with the token", errOf(p.Apply(p.ctx, owner, r)), fault.Conflict)
			same(t, "the ledger's size", p.size(), size)
		})
	}
}

func TestATokenIsForOneFolder(t *testing.T) {
	p := newSite(t).start()
	p.ratify(paceOf(9))
	f := files{"cap.yaml": capOf(5), "pace.yaml": paceOf(9)}
	token := must(p.PreviewApply(p.ctx, owner, folderOf(f))).Preview
	for name, text := range (files{"cap.yaml": capOf(6), "departments.yaml": "agents: [till]", "tools/new.yaml": "type: object"}) {
		r := folderOf(maps.Clone(f))
		r.Folder.Files[name], r.Preview = text, token
		refused(t, name, errOf(p.Apply(p.ctx, owner, r)), fault.Conflict)
	}
}

func TestPruning(t *testing.T) {
	p := newSite(t).start()
	p.apply(folderOf(files{"cap.yaml": capOf(50), "next.yaml": shadowOf(capOf(5)), "pace.yaml": paceOf(1)}))
	must(p.Decide(p.ctx, owner, refund("till", "", 10), refund("till", "", 10)))
	size := p.size()
	refused(t, "an empty folder", errOf(p.Apply(p.ctx, owner, pruning(nil))), fault.Invalid)
	refused(t, "only tools", errOf(p.Apply(p.ctx, owner, pruning(files{"tools/refund.json": refundSchema}))), fault.Conflict)
	refused(t, "another folder", errOf(p.Apply(p.ctx, owner, pruning(files{"a.yaml": "id: a"}))), fault.Conflict)

	strays := []Stray{{"cap", true, 1, false}, {"pace", false, 1, false}}
	kept := p.apply(folderOf(files{"cap.yaml": capOf(50)}))
	same(t, "without prune", []any{kept.Kept, kept.Changed, p.size()}, []any{strays, false, size})
	pruned := p.apply(pruning(files{"cap.yaml": capOf(50)}))
	same(t, "with prune", []any{pruned.Retired, pruned.Impact.Looser, len(must(p.Policies(p.ctx, owner, PoliciesQuery{})).Policies)}, []any{strays, 1, 1})
}

func TestADepartmentGetsExactlyItsMembers(t *testing.T) {
	p := newSite(t).start()
	p.apply(folderOf(files{"cap.yaml": frontCap, "departments.yaml": "departments: {front: [till, kiosk], night: [till]}"}))
	must(p.Decide(p.ctx, owner, refund("till", "", 70), refund("stranger", "", 70)))

	f := files{"cap.yaml": frontCap, "departments.yaml": "departments: {front: [kiosk]}"}
	moved := p.apply(folderOf(f))
	same(t, "the move", moved.Agents, []Move{{"till", false, []string{"front", "night"}, []string{"night"}}})
	same(t, "its impact, with no ratification", []any{moved.Impact.Looser, moved.Policies[0].Changed}, []any{1, false})
	same(t, "with prune and no file", p.apply(pruning(files{"cap.yaml": frontCap})).Changed, false)
	same(t, "with prune", p.apply(pruning(f)).Agents, []Move{{"till", false, []string{"night"}, nil}})
}

func TestABacktestOfAFolderReplaysOnlyWhatWouldChange(t *testing.T) {
	p := newSite(t).start()
	must(p.Decide(p.ctx, owner, refund("till", "", 70), refund("till", "", 1), refund("till", "", 1)))
	p.ratify(capOf(50))
	backtest := func(f files) *Backtest {
		return must(p.Backtest(p.ctx, owner, BacktestRequest{Folder: &bundle.Folder{Files: f}, MaxStricter: new(int64)}))
	}
	same(t, "an old rule and a new shadow", backtest(files{"cap.yaml": capOf(50), "next.yaml": shadowOf(capOf(0))}).Stricter, 0)
	got := backtest(files{"cap.yaml": capOf(50), "pace.yaml": paceOf(2)})
	same(t, "a new rule", []any{got.Policies, got.Stricter, len(got.Exceeded)}, []any{[]string{"pace"}, 1, 1})
}
