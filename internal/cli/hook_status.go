package cli

import (
	"cmp"
	"slices"

	"github.com/writ-ledger/writ/internal/hook"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) hookStatus(o *hookOptions) error {
	var status struct {
		Client  hook.Client  `json:"client"`
		Healthy bool         `json:"healthy"`
		Checks  []hook.Check `json:"checks"`
		Notes   []string     `json:"notes"`
	}
	status.Client, status.Checks = o.client, a.checkHook(o)
	status.Healthy = !slices.ContainsFunc(status.Checks, func(c hook.Check) bool { return !c.OK })
	if a.bar.clear(); o.client == hook.Codex {
		status.Notes = []string{codexTrust + " Writ does not check that."}
	}
	err := a.showOwn(&status, func() {
		t := newTable("CHECK", "RESULT", "DETAIL")
		for _, c := range status.Checks {
			if c.Skipped {
				t.add(c.Name, "not checked", c.Detail)
			} else {
				t.add(c.Name, map[bool]styled{true: green("ok"), false: red("wrong")}[c.OK], c.Detail)
			}
		}
		a.out.table(t)
		a.out.notes(status.Notes)
	})
	if err == nil && !status.Healthy {
		return exit(exitNo)
	}
	return err
}

func (a *app) checkHook(o *hookOptions) []hook.Check {
	in, err := a.installed(o)
	if err == nil && in == nil {
		settings, _ := a.settingsFile(o)
		err = cmp.Or(o.dir.CheckStrays(settings), notInstalled(o))
	}
	if err != nil {
		return []hook.Check{{Name: "entry", Detail: err.Error()}}
	}
	h := a.hookOf(o, *in)
	checks := h.CheckFiles()
	if err := a.connect(h); err != nil {
		return append(checks, hook.Unreachable(err))
	}
	var edited *workspace.Draft
	if h.Mandate != "" {
		if draft, _, err := a.hookDraft(h.Mandate); err == nil {
			edited = &draft
		} else {
			checks = append(checks, hook.Check{Name: "edits", Detail: err.Error()})
		}
	}
	return append(checks, h.CheckLedger(a.ctx, edited)...)
}
