package workspace

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/replay"
	"github.com/writ-ledger/writ/vault"
)

type memoryFile struct{ *fstest.MapFile }

func (f memoryFile) Write(p []byte) (int, error) {
	f.Data = append(f.Data, p...)
	return len(p), nil
}

// export returns one that has verified under the log's first key.
func (p *process) export(r ExportRequest) (fstest.MapFS, vault.Summary) {
	files := fstest.MapFS{}
	must(0, p.Export(p.ctx, owner, r, func(name string) (io.Writer, error) {
		files[name] = new(fstest.MapFile)
		return memoryFile{files[name]}, nil
	}))
	return files, must(vault.VerifyExport(files, p.gate.Head().Keys()[0]))
}

func (p *process) sealed() (all []events.Event) {
	for line := range strings.Lines(p.lines()) {
		all = append(all, must(events.Parse(events.Entry{Line: []byte(strings.TrimSpace(line))})))
	}
	return all
}

func after(d time.Duration) string { return opening.Add(d).Format(time.RFC3339) }

func TestAWindowHoldsEveryEventOfItsTimeWhateverTheClockDid(t *testing.T) {
	s := newSite(t)
	p, random := s.start(), rand.New(rand.NewPCG(7, 0))
	for step := range 60 {
		switch s.pass(time.Duration(random.IntN(3)) * time.Minute); {
		case step%20 == 15:
			s.pass(-time.Duration(6+random.IntN(15)) * time.Minute)
			must(p.ResetClock(p.ctx, owner))
		case step%25 == 10:
			must(p.Rotate(p.ctx, owner, RotateRequest{}))
		case step%7 == 3:
			p.register(owner, strings.Replace(refundSchema, "card", fmt.Sprint("card", step), 1))
		case step%9 == 1:
			p.ratify(capOf(step))
		case step%9 == 4:
			p.ratify(capOf(step))
			must(p.Pause(p.ctx, owner, "cap"))
		case step%9 == 7:
			must(p.Retire(p.ctx, owner, "cap", RetireRequest{}))
		default:
			p.all(refunds(2)...)
		}
	}
	sealed := p.sealed()
	for range 40 {
		from := time.Duration(random.IntN(50)-10) * time.Minute
		to := from + time.Duration(1+random.IntN(15))*time.Minute
		files, summary := p.export(ExportRequest{Window: Window{after(from), after(to)}})
		w := summary.Window
		for _, e := range sealed {
			if w.From <= e.Time && e.Time < w.To && !bytes.Contains(files["events.jsonl"].Data, e.Line) {
				t.Fatalf("from %s to %s lacks event %d", from, to, e.Seq)
			}
		}
		inner := sealed[min(w.First+1, w.Last)].Time >= w.From && sealed[max(w.Last-1, w.First)].Time < w.To
		if summary.PayloadsLeftOut > 0 || w.First < w.Last && !inner {
			t.Errorf("from %s to %s is more or less than it must be: %+v", from, to, summary)
		}
	}
}

func TestAWindowCitesWhatItsDecisionsRestOnAndNoMore(t *testing.T) {
	s := newSite(t)
	p := s.start()     // the schema is event 1
	p.ratify(capOf(1)) // 2, superseded
	p.ratify(capOf(5)) // 3
	p.ratify(paceOf(9))
	must(p.Retire(p.ctx, owner, "pace", RetireRequest{}))
	p.register(owner, strings.Replace(refundSchema, "card", "iban", 1)) // 6
	p.ratify(`{id: ask, rules: [{type: action_type, action_types: [look_up], decision: escalate}]}`)
	waiting := p.one(lookUp()).EscalationID // 8 and 9
	must(p.Pause(p.ctx, owner, "cap"))      // 10
	p.one(refund("before", "", 1))
	s.pass(time.Minute)
	must(p.Resolve(p.ctx, SystemUser("rana"), waiting, Resolution{Resolution: "rejected", Reason: "Not today."}))
	p.one(refund("inside", "", 1))
	s.pass(time.Minute)
	p.one(refund("after", "", 1))

	files, summary := p.export(ExportRequest{Window: Window{after(time.Minute), after(2 * time.Minute)}})
	var cited []int64
	for _, e := range p.sealed() {
		if bytes.Contains(files["cited.jsonl"].Data, fmt.Appendf(nil, `\nindex %d\n`, e.Seq)) {
			cited = append(cited, e.Seq)
		}
	}
	same(t, "cited, and counted", []any{cited, summary.Events, summary.Decisions, summary.Payloads}, []any{[]int{1, 3, 6, 7, 8, 10}, 5, 1, 1})
	if bytes.Contains(files["payloads.jsonl"].Data, []byte("after")) {
		t.Error("a boundary event has given its arguments away")
	}

	rows := slices.Collect(bytes.Lines(files["cited.jsonl"].Data))
	for i := range rows {
		files["cited.jsonl"].Data = bytes.Join(slices.Delete(slices.Clone(rows), i, i+1), nil)
		if _, err := vault.VerifyExport(files, p.Signer.Key()); err == nil {
			t.Errorf("it verifies without event %d", cited[i])
		}
	}
}

func TestTheKeysHolderCannotHideAPolicyOrASchemaFromAWindow(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.ratify(capOf(5))
	p.one(lookUp())
	s.pass(time.Minute)
	p.one(lookUp())
	past := must(p.past(p.ctx, owner))
	x := vault.Extract{Head: past.head, Read: func(from int64) iter.Seq2[events.Batch, error] { return p.Log.Read(p.ctx, from) }}
	must(0, past.narrow(p.ctx, &x, Window{From: after(time.Minute)}))

	x.Schema = func(events.SchemaRef) int64 { return past.head.Size }
	files := fstest.MapFS{}
	create := func(name string) (io.Writer, error) {
		files[name] = new(fstest.MapFile)
		return memoryFile{files[name]}, nil
	}
	must(p.Signer.Export(x, create))
	if _, err := vault.VerifyExport(files, p.Signer.Key()); err == nil || !strings.Contains(err.Error(), "does not show") {
		t.Errorf("without the schema: %v", err)
	}
	x.Standing = nil
	if _, err := p.Signer.Export(x, create); err == nil || !strings.Contains(err.Error(), "other policies") {
		t.Errorf("without the policy: %v", err)
	}
}

func TestAnAgentsExportHasItsOwnPayloadsAlone(t *testing.T) {
	p := newSite(t).start()
	for i, agent := range []string{"asked", "other"} {
		salt := strings.Repeat(fmt.Sprint(i), 32)
		id := p.one(refund(agent, "", 1)).DecisionID
		must(p.Report(p.ctx, owner, id, Report{Status: "ok", ResultHash: strings.Repeat("ab", 32), ResultSalt: salt}))
		must(p.SetCase(p.ctx, owner, CaseRequest{AgentSession: AgentSession{AgentID: agent}, Case: []byte(`{"of":"` + agent + `"}`)}))
	}
	files, summary := p.export(ExportRequest{AgentID: "asked", CSV: true, OCSF: true})
	same(t, "payloads", []int64{summary.Payloads, summary.PayloadsLeftOut}, []int64{3, 3})
	for _, name := range []string{"payloads.jsonl", "decisions.csv", "ocsf.jsonl"} {
		if text := string(files[name].Data); !strings.Contains(text, "asked") || strings.Contains(text, "other") || strings.Contains(text, strings.Repeat("1", 32)) {
			t.Errorf("%s is %s", name, text)
		}
	}
	refused(t, "a misspelt agent", p.Export(p.ctx, owner, ExportRequest{AgentID: "askd"}, nil), fault.NotFound)
}

func TestAnExportIsReplayedAsItsLedgerIs(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.all(refunds(400)...) // a limit that comes later must count these, from several runs of lines
	p.imports(pastCalls(0, 20, true))
	p.ratify(paceOf(420))
	calls := 400 + s.live(p, 3)
	files, summary := p.export(ExportRequest{})
	offline := &Verified{Passed: true, Summary: summary}
	must(0, offline.Replay(p.ctx, replay.Export(files), nil))
	same(t, "offline", offline, must(p.Verify(p.ctx, owner, VerifyRequest{Replay: true})))
	same(t, "the result", offline.Result, replay.Result{Replayed: int64(calls), NotReplayable: 20, Imported: 20})
}

func TestAPolicyIsShownAsItStood(t *testing.T) {
	s := newSite(t)
	p := s.start()
	steps := []func(){
		func() { p.ratify(capOf(1)) },
		func() { must(p.Pause(p.ctx, owner, "cap")) },
		func() { p.register(owner, `{"properties":{"amount":{"type":"integer"}}}`); p.ratify(capOf(2)) },
		func() { must(p.Resume(p.ctx, owner, "cap")) },
		func() { must(p.Retire(p.ctx, owner, "cap", RetireRequest{})) },
		func() { p.ratify(capOf(3)) },
	}
	var then []*Policy
	for _, step := range steps {
		s.pass(time.Hour)
		step()
		then = append(then, must(p.Policy(p.ctx, owner, "cap", PolicyQuery{})))
	}
	s.pass(time.Hour)
	same(t, "the future", must(p.Policy(p.ctx, owner, "cap", PolicyQuery{Moment: Moment{after(9 * time.Hour)}})).At, events.TimeOf(opening.Add(7*time.Hour)))
	for i, want := range then {
		for _, at := range []time.Duration{time.Duration(i+1) * time.Hour, time.Duration(i+2)*time.Hour - time.Second} {
			want.At = events.TimeOf(opening.Add(at))
			same(t, after(at), must(p.Policy(p.ctx, owner, "cap", PolicyQuery{Moment: Moment{after(at)}})), want)
			same(t, "listed", len(must(p.Policies(p.ctx, owner, PoliciesQuery{Moment: Moment{after(at)}})).Policies) == 0, want.Status == Retired)
		}
	}
	refused(t, "before it", errOf(p.Policy(p.ctx, owner, "cap", PolicyQuery{Moment: Moment{after(time.Minute)}})), fault.NotFound)
	refused(t, "no time", errOf(p.Policy(p.ctx, owner, "cap", PolicyQuery{Moment: Moment{"once"}})), fault.Malformed)
}
