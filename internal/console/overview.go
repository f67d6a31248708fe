package console

import (
	"cmp"
	"slices"

	"github.com/writ-ledger/writ/internal/workspace"
)

const overviewRows = 6

func overview(v *visit) error {
	if !v.may("activity") {
		return v.goTo(link("escalations"))
	}
	status, err := v.workspace.Status(v.ctx, v.caller)
	if err != nil {
		return err
	}
	last := cmp.Or(v.get("last"), "24h")
	d := data{"Title": "Overview", "Status": status, "Last": last}

	// The rest of the page says most when the projection is behind.
	if activity, err := v.workspace.Activity(v.ctx, v.caller, workspace.ActivityQuery{Last: last}); err != nil {
		d["Uncounted"] = err.Error()
	} else {
		d["Activity"], d["Chart"], d["Total"] = activity, chartOf(activity), totalOf(activity.Total)
		if len(activity.Agents) > 0 {
			d["Busiest"] = totalOf(activity.Agents[0].Split)
		}
	}
	if budgets, err := v.workspace.Budgets(v.ctx, v.caller); err != nil {
		d["Unmeasured"] = err.Error()
	} else {
		d["Budgets"] = fullestFirst(budgets.Budgets)
	}
	waiting, err := v.workspace.Escalations(v.ctx, v.caller, workspace.EscalationFilter{Limit: overviewRows})
	if err != nil {
		return err
	}
	policies, err := v.workspace.Policies(v.ctx, v.caller, workspace.PoliciesQuery{})
	if err != nil {
		return err
	}
	d["Waiting"] = waiting.Escalations
	d["Blocking"] = slices.DeleteFunc(policies.Policies, func(p workspace.PolicySummary) bool { return p.Shadow || p.Status == workspace.Active })
	return v.show("overview", d)
}

func fullestFirst(budgets []workspace.Budget) []workspace.Budget {
	for i := range budgets {
		b := &budgets[i]
		kept := min(len(b.Groups), overviewRows)
		b.Groups, b.GroupsLeftOut = b.Groups[:kept], b.GroupsLeftOut+len(b.Groups)-kept
	}
	peak := func(b workspace.Budget) percent {
		if len(b.Groups) == 0 {
			return 0
		}
		return fullness(b.Groups[0].Used, b.Limit)
	}
	slices.SortStableFunc(budgets, func(a, b workspace.Budget) int { return cmp.Compare(peak(b), peak(a)) })
	return budgets
}
