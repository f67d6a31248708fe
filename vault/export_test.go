package vault_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/vault"
)

// history seals 10 events, in batches that begin at 0, 1, 5 and 6. The actions are 1, 3, 6 and 8.
func history(t *testing.T) *ledgertest.Writer {
	w := ledgertest.NewWriter(t)
	w.Calls(2)
	w.Seal(&events.AgentSet{AgentID: "a"})
	w.Calls(2)
	return w
}

type folder map[string]string

func export(t *testing.T, w *ledgertest.Writer, batches []events.Batch) (folder, vault.Summary, error) {
	return extract(t, w, batches, vault.Extract{})
}

func extract(t *testing.T, w *ledgertest.Writer, batches []events.Batch, x vault.Extract) (folder, vault.Summary, error) {
	buffers := map[string]*bytes.Buffer{}
	x.Head, x.Read = w.Head, func(from int64) iter.Seq2[events.Batch, error] {
		return ledgertest.NewLog(batches...).Read(t.Context(), from)
	}
	summary, err := w.Signer.Export(x, func(name string) (io.Writer, error) {
		buffers[name] = new(bytes.Buffer)
		return buffers[name], nil
	})
	files := folder{}
	for name, buffer := range buffers {
		files[name] = buffer.String()
	}
	return files, summary, err
}

func exported(t *testing.T) (*ledgertest.Writer, folder) {
	w := history(t)
	files, _, err := export(t, w, w.Batches)
	ledgertest.Must(t, err)
	return w, files
}

func (f folder) verify(key string, kept ...vault.Kept) (vault.Summary, error) {
	files := fstest.MapFS{}
	for name, text := range f {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return vault.VerifyExport(files, key, kept...)
}

func (f folder) lines(name string) []string { return slices.Collect(strings.Lines(f[name])) }

func (f folder) with(name string, parts ...string) folder {
	changed := maps.Clone(f)
	changed[name] = strings.Join(parts, "")
	return changed
}

// blamed returns the event that err names, or -1.
func blamed(_ vault.Summary, err error) int {
	if bad, ok := errors.AsType[*vault.BadEvent](err); ok {
		return int(bad.Seq)
	}
	return -1
}

func TestExportVerifies(t *testing.T) {
	w := history(t)
	later := w.Fork()
	later.Calls(1)
	files, stated, err := export(t, w, later.Batches)
	ledgertest.Must(t, err)
	want := vault.Summary{
		Workspace: "default", Origin: w.Head.Origin(), Key: w.Signer.Key(),
		Events: 10, Decisions: 4, Payloads: 4, From: ledgertest.Start, To: w.Head.Time,
	}
	if got, err := files.verify(w.Signer.Key()); err != nil || got != want || stated != want {
		t.Errorf("verified %+v, exported %+v, want %+v: %v", got, stated, want, err)
	}
	for i, e := range w.Events() {
		if line := files.lines("events.jsonl")[i]; line != string(e.Line)+"\n" {
			t.Errorf("event %d is exported as %s", i, line)
		}
	}
	action := w.Events()[1]
	if row, want := files.lines("payloads.jsonl")[0], fmt.Sprintf(`{"seq":1,"salt":"%x","payload":%q}`+"\n", action.Salt, action.Payload); row != want {
		t.Errorf("the first payload is %s, want %s", row, want)
	}
}

func TestExportWithoutSomePayloadsSaysSo(t *testing.T) {
	w := history(t)
	for contents, kept := range map[vault.Contents]int64{{AgentID: "a0"}: 2, {NoPayloads: true}: 0, {AgentID: "a0", NoPayloads: true}: 0} {
		files, _, err := extract(t, w, w.Batches, vault.Extract{Contents: contents})
		ledgertest.Must(t, err)
		if s, err := files.verify(w.Signer.Key()); err != nil || s.Payloads != kept || s.PayloadsLeftOut != 4-kept || strings.Contains(files["payloads.jsonl"], `\"a1\"`) {
			t.Errorf("%+v: %v", s, err)
		}
	}

	stripped := ledgertest.Clone(w.Batches)
	stripped[1].Entries[0].Salt, stripped[1].Entries[0].Payload = nil, nil
	if _, s, err := export(t, w, stripped); blamed(s, err) != 1 {
		t.Errorf("a ledger that has lost a payload: %v", err)
	}
}

func TestExportOfAnotherLogWritesNoManifest(t *testing.T) {
	w := history(t)
	fork := w.Fork()
	w.Calls(1)
	fork.Calls(1)
	for name, batches := range map[string][]events.Batch{"short": w.Batches[:2], "headless": w.Batches[1:], "forked": fork.Batches} {
		if files, _, err := export(t, w, batches); blamed(vault.Summary{}, err) < 0 || len(files) != 1 {
			t.Errorf("%s: %v, and %d files", name, err, len(files))
		}
	}
}

func TestAChangedByteNamesItsEvent(t *testing.T) {
	t.Parallel()
	w, files := exported(t)
	for _, seq := range []int{0, 1, 4, 8, 9} {
		for i := range len(files.lines("events.jsonl")[seq]) - 1 {
			lines := files.lines("events.jsonl")
			line := []byte(lines[seq])
			line[i] ^= 1
			lines[seq] = string(line)
			if s, err := files.with("events.jsonl", lines...).verify(w.Signer.Key()); blamed(s, err) != seq {
				t.Fatalf("byte %d of event %d: %v\n%s", i, seq, err, line)
			}
		}
	}
}

func TestTheFirstOfSeveralChangesIsNamed(t *testing.T) {
	w, files := exported(t)
	for first := range 10 {
		for second := first; second < 10; second++ {
			lines := files.lines("events.jsonl")
			for _, seq := range []int{first, second} {
				lines[seq] = strings.Replace(lines[seq], `"id":"0`, `"id":"7`, 1)
			}
			if s, err := files.with("events.jsonl", lines...).verify(w.Signer.Key()); blamed(s, err) != first {
				t.Errorf("events %d and %d: %v", first, second, err)
			}
		}
	}
}

func TestLinesDroppedMovedOrAdded(t *testing.T) {
	w, files := exported(t)
	lines := files.lines("events.jsonl")
	expect := func(what string, want int, parts ...[]string) {
		t.Helper()
		if s, err := files.with("events.jsonl", slices.Concat(parts...)...).verify(w.Signer.Key()); blamed(s, err) != want {
			t.Errorf("%s: %v, want event %d", what, err, want)
		}
	}
	for seq := range lines {
		expect("dropped", seq, lines[:seq], lines[seq+1:])
		expect("cut short", seq, lines[:seq])
		expect("repeated", seq+1, lines[:seq+1], lines[seq:])
		expect("a blank line", seq, lines[:seq], []string{"\n"}, lines[seq:])
		if seq > 0 {
			expect("swapped", seq-1, lines[:seq-1], []string{lines[seq], lines[seq-1]}, lines[seq+1:])
		}
	}
	expect("CR LF", 0, []string{strings.ReplaceAll(files["events.jsonl"], "\n", "\r\n")})
	expect("added, unlinked", 10, lines, []string{strings.Replace(lines[9], `"seq":9`, `"seq":10`, 1)})
	expect("added, linked", 10, lines, []string{string(w.Seal(&events.AgentSet{}).Entries[0].Line)})
}

func TestARewrittenChainFailsAtTheRoot(t *testing.T) {
	w := history(t)
	fork := w.Fork()
	w.Calls(1)
	fork.Calls(1)
	files, _, err := export(t, fork, fork.Batches)
	ledgertest.Must(t, err)
	if s, err := files.with("checkpoint", string(must(w.Signer.Checkpoint(w.Head)))).verify(w.Signer.Key()); blamed(s, err) != 11 {
		t.Errorf("%v, want event 11", err)
	}
}

func TestEveryByteOfAPayloadRowMatters(t *testing.T) {
	t.Parallel()
	w, files := exported(t)
	rows := files.lines("payloads.jsonl")
	for i := range len(rows[1]) {
		row := []byte(rows[1])
		row[i] ^= 1
		s, err := files.with("payloads.jsonl", rows[0], string(row), rows[2], rows[3]).verify(w.Signer.Key())
		if seq := blamed(s, err); err == nil || seq >= 0 && seq != 3 && i != len(`{"seq":`) {
			t.Errorf("byte %d: %v", i, err)
		}
	}
}

func TestOtherFlawsOfAnExport(t *testing.T) {
	w, files := exported(t)
	rows := files.lines("payloads.jsonl")
	edit := func(name, pattern, instead string) folder {
		return files.with(name, regexp.MustCompile(pattern).ReplaceAllString(files[name], instead))
	}
	cases := map[string]folder{
		"its payload is missing":      files.with("payloads.jsonl", rows[1:]...),
		"repeated, out of order":      files.with("payloads.jsonl", rows[0], files["payloads.jsonl"]),
		"event 1 is bad: its payload": edit("payloads.jsonl", `","payload"`, `zz","payload"`),
		"event 3 is bad: its payload": files.with("payloads.jsonl", rows[0], strings.Replace(rows[1], `pay\"`, `fly\"`, 1)),
		"damaged or forged":           edit("checkpoint", "\n10\n", "\n9\n"),
		"unknown to this version":     edit("manifest.json", `"v": 1`, `"v": 2, "new": 1`),
		"do not vouch for":            edit("manifest.json", `"v": 1`, `"v": 1, "audited": true`),
		"does not describe":           edit("manifest.json", `"decisions": 4`, `"decisions": 5`),
		"begins another log":          files.with("checkpoint", string(must(w.Signer.Checkpoint(vault.Head{Key: w.Head.Key, LogID: "x", Size: 10, Peaks: w.Head.Peaks})))),
	}
	for _, name := range []string{"decisions.csv", "ocsf.jsonl", "cited.jsonl"} {
		cases["it holds "+name] = files.with(name, "planted")
	}
	for name := range files {
		cases["no file "+name] = maps.Clone(files)
		delete(cases["no file "+name], name)
	}
	for want, flawed := range cases {
		if _, err := flawed.verify(w.Signer.Key()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
}

func TestOnlyTheGivenKeyIsTrusted(t *testing.T) {
	w, files := exported(t)
	stranger, usurped := ledgertest.NewWriter(t).Signer, w.Head
	usurped.Key = stranger.Key()
	if _, err := files.verify(stranger.Key()); err == nil || !strings.Contains(err.Error(), "another key") {
		t.Errorf("under another key: %v", err)
	}
	if s, err := files.with("checkpoint", string(must(stranger.Checkpoint(usurped)))).verify(stranger.Key()); blamed(s, err) != 0 {
		t.Errorf("signed anew by another key: %v", err)
	}
}

// The example was sealed once, so it also shows that every build reads what an earlier one wrote.
func TestTheDocumentedExampleVerifies(t *testing.T) {
	_, example, _ := strings.Cut(string(must(os.ReadFile("../docs/sealed-format.md"))), "\n## Example\n")
	blocks := strings.Split(example, "```\n")
	key := strings.TrimSpace(blocks[1])
	origin, _, _ := strings.Cut(blocks[7], "\n")
	files := folder{"events.jsonl": blocks[3], "payloads.jsonl": blocks[5], "checkpoint": blocks[7], "manifest.json": fmt.Sprintf(
		`{"v":1,"workspace":"default","origin":%q,"key":%q,"events":3,"decisions":1,"payloads":1,"payloads_left_out":0,
		"from":"2026-05-27T09:00:00.000000Z","to":"2026-05-27T09:00:01.000000Z"}`, origin, key)}
	_, err := files.verify(key)
	ledgertest.Must(t, err)
}
