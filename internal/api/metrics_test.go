package api_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestMetricsCountWhatWasDecidedAndAreAllInTheManual(t *testing.T) {
	r := newRig(t)
	for _, id := range []string{"first", "second", "second"} {
		r.ask(r.admin, "POST intercept", `{"agent":"till","tool":"look_up","request_id":"`+id+`"}`)
	}
	text := r.ask(r.admin, "GET /metrics", "").text
	for _, want := range []string{
		`writ_decisions_total{decision="allow",workspace="shop"} 2`, `writ_decisions_total{decision="block",workspace="shop"} 0`,
		`writ_decide_seconds_count{workspace="shop"} 3`, `writ_queue_calls{workspace="shop"} 0`, `writ_writer{workspace="shop"} 1`,
	} {
		if !strings.Contains(text, "\n"+want+"\n") {
			t.Errorf("the metrics lack %s", want)
		}
	}
	page := string(must(os.ReadFile("../../docs/production.md")))
	for _, m := range regexp.MustCompile(`# TYPE (writ_\w+)`).FindAllStringSubmatch(text, -1) {
		if !strings.Contains(page, "`"+m[1]+"`") {
			t.Errorf("docs/production.md lacks %s", m[1])
		}
	}
}
