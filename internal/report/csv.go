package report

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// CSVHeader begins decisions.csv. Without the byte-order mark, Excel would not read it as UTF-8.
const CSVHeader = "\uFEFFtime,seq,decision_id,agent_id,action_type,session_id,request_id,by,decision,went_ahead,reasoning," +
	"rules,shadow_rules,policy_set,escalation_id,joined,on_escalate,approval_id,approved_by,break_glass,import,occurred_at,event_hash\r\n"

// AppendCSV appends a call's row, with its line end.
func AppendCSV(dst []byte, decided *events.Event, a *events.ActionProposed, d *events.DecisionMade) []byte {
	var approval events.Approval
	if d.Approval != nil {
		approval = *d.Approval
	}
	dst = strconv.AppendInt(append(appendTime(dst, decided.Time), ','), decided.Seq, 10)
	dst = appendCells(dst, decided.ID, a.AgentID, a.ActionType, a.SessionID, a.RequestID, a.By)
	dst = append(append(dst, ','), d.Decision.String()...)
	dst = strconv.AppendBool(append(dst, ','), d.WentAhead)
	dst = appendCells(dst, d.Reasoning, ruleList(d.Findings), ruleList(d.Shadow), d.PolicySet, d.EscalationID)
	dst = strconv.AppendBool(append(dst, ','), d.Joined)
	dst = append(appendCells(dst, d.Door, approval.EscalationID, approval.By, grantOf(d), a.Import), ',')
	if a.OccurredAt != nil {
		dst = appendTime(dst, *a.OccurredAt)
	}
	return append(hex.AppendEncode(append(dst, ','), decided.Hash[:]), "\r\n"...)
}

func appendTime(dst []byte, t events.Time) []byte {
	dst, _ = t.AppendText(dst) // a sealed time is in range, and any other is written all the same
	return dst
}

func ruleList(findings []events.Finding) string {
	var out strings.Builder
	for i, f := range findings {
		if i > 0 {
			out.WriteString(" | ")
		}
		out.WriteString(f.PolicyID + "/" + f.RuleID + " (" + f.Decision.String() + ")")
	}
	return out.String()
}

func appendCells(dst []byte, cells ...string) []byte {
	for _, cell := range cells {
		if dst = append(dst, ','); cell != "" {
			dst = append(appendCell(append(dst, '"'), cell), '"')
		}
	}
	return dst
}

// appendCell puts an apostrophe wherever a formula could begin. That is not only at the start: a
// spreadsheet that expects semicolons or tabs overlooks our quotes, and splits the cell.
func appendCell(dst []byte, cell string) []byte {
	full, atStart := len(dst)+limit.ReportCellMaxBytes, true
	for i, r := range cell {
		if len(dst) >= full {
			return append(dst, "…"...)
		}
		if atStart && beginsFormula(cell[i:], i == 0) {
			dst = append(dst, '\'')
		}
		switch atStart = r == ';' || r == '\t' || r == '\r' || r == '\n'; {
		case r == '"':
			dst = append(dst, `""`...)
		case unseen(r) && !atStart:
			dst = append(appendCodePoint(append(dst, '<'), r), '>')
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

func beginsFormula(text string, wholeCell bool) bool {
	for _, r := range text {
		switch r {
		case '=', '+', '-', '@', '＝', '＋', '－', '＠', '﹦', '﹢', '﹣', '﹫', '−':
			return true
		case '\t', '\r', '\n':
			return wholeCell // within one, what follows is looked at in its turn
		case ' ', '"', 0xA0, 0x1680, 0x202F, 0x205F, 0x3000:
		default:
			if r < 0x2000 || r > 0x200A { // the typographer's spaces
				return false
			}
		}
	}
	return false
}
