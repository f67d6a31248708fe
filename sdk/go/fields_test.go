package writ_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	writ "github.com/writ-ledger/writ/sdk/go"
)

func TestACallCarriesEveryCharterField(t *testing.T) {
	r, c := newRig(t), call("1")
	for _, name := range events.CharterFields {
		must(0, json.Unmarshal(fmt.Appendf(nil, `{%q:%[1]q}`, name), &c.Fields))
	}
	r.fail("intercept", rewrite(200, `"ok":true`, `"ok":true,"evidence":{"role":"clerk","items":[]}`))
	if got := must(r.client.Intercept(t.Context(), c)); string(got.Evidence) != `{"role":"clerk","items":[]}` {
		t.Errorf("the evidence is %s", got.Evidence)
	}
	must(r.client.Preflight(t.Context(), c))
	for _, name := range events.CharterFields {
		if r.field("intercept", name)[0] != name || !strings.Contains(r.field("preflight", "steps")[0], name) {
			t.Errorf("%s was not sent", name)
		}
	}
}

func TestAGuardAsksForTheFieldsOfEachCall(t *testing.T) {
	r := newRig(t)
	tool := guard[refund](r, writ.Spec{Tool: "refund", Fields: func(_ context.Context, arguments any) writ.Fields {
		return writ.Fields{TaskID: "t" + arguments.(refund).Amount.String()}
	}})
	must(tool(t.Context(), dollars("1")))
	must(tool(t.Context(), dollars("2")))
	if got := fmt.Sprint(r.field("intercept", "task_id")); got != "[t1 t2]" {
		t.Errorf("sent %s", got)
	}
}

func TestTheCallAndItsOutcomeCarryTheTrace(t *testing.T) {
	const parent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
	r, heard := newRig(t), make(chan string, 2)
	for _, route := range []string{"intercept", "outcome"} {
		r.fail(route, func(w http.ResponseWriter, request *http.Request, real http.Handler) {
			heard <- request.Header.Get("Traceparent") + request.Header.Get("Tracestate")
			real.ServeHTTP(w, request)
		})
	}
	must(guard[refund](r, writ.Spec{Tool: "refund"})(writ.WithTrace(t.Context(), parent, "no\nheader"), dollars("1")))
	if call, outcome := <-heard, <-heard; call != parent || outcome != parent {
		t.Errorf("sent %q and %q", call, outcome)
	}
}
