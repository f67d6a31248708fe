package importer

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

type refusal struct {
	text string
	line int
	want string
}

func checkRefusals(t *testing.T, cases []refusal) {
	t.Helper()
	for _, c := range cases {
		got := refusals(t, c.text, options(t))
		if len(got) != 1 || got[0].File != "calls" || got[0].Line != c.line || !strings.Contains(got[0].Message, c.want) {
			t.Errorf("%.150q: got %.300v, want %q on line %d", c.text, fmt.Sprint(got), c.want, c.line)
		}
	}
}

func TestUnknownFormats(t *testing.T) {
	checkRefusals(t, []refusal{
		{"\n \n", 1, "empty"},
		{"\n[" + goodLine + "]", 2, "JSON array"},
		{"{\n  \"time\": 1\n}", 1, "several lines"},
		{"PK\x03\x04\xff", 1, "neither JSON Lines nor CSV"},
		{"title\nwhen;agent;tool\n", 2, `no column time: it has "when", "agent", "tool"`},
		{"// calls\n" + goodLine, 1, "not a JSON object"},
	})
}

func TestBadJSONLines(t *testing.T) {
	const above = goodLine + "\r\n\r\n"
	checkRefusals(t, []refusal{
		{above + goodLine[:20], 3, "not one whole JSON object"},
		{above + "[1]", 3, "not a list"},
		{above + with(`"agent":"b"`), 3, "repeated"},
		{above + with(`"Agent ID":"b"`), 3, "agent_id twice"},
		{above + with("\"session\":\"caf\xe9\""), 3, "UTF-8"},
		{above + `{"agent":"a","tool":"pay","ts":1}`, 3, `(it has "ts", which`},
		{above + `{"time":"` + day + `","tool":"pay"}`, 3, "no agent_id"},
		{above + `{"time":"soon","agent":"a","tool":"pay"}`, 3, `"soon" is not a time`},
		{above + with(`"decision":"maybe"`), 3, "not a verdict"},
		{above + with(`"decision":false`), 3, "not a verdict"},
		{above + with(`"arguments":[1]`), 3, "must be an object"},
		{above + with(`"arguments":"{a}"`), 3, "arguments is not JSON"},
		{above + with(`"arguments":{},"metadata":{"arguments":{}}`), 3, "keep one"},
		{above + with(`"arguments.amount":1`), 3, "one object"},
		{above + with(numbered(`"x%d":1,`, 50)+`"desision":"block"`), 3, `did you mean "decision"`},
	})
}

func TestBadCSV(t *testing.T) {
	const above = "title\n" + head + ",action_content\n" + goodRow + ",\"two\nlines\"\n\n"
	const amounts = head + ",arguments.amount\n" + goodRow + ","
	checkRefusals(t, []refusal{
		{head + ",agent_id\n", 1, `"agent" and "agent_id" mean the same`},
		{head + ",arguments.a,Arguments.A\n", 1, "mean the same"},
		{head + ",argumnts\n", 1, `did you mean "arguments"`},
		{head + ",arguments.a..b\n", 1, "not a path"},
		{head + ",arguments.tags[]\n", 1, "reaches into a list"},
		{head + ",caf\xe9\n", 1, "not UTF-8"},
		{above + goodRow + ",caf\xe9\n", 6, "not UTF-8"},
		{above + goodRow + ",a,b\n", 6, "5 cells and the header has 4"},
		{above + goodRow + ",a\"b\n" + goodRow + "\n", 6, "double those inside"},
		{above + goodRow + ",\"open\n" + goodRow + "\n", 6, "quote"},
		{above + goodRow, 6, "ends in the middle"},
		{above + ",a,pay,\n", 6, "no time"},
		{above + day + ",a,,\n", 6, "no action_type"},
		{above + "01/02/2026,a,pay,\n", 6, "--date-order"},
		{above + "03.31.2026,a,pay,\n", 6, "--date-order"},
		{"time\tagent\ttool\n" + day + "\ta\t\"pay\n" + day + "\ta\tpay\n", 2, "never closed"},
		{head + ",arguments.n\n" + day + ",a,other,1", 2, `"other" is not registered`},
		{head + ",arguments.urgent\n" + goodRow + ",maybe", 2, `"arguments.urgent": the tool's schema wants a boolean`},
		{head + ",arguments.tags\n" + goodRow + ",a b", 2, "written as JSON"},
		{head + ",arguments.note,arguments\n" + goodRow + `,a,"{""note"":1}"`, 2, "already gives"},
		{head + ",arguments.note,arguments.note.x\n" + goodRow + ",a,b", 2, "already gives"},
		{amounts + "1.234\n" + goodRow + ",\"1,5\"\n" + goodRow + ",2", 3, `both "1,5" and "1.234"`},
		{amounts + "1.234.567\n" + goodRow + ",1.234", 3, "--decimal"},
	})
}

func TestLimits(t *testing.T) {
	nest := func(levels int) string { return strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels) }
	content := func(size int) string { return with(`"action_content":"` + strings.Repeat("x", size) + `"`) }
	wide := func(cells int) string {
		return head + numbered(",arguments.a%d", cells) + "\n" + goodRow + strings.Repeat(",x", cells)
	}
	const room = limit.CallMaxBytes - len(`{"agent_id":"a","action_type":"pay","action_content":""}`)
	for _, text := range []string{
		content(room), with(`"arguments":` + nest(limit.CallMaxLevels-2)), with(`"session":"` + strings.Repeat("s", limit.NameMaxBytes) + `"`),
		wide(limit.ImportRowMaxCells), head + strings.Repeat(",", limit.ImportMaxColumns-3),
	} {
		mustCheck(t, text, options(t))
	}
	checkRefusals(t, []refusal{
		{content(room + 1), 1, "limit of 1 MiB"},
		{content(lineMaxBytes), 1, "limit of 1 MiB"},
		{goodLine + "\n" + content(lineMaxBytes) + "\n" + goodLine, 2, "limit of 1 MiB"},
		{head + "\n" + goodRow + "\n\n\n" + day + ",a,\"" + strings.Repeat(goodRow+"\n", rowMaxBytes/10), 5, "quote is never closed"},
		{head + "\n\n" + strings.Repeat("x", 2*rowMaxBytes), 3, "limit of 1 MiB"},
		{with(`"arguments":` + nest(limit.CallMaxLevels-1)), 1, "limit of 64 levels"},
		{head + ",arguments" + strings.Repeat(".a", limit.CallMaxLevels+1), 1, "too deep"},
		{with(`"session":"` + strings.Repeat("s", limit.NameMaxBytes+1) + `"`), 1, "256"},
		{wide(limit.ImportRowMaxCells + 1), 2, "limit of 1000 argument columns"},
		{head + strings.Repeat(",", limit.ImportMaxColumns-2), 1, "limit of 16384 columns"},
		{strings.Repeat("title\n", limit.ImportMaxTitleLines+1) + head, 1, "neither JSON Lines nor CSV"},
	})
}

func TestTheCheckStopsAtTheLimitOfErrors(t *testing.T) {
	for _, first := range []string{goodLine, head} {
		got := refusals(t, first+strings.Repeat("\nbad", 100), Options{})
		if len(got) != limit.ImportMaxErrors || got[len(got)-1].Line != limit.ImportMaxErrors+1 {
			t.Errorf("after %s: %v", first, got)
		}
	}
}

func TestTheLimitOfAgents(t *testing.T) {
	_, err := Check(strings.NewReader(head+numbered("\n2026-03-31T00:00:00Z,a%d,pay", limit.AgentsMaxCount+1)), Options{})
	if !errors.Is(err, fault.AtCapacity) || !strings.Contains(err.Error(), fmt.Sprint("line ", limit.AgentsMaxCount+2)) {
		t.Error(err)
	}
}

func TestWhatWouldBeSealedWronglyForGoodIsRefused(t *testing.T) {
	const head = "time\tagent\ttool\t"
	checkRefusals(t, []refusal{
		{head + "arguments.amount\n13.11.2026\ta\tpay\t12.500\n", 2, "dates with points"},
		{head + "arguments.amount\n12/13/26\ta\tpay\t1\n", 2, "two digits"},
		{head + "arguments.amount\n46357.5\ta\tpay\t1\n", 2, "spreadsheet"},
		{head + "Amount\n" + day + "\ta\tping\t\n" + day + "\ta\tpay\t5\n", 3, "name such a column arguments.amount"},
		{`{"time":"` + day + `","agent":"a","tool":"pay","amount":5}`, 1, "inside arguments"},
	})
	file, err := Check(strings.NewReader(head+"note\targuments\n"+day+"\ta\tpay\tx\t\n"+day+"\ta\tpay\tx\t{\"amount\":5}\n"), options(t))
	if err != nil {
		t.Fatalf("a spare column beside arguments: %v", err)
	}
	file.Close()
}
