package mcp_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
)

func tool(name string) string { return `{"name":"` + name + `","inputSchema":{"type":"object"}}` }

func (r *rig) tools() string { return r.writ("tools", "list") }

func TestEveryPageIsRegisteredDespiteABadTool(t *testing.T) {
	r := newRig(t)
	client, server := r.between()
	client.ask(1, "tools/list", "{}")
	first := `{"tools":[` + tool("alpha") + `,{"name":"broken","inputSchema":{"type":1,"type":2}},7,` + tool("beta") + `],"nextCursor":""}`
	server.answer(server.hear(), first)
	client.hear(first)
	r.holds(r.tools(), "alpha", "beta")
	r.holds(r.log(), "was not registered", "tool=broken")

	server.answer(server.hear("tools/list"), first)
	server.answer(server.hear(`"cursor":""`), `{"tools":[`+tool("gamma")+`]}`)
	r.await("gamma", r.tools)
	client.nothingPassed(server)
}

func TestAChangedSchemaIsReported(t *testing.T) {
	for _, keyed := range []bool{false, true} {
		t.Run(map[bool]string{false: "in process", true: "with an agent's key"}[keyed], func(t *testing.T) {
			r := newRig(t)
			if keyed {
				r.through(func(w http.ResponseWriter, request *http.Request, writ http.Handler) { writ.ServeHTTP(w, request) })
			}
			client, server := r.between()
			server.notify("notifications/tools/list_changed", "{}")
			client.hear("list_changed")
			server.answer(server.hear("tools/list"), `{"tools":[`+strings.Replace(refund, "amount", "cents", 1)+`]}`)
			if r.await("schema has changed.* tool=refund version=2", r.log); !keyed {
				r.await("no longer fits its tool.* policy_id=refunds.*amount", r.log)
			}
			r.holds(r.writ("policies"), "amount")
			client.ask(1, "tools/call", `{"name":"refund","arguments":{"cents":500000}}`)
			client.hear(`"isError":true`)
		})
	}
}

func TestToolsThatWritMissedAreRegisteredLater(t *testing.T) {
	r := newRig(t)
	var up atomic.Bool
	r.through(func(w http.ResponseWriter, request *http.Request, writ http.Handler) {
		if up.Load() {
			writ.ServeHTTP(w, request)
		} else {
			unavailable(w)
		}
	})
	client, server := r.between()
	list := `{"tools":[` + tool("alpha") + `]}`
	client.ask(1, "tools/list", "{}")
	server.answer(server.hear(), list)
	client.hear(list)
	up.Store(true)
	client.refund(2, 5)
	server.answer(server.hear("tools/call"), done)
	server.answer(server.hear("tools/list"), list)
	r.await("alpha", r.tools)
}
