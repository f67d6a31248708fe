package report

import (
	"bytes"
	"encoding/csv"
	"os"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/limit"
)

func rowsOf(t *testing.T, r *rig) (rows []map[string]string) {
	t.Helper()
	records, err := csv.NewReader(bytes.NewReader(bytes.TrimPrefix(r.csv, []byte("\uFEFF")))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, cell := range record {
			row[records[0][i]] = cell
		}
		rows = append(rows, row)
	}
	return rows
}

func TestEachColumnHoldsItsMemberAndIsDocumented(t *testing.T) {
	r := newRig(t, "")
	r.call("billing", "refund", asks+`,"policy_set":"sha256:1","joined":true,"escalation_id":"E2","shadow_findings":[{"policy_id":"p","rule_id":"a"},{"policy_id":"p","rule_id":"b","decision":"allow"}]`+
		approval("E1")+underGrant("G"), importedOn, `,"request_id":"r-1"`)
	want := map[string]string{
		"time": "2026-06-01T09:00:00.000000Z", "seq": "101", "decision_id": idOf(101), "agent_id": "billing", "action_type": "refund", "session_id": "s-1",
		"request_id": "r-1", "by": "key:k09c", "decision": "escalate", "went_ahead": "true", "reasoning": "A person must approve this call.",
		"rules": "refunds/review (escalate)", "shadow_rules": "p/a (block) | p/b (allow)", "policy_set": "sha256:1", "escalation_id": "E2", "joined": "true",
		"on_escalate": "ask", "approval_id": "E1", "approved_by": "key:k11", "break_glass": "G", "import": "sha256:9a1c",
		"occurred_at": "2026-03-31T14:45:00.000000Z", "event_hash": r.prev.String(),
	}
	manual, err := os.ReadFile("../../docs/report.md")
	if err != nil {
		t.Fatal(err)
	}
	for column, got := range rowsOf(t, r)[0] {
		if got != want[column] || got == "" {
			t.Errorf("%s is %q, want %q", column, got, want[column])
		}
		if !bytes.Contains(manual, []byte("`"+column+"`")) {
			t.Errorf("docs/report.md lacks %s", column)
		}
	}
}

func TestNoCellCanBeAFormula(t *testing.T) {
	long := strings.Repeat("x", limit.ReportCellMaxBytes)
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@a": "'@a", "\ta": "'\ta", "\ra": "'\ra", "  =1": "'  =1", "\u3000\u00a0\u2003＝1": "'\u3000\u00a0\u2003＝1",
		"＋1": "'＋1", "－1": "'－1", "＠a": "'＠a", "\u200b=1": "<U+200B>=1", "\x00=1": "<U+0000>=1",
		"a;=1": "a;'=1", "a; \"=1": "a;' \"=1", "a\n=1": "a\n'=1", "a\t\t@b": "a\t\t'@b", "a\u202eb": "a<U+202E>b",
		`a,"b"`: `a,"b"`, "a-b=c; d": "a-b=c; d", "Zoë 請求": "Zoë 請求", long + "=1": long + "…",
	} {
		r := newRig(t, "")
		r.call(text, "t", allowed)
		if got := rowsOf(t, r)[0]["agent_id"]; got != want {
			t.Errorf("%.40q gives %.40q, want %.40q", text, got, want)
		}
	}
}
