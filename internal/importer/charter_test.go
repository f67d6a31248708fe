package importer

import (
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
)

func TestEveryCharterFieldIsImported(t *testing.T) {
	for _, field := range events.CharterFields {
		spelling := strings.ToUpper(strings.ReplaceAll(field, "_", " "))
		for _, text := range []string{with(`"` + field + `":7`), head + "," + spelling + "\n" + goodRow + ",7\n"} {
			file, rows := mustCheck(t, text, options(t))
			if got := string(rows[0].Call.Payload); !strings.Contains(got, `"`+field+`":"7"`) || len(file.Notes) != 1 || !strings.Contains(file.Notes[0], field) {
				t.Errorf("%s gave %s and %q", text, got, file.Notes)
			}
		}
	}
}

func TestAFileMayMeanSomethingElseByTheirNames(t *testing.T) {
	for text, want := range map[string]string{
		with(`"model":{"name":"m"},"url":["u"],"operation":true,"tenant":null`):     ``,
		with(`"model":"a","Model":"b"`):                                             `,"model":"a"`,
		head + ",operation\n" + goodRow + "," + strings.Repeat("long ", 200) + "\n": ``,
		head + ",url,URL,arguments.note\n" + goodRow + ",a,b,c\n":                   `,"url":"a","metadata":{"arguments":{"note":"c"}}`,
	} {
		file, rows := mustCheck(t, text, options(t))
		if got := string(rows[0].Call.Payload); got != `{"agent_id":"a","action_type":"pay"`+want+`}` || !strings.Contains(strings.Join(file.Notes, ""), "Left out") {
			t.Errorf("%.80s gave %s and %q", text, got, file.Notes)
		}
	}
}
