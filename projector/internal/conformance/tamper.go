package conformance

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

// A tampering is done to the store of everything. One that has no statement for a dialect cannot be done there.
type tampering struct {
	both, sqlite, clickHouse string
	want                     string // as describe writes it; "…" stands for any more
}

var change = regexp.MustCompile(`(?:(UPDATE) (\w+) SET|(DELETE) FROM (\w+))`)

func (t tampering) in(dialect string) string {
	if dialect == "SQLite" {
		return cmp.Or(t.sqlite, t.both)
	}
	return change.ReplaceAllString(cmp.Or(t.clickHouse, t.both), "ALTER TABLE $2$4 $1$3")
}

const (
	decisionColumns = "workspace, seq, decision_id, time, agent_id, session_id, request_id, action_type, decision, went_ahead, imported, arguments, escalation_id, approval_id"
	copyEvent       = "INSERT INTO event_rows SELECT %d, hash, line FROM event_rows WHERE seq = 0"
	copyRow         = "INSERT INTO %s SELECT * REPLACE (%s) FROM (SELECT * FROM %[1]s WHERE seq = %[3]d)"
)

// redefine gives the view decisions another definition, in which honest is what it had.
func redefine(definition, want string) tampering {
	return tampering{
		sqlite:     "CREATE TABLE honest AS SELECT * FROM decisions; DROP VIEW decisions; CREATE VIEW decisions AS " + definition,
		clickHouse: "RENAME TABLE decisions TO honest; CREATE VIEW decisions AS " + definition,
		want:       want,
	}
}

func selectWith(column, expression string) string {
	return "SELECT " + strings.Replace(decisionColumns, column, expression+" AS "+column, 1) + " FROM honest"
}

var tamperings = map[string]tampering{
	"a verdict": {sqlite: "UPDATE call_rows SET decision = 'allow', went_ahead = 1 WHERE seq = 4", clickHouse: "UPDATE call_rows SET verdict = 2, went_ahead = 1 WHERE seq = 4",
		want: "decisions 4 changed decision went_ahead"},
	"an argument": {sqlite: "UPDATE call_rows SET payload = replace(payload, '1.50', '1.5') WHERE 1", clickHouse: "UPDATE call_rows SET arguments = replace(arguments, '1.50', '1.5') WHERE 1",
		want: "decisions 2 changed arguments"},
	"a text made a blob":           {sqlite: "UPDATE call_rows SET agent_id = CAST(agent_id AS BLOB) WHERE seq = 2", want: "decisions 2 changed agent_id"},
	"one of two findings":          {both: "UPDATE call_rows SET findings = replace(findings, 'banned', 'fine') WHERE 1", want: "findings 4 changed reason"},
	"findings that cannot be read": {both: "UPDATE call_rows SET findings = 'junk' WHERE seq = 4", want: "findings - changed; calls 4 changed findings"},
	"an outcome":                   {both: `UPDATE event_rows SET line = replace(line, '"ok"', '"error"') WHERE seq = 12`, want: "events 12 changed line; outcomes 12 changed status"},
	"a receipt":                    {clickHouse: "UPDATE call_rows SET action_line = '{}' WHERE seq = 2", want: "receipts 2 changed action_line action_hash"},
	"a call deleted":               {both: "DELETE FROM call_rows WHERE seq = 6", want: "decisions 6 removed; findings 6 removed; receipts 6 removed"},
	"the last event deleted":       {both: "DELETE FROM event_rows WHERE seq = 15", want: "events 15 removed"},
	"a negative seq":               {sqlite: fmt.Sprintf(copyEvent, -1), clickHouse: fmt.Sprintf(copyRow, "event_rows", "-1 AS seq", 0), want: "events -1 added"},
	"a seq past the ledger":        {sqlite: fmt.Sprintf(copyEvent, 1<<63-1), want: "events 9223372036854775807 added"},
	"a call under another time":    {clickHouse: fmt.Sprintf(copyRow, "call_rows", "micros + 1 AS micros", 2), want: "decisions 2 added; receipts 2 added"},

	"a payload beside its arguments": {both: `UPDATE call_rows SET payload = replace(payload, '"s1"', '"s9"') WHERE 1`, want: "calls 2 changed payload"},
	"what a filter goes by":          {both: "UPDATE call_rows SET action_key = 'other' WHERE seq = 2", want: "calls 2 changed action_key"},
	"what a sieve goes by":           {clickHouse: "UPDATE call_rows SET standing = 2, policy_ids = ['x'] WHERE seq = 6", want: "calls 6 changed standing policy_ids"},
	"a copy that the views pass over": {clickHouse: "SYSTEM STOP MERGES call_rows; " + fmt.Sprintf(copyRow, "call_rows", "'eve' AS agent_id", 2) +
		"; INSERT INTO call_rows SELECT * FROM call_rows WHERE seq = 2 AND agent_id = 'ann'", want: "calls 2 added"},
	"an index that lacks a call": {sqlite: "DROP INDEX calls_by_time; CREATE INDEX calls_by_time ON call_rows (time) WHERE seq <> 4; PRAGMA writable_schema = ON; " +
		"UPDATE sqlite_schema SET sql = 'CREATE INDEX calls_by_time ON call_rows (time)' WHERE name = 'calls_by_time'", want: "calls - changed"},
	"an index dropped":    {sqlite: "DROP INDEX calls_by_agent", want: "calls - changed"},
	"a finding's key":     {sqlite: "DELETE FROM finding_keys WHERE seq = 6", want: "calls 6 removed…"},
	"a tally's verdicts":  {sqlite: "UPDATE tallies SET counts = x'0100000302000000' WHERE kind = 'agent' AND total = 3", want: "tallies - changed"},
	"a tally's total":     {sqlite: "UPDATE tallies SET total = total + 1", want: "tallies - changed"},
	"a tally of junk":     {sqlite: "UPDATE tallies SET counts = x'ff'", want: "tallies - changed"},
	"a tally moved":       {sqlite: "UPDATE tallies SET start = start + 9 * step WHERE kind = 'rule'", want: "tallies - changed"},
	"a tally deleted":     {sqlite: "DELETE FROM tallies WHERE import = 'sha256:01'", want: "tallies - changed"},
	"a tally's name":      {sqlite: "UPDATE tally_names SET id = 'eve' WHERE id = 'bob'", want: "tallies - changed"},
	"the tallies dropped": {sqlite: "DROP TABLE tallies", want: "tallies - changed"},
	"a case":              {both: "UPDATE case_rows SET payload = '{}' WHERE 1", want: "cases 13 changed payload"},
	"an import undone": {sqlite: "DELETE FROM finished_imports", clickHouse: "DELETE FROM import_rows WHERE 1",
		want: "decisions 8 removed; findings 8 removed; receipts 8 removed; decisions 10 removed; findings 10 removed; receipts 10 removed; imports 11 removed"},
	"an import finished": {sqlite: "INSERT INTO finished_imports VALUES ('sha256:02', 11)", clickHouse: fmt.Sprintf(copyRow, "import_rows", "'sha256:02' AS hash", 11),
		want: "imports 11 added; decisions 15 added; findings 15 added; receipts 15 added"},

	"a view that hides a row":   redefine("SELECT * FROM honest WHERE agent_id <> 'bob'", "decisions 4 removed"),
	"a view that repeats a row": redefine("SELECT * FROM honest UNION ALL SELECT * FROM honest WHERE seq = 4", "decisions 4 added"),
	"a view without a seq":      redefine(selectWith("seq", "nullif(seq, 4)"), "…decisions - added…"),
	"a view past the ledger":    redefine(selectWith("seq", "CASE seq WHEN 4 THEN 99 ELSE seq END"), "decisions 4 removed; decisions 99 added"),
	"a view with a NULL":        redefine(selectWith("agent_id", "nullif(agent_id, 'bob')"), "decisions 4 changed agent_id"),
	"a view that leaks":         redefine(selectWith("decision_id", "arguments"), "decisions 2 changed decision_id…"),
	"a view of other columns":   redefine("SELECT "+strings.Replace(decisionColumns, "went_ahead", "1 AS approved", 1)+" FROM honest", "decisions - changed went_ahead approved"),
	"a view dropped":            {both: "DROP VIEW outcomes", want: "outcomes - removed"},
	"a view made a table": {sqlite: "CREATE TABLE t AS SELECT * FROM outcomes WHERE 0; DROP VIEW outcomes; ALTER TABLE t RENAME TO outcomes",
		clickHouse: "CREATE TABLE t ENGINE = Memory AS SELECT * FROM outcomes WHERE 0; DROP VIEW outcomes; RENAME TABLE t TO outcomes", want: "outcomes 12 removed"},
	"a table dropped": {both: "DROP TABLE call_rows", want: "decisions - removed; findings - removed; receipts - removed; calls - removed"},

	"a watermark's size lowered": {sqlite: "UPDATE watermark SET size = 15", clickHouse: "CREATE TABLE t ENGINE = Memory AS SELECT * FROM watermark_rows; " +
		"TRUNCATE TABLE watermark_rows; INSERT INTO watermark_rows SELECT workspace, generation, 15, head FROM t", want: "watermark - changed…"},
	"a watermark past the ledger": {sqlite: `UPDATE watermark SET size = 99, head = replace(head, '"size":16', '"size":99')`,
		clickHouse: `INSERT INTO watermark_rows SELECT workspace, generation, 99, replace(head, '"size":16', '"size":99') FROM watermark_rows`, want: "watermark - changed"},
	"a watermark's tree": {sqlite: `UPDATE watermark SET head = json_set(head, '$.peaks', json('[]'))`,
		clickHouse: `UPDATE watermark_rows SET head = replaceRegexpOne(head, '"peaks":.*', '"peaks":[]}') WHERE 1`, want: "watermark - changed"},
	"a watermark of junk":  {sqlite: "UPDATE watermark SET head = 'junk'", clickHouse: "UPDATE watermark_rows SET head = 'junk' WHERE 1", want: "watermark - changed"},
	"a watermark deleted":  {sqlite: "DELETE FROM watermark", want: "watermark - removed; events 0 changed workspace…"},
	"a watermark dropped":  {sqlite: "DROP TABLE watermark", clickHouse: "DROP TABLE watermark_rows", want: "watermark - removed; events - removed…"},
	"the last generation":  {clickHouse: "INSERT INTO watermark_rows SELECT workspace, 18446744073709551615, size, head FROM watermark_rows", want: "watermark - changed; events 0 removed…"},
	"rows laid in the way": {clickHouse: fmt.Sprintf(copyRow, "call_rows", "generation + 4294967296 AS generation, 1 AS micros", 2) + "; DROP VIEW outcomes", want: "outcomes - removed"},
}

// tamper checks that a change is named, that naming it mends nothing, and that a rebuild does.
func (s *suite) tamper(statements, want string) {
	s.everything()
	s.project()
	ledgertest.Must(s, s.backend.Exec(statements))
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(want), "…", ".*") + "$")
	for range 2 {
		c := s.compare(s.log)
		if got := describe(c); !pattern.MatchString(got) || c.Total != int64(len(c.Differences)) {
			s.Fatalf("%d differences: %s\nwant %s", c.Total, got, want)
		}
		for _, d := range c.Differences {
			if d.DecisionID != "" && len(d.DecisionID) != len(s.w.Events()[2].ID) {
				s.Errorf("a difference quotes %s", d.DecisionID)
			}
		}
	}
	if strings.Contains(statements, "STOP MERGES") {
		ledgertest.Must(s, s.backend.Exec("SYSTEM START MERGES call_rows"))
	}
	s.store = s.open()
	ledgertest.Must(s, s.store.Clear(s.Context()))
	s.project()
	if c := s.expectSound(s.log); c.Events != s.w.Head.Size {
		s.Errorf("after a rebuild, %d events are shown", c.Events)
	}
}
