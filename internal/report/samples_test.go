package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
)

// story has one of everything, over the month of June.
func story(t testing.TB, agentID string, daily func(r *rig, day int)) *rig {
	r, source := newRig(t, agentID), sources(t)
	const emergency = `"charter_id":"release","agent_id":"coder","task_id":"outage"`

	r.citing, r.now = true, at("2026-04-14 10:12")
	r.ratify("refunds", 3, source["refunds"], "Ada Okafor", "")
	r.ratify("airport", 1, source["airport"], "Ada Okafor", "")
	r.ratify("release", 1, source["release"], "Tomás Reyes", "commit 4be19d0")
	r.now = at("2026-05-31 23:40")
	r.event("policy.paused", `"policy_id":"airport","by":"user:ops"`)
	early := r.event("action.proposed", `"agent_id":"billing","action_type":"refund"`)
	r.citing = false

	for d := range 30 {
		r.now = at("2026-06-01 00:10") + day*events.Time(d)
		switch d {
		case 0:
			r.resolve(early, "approved", "Mei Lindqvist", "Checked with the customer.")
			r.call("billing", "refund", allowed+approval(early), `,"request_id":"r-1"`)
			r.call("billing", "refund", allowed+approval(idOf(7)))
			r.event("policy.resumed", `"policy_id":"airport","by":"user:ops"`)
		case 3:
			r.call("billing", "refund", allowed, importedOn)
			r.call("legacy", "refund", `"decision":"block"`, importedOn)
			r.event("import.finished", `"import":"sha256:9a1c","name":"march.csv","calls":2,"by":"user:ada"`)
		case 8:
			r.ratify("refunds", 1, strings.Replace(source["refunds"], `"rules"`, `"mode":"shadow","rules"`, 1), "Ada Okafor", "A trial.")
			r.ratify("guards", 1, source["guards"], "Tomás Reyes", "")
			r.call("billing", "refund", allowed+`,"shadow_findings":`+review)
		case 11:
			id := r.call("billing", "refund", opens)
			r.call("billing", "refund", waits+`,"joined":true,"escalation_id":"`+id+`"`)
			r.resolve(id, "rejected", "Sam Whitlock", "The order was refunded last week.")
			r.resolve(r.call("returns", "refund", opens), "approved", "Mei Lindqvist", "Damaged in transit.")
			r.call("returns", "refund", opens)
			r.call("claude", "Bash", asks)
			r.call("claude", "Bash", blocked("guards", "no-deletes")+`,"on_escalate":"fallback"`)
		case 15:
			r.ratify("refunds", 4, strings.Replace(source["refunds"], "500}", "300}", 1), "Ada Okafor", "Audit finding 12: a lower threshold.")
			r.event("policy.retired", `"policy_id":"refunds","shadow":true,"by":"key:k7f2"`)
			r.ratify("bank", 1, source["bank"], "Ada Okafor", "")
		case 19:
			id := r.event("breakglass.requested", emergency+`,"reason":"The site is down.","by":"key:k09c","role":"author"`)
			r.now += 2 * minute
			r.event("breakglass.opened", `"grant_id":%q,`+emergency+`,"reason":"Confirmed by phone.","by":"key:k3","approver":"Noor Haddad","approver_role":"on-call","tools":["run_shell"],"seconds":900`, id)
			for range 2 {
				r.now += 3 * minute
				r.call("coder", "run_shell", allowed+underGrant(id))
			}
			r.event("breakglass.closed", `"grant_id":%q,`+emergency+`,"reason":"Restored.","by":"key:k3","expired":false`, id)
			id = r.event("breakglass.requested", emergency+`,"reason":"Once more.","by":"key:k09c"`)
			r.now += hour
			r.event("breakglass.closed", `"grant_id":%q,`+emergency+`,"expired":true`, id)
		case 24:
			const next = "writ+0c51aa17+AQ7mRk1s0cVYx2pTn8eLwB4uJd9HfGz3oKiXy6aEbN5C"
			r.scope.Keys = append(r.scope.Keys, next)
			r.event("key.rotated", `"key":%q,"by":"user:ops"`, next)
			r.event("policy.retired", `"policy_id":"airport","by":"user:ops"`)
			r.now -= hour
			r.event("clock.reset", `"by":"user:ops"`)
			r.event("agent.set", `"agent_id":"billing","departments":[],"by":"user:ops"`)
		}
		if daily != nil {
			daily(r, d)
		}
	}
	return r
}

// busy adds a month's traffic to the story.
func busy(t testing.TB, agentID string) *rig {
	agents := []string{"billing", "billing", "billing", "returns", "returns", "triage", "coder", "onboarding", "treasury", "hvac-terminal-2"}
	seed := uint32(1)
	draw := func(n int) int {
		seed = seed*1664525 + 1013904223
		return int(seed>>8) % n
	}
	return story(t, agentID, func(r *rig, d int) {
		calls := 500 + 8*d + draw(150)
		if d%7 >= 5 {
			calls /= 4
		}
		for range calls {
			r.now += minute
			switch agent, luck := agents[draw(len(agents))], draw(2000); {
			case luck < 1+d/15:
				if id := r.call(agent, "refund", opens); draw(4) > 0 {
					r.resolve(id, "approved", "Mei Lindqvist", "Checked with the customer.")
					r.call(agent, "refund", allowed+approval(id))
				}
			case luck < 14 || d == 17 && agent == "returns" && luck < 900:
				r.call(agent, "refund", blocked("refunds", "cap"))
			default:
				r.call(agent, "lookup", allowed)
			}
		}
	})
}

func hostileTexts() []string {
	return []string{
		`</td></table><script>alert("x")</script><img src=x onerror=y>&amp;{}`, "admin\u202Egpj.exe\u200B\x00\x1b[2J\r\n\U000E0041",
		"=SUM(A1);@x, \"q\"", "وكيل الفواتير 7", "Z" + strings.Repeat("\u0301\u0316", 40), strings.Repeat("W", 300),
	}
}

func hostile(t testing.TB) *rig {
	r := newRig(t, "")
	r.scope.Workspace, r.scope.Origin, r.scope.Keys = hostileTexts()[0], hostileTexts()[1], hostileTexts()[:1]
	r.scope.From, r.scope.To, r.scope.Start, r.scope.End, r.scope.First = 0, 0, r.now, r.now+hour, 0
	for _, text := range hostileTexts() {
		q := quoted(text)
		r.now += 7 * minute
		r.ratify(text, 1, fmt.Sprintf(`{"description":%[1]s,%[1]s:[%[1]s],"rules":[{"id":%[1]s,"decision":%[1]s,"type":"argument","conditions":{"field":%[1]s,"operator":%[1]s}}]}`, q), text, text)
		r.event("policy.paused", `"policy_id":%[1]s,"by":%[1]s`, q)
		id := r.call(text, text, `"decision":"escalate","escalation_id":"$id","reasoning":`+q+`,"policies_triggered":`+finding(text, text, "escalate", text))
		r.resolve(id, "approved", text, text)
		r.event("breakglass.opened", `"grant_id":%[1]s,"agent_id":%[1]s,"task_id":%[1]s,"approver":%[1]s,"tools":[%[1]s]`, q)
		r.event("import.finished", `"name":%[1]s,"import":%[1]s`, q)
		r.event("key.rotated", `"key":%[1]s,"by":%[1]s`, q)
	}
	return r
}
