package importer

import (
	"crypto/sha256"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/when"
	"github.com/writ-ledger/writ/schemas"
)

const (
	day      = "2026-03-31"
	head     = "time,agent,tool"
	goodRow  = day + ",a,pay"
	goodLine = `{"time":"` + day + `","agent":"a","tool":"pay"}`
)

// with returns goodLine with more members.
func with(members string) string { return goodLine[:len(goodLine)-1] + "," + members + "}" }

func options(t testing.TB) Options {
	t.Helper()
	tools, _, err := schemas.Read("pay.yaml", []byte(`properties:
  amount: {type: number}
  count: {type: integer}
  urgent: {type: boolean}
  note: {type: string}
  tags: {type: array}
  either: {type: [string, number]}
  payee: {properties: {IBAN: {type: string}}}`), "pay")
	if err != nil {
		t.Fatal(err)
	}
	o := Options{Name: "calls", Tools: schemas.Registry{}}
	o.Tools.Put(tools[0])
	return o
}

func mustCheck(t testing.TB, text string, o Options) (*File, []*Row) {
	t.Helper()
	file, err := Check(strings.NewReader(text), o)
	if err != nil {
		t.Fatalf("%.200q: %v", text, err)
	}
	t.Cleanup(file.Close)
	var rows []*Row
	for row, err := range file.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		rows = append(rows, row)
	}
	return file, rows
}

func describe(t testing.TB, text string, o Options) string {
	t.Helper()
	_, rows := mustCheck(t, text, o)
	var lines []string
	for _, row := range rows {
		tree, err := row.Call.Tree()
		if err != nil {
			t.Fatal(err)
		}
		lines = append(lines, fmt.Sprintf("%s %s %s", row.Time, row.Decision, tree.Canonical()))
	}
	return strings.Join(lines, "\n")
}

func refusals(t *testing.T, text string, o Options) []source.Diagnostic {
	t.Helper()
	file, err := Check(strings.NewReader(text), o)
	if file != nil || !errors.Is(err, fault.Malformed) {
		t.Fatalf("%.200q: got %v, want a refusal", text, err)
	}
	return source.ErrorsIn(err)
}

func TestSpellingsOfOneCall(t *testing.T) {
	const want = `2026-03-31T14:30:00.000000Z block {"action_type":"pay","agent_id":"7","metadata":{"arguments":{"amount":1.5}},"session_id":"s"}`
	const header, row = "time,agent,tool,session,decision,arguments.amount", "2026-03-31 14:30,7,pay,s,block,1.5"
	for _, text := range []string{
		`{"time":"2026-03-31T16:30:00+02:00","agent":"7","tool":"pay","session":"s","decision":"block","arguments":{"amount":1.5}}`,
		`{"Time":1774967400,"agentId":7,"action_type":"pay","session_id":"s","decision":"BLOCK","request_id":null,"metadata":{"arguments":{"amount":1.5}}}`,
		"\ufeff\r\n" + `{"time":"1774967400000","agent":7,"tool":"pay","session":"s","decision":"block","arguments":"{\"amount\":1.5}"}` + "\r\n\r\n",
		header + "\n" + row,
		"\ufeff" + header + "\r\n" + row + "\r\n",
		header + "\r" + row + "\r",
		"Calls in March,,\n\n" + header + "\n,,,,,\n\n" + row + ",,\n" + header + "\n",
		strings.Repeat("title\n", limit.ImportMaxTitleLines) + header + "\n" + row,
		strings.ReplaceAll(header+"\n"+row, ",", "|"),
		strings.ReplaceAll(header+"\n"+row, ",", ", "),
		"sep=;\nTIME;Agent ID;Action-Type;Session;Decision;Arguments.Amount\n31.03.2026 14:30;7;pay;s;Block;1,5",
		",tool,decision,session,agent,time,metadata.arguments\n0,pay,block,s,7,\"3/31/2026, 2:30 PM\",\"{\"\"amount\"\":\n1.5}\"",
		"time\tagent\ttool\tsession\tdecision\targuments\n31 Mar 2026 14:30\t7\tpay\ts\tblock\t{\"amount\": 1.5}",
		header + ",arguments\n" + row + ",null",
		header + ",request_id\n" + row + "\n",
	} {
		if got := describe(t, text, options(t)); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestCSVEqualsJSONLines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	var jsonl strings.Builder
	whole := [][]string{{"time", "agent", "tool", "decision", "arguments"}}
	typed := [][]string{{"time", "agent", "tool", "decision", "arguments.amount", "arguments.urgent", "arguments.note"}}
	for range 200 {
		at := time.Unix(1_770_000_000+random.Int64N(1e7), 0).UTC().Format(time.RFC3339)
		agent, verdict, urgent := pick("a", "Zoë", "b,c"), pick("allow", "escalate", "block"), pick("true", "false")
		amount := fmt.Sprintf("%d.%02d", random.Int64()>>random.IntN(63), random.IntN(100))
		note := value.Text(pick("007", "true", `say "no"`, "a;b|c,d", "two\nlines", " padded ", "😀"))
		arguments := fmt.Sprintf(`{"amount":%s,"urgent":%s,"note":%s}`, amount, urgent, note.AppendJSON(nil))
		fmt.Fprintf(&jsonl, `{"time":%q,"agent":%q,"tool":"pay","decision":%q,"arguments":%s}`+"\n", at, agent, verdict, arguments)
		whole = append(whole, []string{at, agent, "pay", verdict, arguments})
		typed = append(typed, []string{at, agent, "pay", verdict, amount, urgent, note.Text})
	}
	want := describe(t, jsonl.String(), options(t))
	for _, separator := range ",;\t|" {
		for _, records := range [][][]string{whole, typed} {
			var text strings.Builder
			w := csv.NewWriter(&text)
			w.Comma = separator
			if err := w.WriteAll(records); err != nil {
				t.Fatal(err)
			}
			if describe(t, text.String(), options(t)) != want {
				t.Errorf("the columns %q with %q give other calls", records[0], separator)
			}
		}
	}
}

func TestSummary(t *testing.T) {
	text := head + ",cost,arguments.extra\n2026-03-02,b,pay,1,x\n2026-03-01,a,pay,2,\n2026-03-03,b,pay,3,\n"
	f, rows := mustCheck(t, text, options(t))
	got := fmt.Sprintln(f.Calls, f.First, f.Last, f.Agents(), f.HasRequestIDs, rows[0].Decision, f.Notes)
	const want = `3 2026-03-01T00:00:00.000000Z 2026-03-03T00:00:00.000000Z [a b] false allow [Left out, since a call has no such field: "cost". A verdict goes in decision, and arguments in arguments or arguments.<path>. Kept as text, since the tool's schema has no such argument: "arguments.extra".]`
	if got != want+"\n" || f.Hash != fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) {
		t.Error(got, f.Hash)
	}
	if f, _ := mustCheck(t, head+"\n", Options{}); f.Calls != 0 {
		t.Errorf("a header alone has %d calls", f.Calls)
	}
}

func TestTheTemporaryFileShowsNoArgument(t *testing.T) {
	file, rows := mustCheck(t, with(`"arguments":{"pin":"private"}`), Options{})
	spooled, err := io.ReadAll(io.NewSectionReader(file.spool, 0, limit.MiB))
	if err != nil || len(spooled) == 0 || strings.Contains(string(spooled), "private") || !strings.Contains(string(rows[0].Call.Payload), "private") {
		t.Errorf("%q gave %s: %v", spooled, rows[0].Call.Payload, err)
	}
}

func TestDateOrder(t *testing.T) {
	for order, want := range map[when.Order]string{when.DayFirst: "2026-02-01", when.MonthFirst: "2026-01-02"} {
		if got := describe(t, head+"\n01/02/2026,a,pay", Options{DateOrder: order}); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s", order, got)
		}
	}
	refusals(t, goodLine, Options{DateOrder: "ymd"})
	refusals(t, goodLine, Options{Decimal: "dot"})
}

func TestRetries(t *testing.T) {
	f, rows := mustCheck(t, strings.Join([]string{
		with(`"request_id":"r","arguments":{"a":1,"b":2}`),
		`{"time":"2026-04-01","tool":"pay","agent_id":"a","request_id":"r","arguments":{"b":2.0,"a":1}}`,
		with(`"request_id":"s","arguments":{"a":1,"b":2}`),
		with(`"request_id":"r","arguments":{"a":1,"b":3}`),
		`{"time":"2026-04-01","tool":"pay","agent":"other","request_id":"r","arguments":{"a":1,"b":2}}`,
		with(`"request_id":"s","arguments":{"a":1,"b":2}`),
	}, "\n"), Options{})
	repeats, err := NewRepeats(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer repeats.Close()
	var got []bool
	for _, row := range rows {
		seen, err := repeats.Seen(row.Call.RequestID, row.Fingerprint)
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, seen)
	}
	if !f.HasRequestIDs || !slices.Equal(got, []bool{false, true, false, false, false, true}) {
		t.Error(f.HasRequestIDs, got)
	}
}

func TestAFailedReadIsNoShortFile(t *testing.T) {
	broken := errors.New("broken")
	for _, text := range []string{"", goodLine + "\n", head + "\n" + goodRow + "\n", head + "\n\"x"} {
		if file, err := Check(io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken)), Options{}); file != nil || !errors.Is(err, broken) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzCheck(f *testing.F) {
	for _, seed := range []string{
		with(`"request_id":1,"arguments":"{}"`), head + ",arguments.amount,arguments.payee.iban\n" + goodRow + `,"(1,5)",x`,
		"title\ntime\tagent\ttool\targuments\n" + day + "\ta\tpay\t{\"a\":1}\n", head + "\n\"", "\xff\xfe{\x00",
	} {
		f.Add([]byte(seed))
	}
	o := options(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Check(strings.NewReader(string(data)), o)
		if err != nil {
			if found := source.ErrorsIn(err); len(found) == 0 || found[0].Line < 1 || found[0].Line > len(data)+1 {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		defer file.Close()
		for row, err := range file.Rows() {
			if err == nil {
				_, err = row.Call.Tree()
			}
			if err != nil || row.Time < file.First || row.Time > file.Last {
				t.Fatalf("%+v: %v", row, err)
			}
		}
	})
}

func TestArgumentsHeldAsTextInsideMetadataAreRead(t *testing.T) {
	const line = `{"time":"2026-03-01","agent":"a","tool":"t","metadata":{"arguments":%s}}`
	for given, want := range map[string]string{`"{\"n\":5}"`: `{"n":5}`, `"--force"`: `{"arguments":"--force"}`} {
		file, err := Check(strings.NewReader(fmt.Sprintf(line, given)), Options{})
		if err != nil || file.Calls != 1 {
			t.Fatalf("%s: %v", given, err)
		}
		for row, err := range file.Rows() {
			if err != nil {
				t.Fatal(err)
			}
			if got, err := row.Call.Arguments(); string(got) != want {
				t.Errorf("%s gives the arguments %s (%v), not %s", given, got, err, want)
			}
		}
		file.Close()
	}
}
