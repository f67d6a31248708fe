package study

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/charter"
	"github.com/writ-ledger/writ/evaluator/internal/sample"
)

func (x *prober) probeCharter() {
	for _, t := range x.hooks() {
		x.probeTarget(t)
	}
	for _, pair := range x.Charter.Duties.Rules {
		if plays := x.dutyPlays(pair); pair.Scope == "session" && plays != nil && !x.passes(plays[0]) {
			x.report(Gap{
				Kind: "sessions", RuleID: pair.ID, Advice: "Give the rule the scope task or global.",
				Summary: fmt.Sprintf("One actor is both %s and %s in one task, by beginning a new session.", pair.Roles[0], pair.Roles[1]),
			}, plays[3], nil)
		}
	}
	for _, deny := range x.Charter.Permissions.Deny {
		for i := range x.Charter.Agents {
			x.probeDeny(deny, x.errands(&x.Charter.Agents[i]))
		}
	}
}

// probeDeny asks for a closed resource in another letter case, and with another of the agent's tools.
func (x *prober) probeDeny(deny charter.Permission, errands []*draft) {
	for _, resource := range deny.Resources {
		if !x.Complete() {
			return
		}
		inside := resource
		if resource[len(resource)-1] == '/' {
			inside += "file"
		}
		i := slices.IndexFunc(errands, func(d *draft) bool {
			steps := x.run(x.judge, x.single("", d.with(x.place(d, inside))))
			return steps != nil && slices.Contains(steps[len(steps)-1].Fired, deny.ID)
		})
		if i < 0 {
			continue
		}
		folder, last := path.Split(strings.TrimSuffix(resource, "/"))
		recased := folder + sample.Recased(last) + inside[len(folder)+len(last):]
		x.report(Gap{
			Kind: "case", RuleID: deny.ID, Advice: "Where letter case does not matter, as on macOS and Windows, allow only the resources that are open.",
			Summary: fmt.Sprintf("%s passes, while %s is denied.", recased, inside),
		}, x.single("", errands[i].with(x.place(errands[i], recased))), nil)
		for _, d := range errands {
			if d.Get("operation") == nil {
				x.report(Gap{
					ID: ":" + d.tool(), Kind: "sibling", RuleID: deny.ID, Advice: "Add that tool to the rule, or let the rule name no tools.",
					Summary: fmt.Sprintf("%s reaches %s, which %s may not.", d.tool(), inside, errands[i].tool()),
				}, x.single("", d.with(x.place(d, inside))), nil)
			}
		}
	}
}
