package cli

func (a *app) uninstallHook(o *hookOptions) (err error) {
	var done struct {
		Settings string `json:"settings"`
		Changed  bool   `json:"changed"`
	}
	in, _ := a.installed(o) // the entries go even if their record is damaged
	if in != nil {
		done.Settings = in.Settings
	} else if done.Settings, err = a.settingsFile(o); err != nil {
		return err
	}
	if done.Changed, err = o.dir.Uninstall(a.ctx, done.Settings); err != nil {
		return err
	}
	return a.showOwn(&done, func() {
		if !done.Changed {
			a.out.say("There is no hook of Writ's in %s.", done.Settings)
			return
		}
		a.out.say("Took the hook out of %s. The mandate and the ledger are left as they were.", done.Settings)
		if in != nil && in.Server != "" {
			a.out.say("Its key works until an admin ends it with `writ keys revoke`.")
		}
	})
}
