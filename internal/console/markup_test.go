package console_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/servetest"
)

// marked would make an element or an attribute wherever it was not escaped.
func marked(what string) string { return `"' onx=1></textarea></title><blink>` + what + `</blink>&amp` }

func TestOtherPeoplesTextStaysText(t *testing.T) {
	t.Parallel()
	r := signedIn(t, servetest.Start(t), "admin", marked("holder"))
	var shown strings.Builder
	inspect := func(p *page) {
		t.Helper()
		for _, n := range elements(p.root) {
			_, handler := attribute(n, "onx")
			_, style := attribute(n, "style")
			if _, loaded := attribute(n, "src"); handler || style || n.Data == "blink" || n.Data == "style" || n.Data == "script" && !loaded {
				t.Fatalf("%s has a %s with %v", p.Request.URL, n.Data, n.Attr)
			}
		}
		if strings.ContainsRune(p.body, '\u202e') {
			t.Errorf("%s lets an agent turn its text around", p.Request.URL)
		}
		shown.WriteString(textOf(p.root))
	}

	schema := fmt.Sprintf(`{"type":"object","description":%q,"properties":{"note":{"type":"string","enum":[%q,"x"],"pattern":%q},%q:{"type":"number"}}}`,
		marked("schema"), marked("choice"), marked("pattern"), marked("path"))
	inspect(r.open("tools/register").press("Register", "Schema", schema, "Tool name", "send").shows("Registered."))
	inspect(r.open("agents").press("Save", "Agent", marked("agent"), "Departments", `"`+strings.ReplaceAll(marked("department"), `"`, `""`)+`"`))
	call := func(tool string) string {
		return fmt.Sprintf(`{"agent":%q,"session":%q,"tool":%q,"arguments":{"note":%q,"to":"a\u202eb",%q:1}}`, marked("agent"), marked("session"), tool, marked("choice"), marked("key"))
	}
	r.decide(call("send"))
	r.decide(call(marked("tool")))

	draft := r.open("build?tool=send").press("Check", "Mandate name", "notes", "What it is for", marked("description"), "Field", "note").
		press("Check", "Operator", "==").press("Check", "Value", marked("choice"), "Reason that the agent is given", marked("reason")).shows("Valid")
	inspect(draft)
	inspect(draft.press("Check", "Other settings, as YAML", fmt.Sprintf("%q: 1", marked("error"))).faults("Other settings, as YAML", "<blink>"))
	impact := draft.press("Run the backtest").shows("1 call of " + marked("agent"))
	inspect(impact)
	inspect(impact.press("Ratify").shows("Ratified"))
	inspect(r.open("escalations/"+r.decide(call("send"))["escalation_id"].(string)).press("Reject", "Your reason", marked("answer")))
	inspect(r.open("charter").press("Try the call", "Agent", marked("asker"), "Tool", "send"))
	inspect(r.open("decisions").press("Filter", "From", marked("time")).faults("From", ""))
	r.crawl(inspect)

	for _, what := range strings.Fields("holder schema choice pattern path agent department session tool key description reason answer asker") {
		if !strings.Contains(shown.String(), "<blink>"+what+"</blink>&amp") {
			t.Errorf("no page shows the %s", what)
		}
	}
	if !strings.Contains(shown.String(), `a\u202eb`) {
		t.Error("no page spells out the character that turns text around")
	}
}
