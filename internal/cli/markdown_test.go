package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

func TestTextStaysText(t *testing.T) {
	for text, want := range map[string]string{
		"@team <b> [a](b) #1": "`@team <b> [a](b) #1`",
		"a|b":                 "`a\\|b`",
		"`a`` @team":          "``` `a`` @team ```",
		"a\n\n# b":            "`a\\n\\n# b`",
		" a ":                 "`  a  `",
	} {
		m, cells := new(markdown), newTable("A")
		cells.add(text)
		if m.table(cells); m.text.String() != "| A |\n|---|\n| "+want+" |\n" {
			t.Errorf("%q became\n%s", text, &m.text)
		}
	}
	m := new(markdown)
	if m.remarks(nil, []string{"a\n```\n@team"}); m.text.String() != "```text\nNote: a\\n```\\n@team\n```\n" {
		t.Errorf("a note became\n%s", &m.text)
	}
}

func TestAReportQuotesNoCall(t *testing.T) {
	m := new(markdown)
	m.backtest(&workspace.Backtest{Policies: []string{"desk"}, Report: backtest.Report{Replayed: 1, Samples: []backtest.Sample{{
		DecisionID: "01J", AgentID: "till", ActionType: "refund", SessionID: "private", Arguments: []byte(`{"card":"private"}`),
		Findings: []events.Finding{{RuleID: "big", Reason: "private"}},
	}}}}, "all history")
	if got := m.text.String(); strings.Contains(got, "private") || !strings.Contains(got, "| `big` | `01J` |") {
		t.Error(got)
	}
}

func TestAReportFitsACommentWhereverItIsCut(t *testing.T) {
	for width := 1; width < markdownMaxRunes+50; width += 7 {
		r := &workspace.Application{Changed: true, Impact: &backtest.Report{Stricter: 1234}}
		for i := range 2000 {
			r.Policies = append(r.Policies, workspace.Ratification{
				PolicyID: fmt.Sprint("p", i), Changed: true, Impact: new(backtest.Report), Diff: []evaluator.Difference{{Kind: "added", Summary: strings.Repeat("é", width)}},
			})
		}
		m := new(markdown)
		m.application(r)
		got := m.text.String()
		if len(got) > limit.MarkdownMaxBytes || strings.Count(got, "\n```")%2 != 0 || !strings.HasSuffix(got, markdownCut) ||
			!strings.Contains(got, "**1,234 stricter**") || !strings.Contains(got, "1,950 more rows") {
			t.Fatalf("at width %d, %d bytes that end with\n%s", width, len(got), got[len(got)-400:])
		}
	}
}
