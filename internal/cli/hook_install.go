package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/hook"
	"github.com/writ-ledger/writ/internal/workspace"
)

// hookInstalled is what install did.
type hookInstalled struct {
	Client       hook.Client             `json:"client"`
	Agent        string                  `json:"agent_id"`
	Settings     string                  `json:"settings"`
	Mandate      string                  `json:"mandate,omitempty"`
	Starter      bool                    `json:"starter"` // it wrote that file
	Ratification *workspace.Ratification `json:"ratification,omitzero"`
	KeyID        string                  `json:"key_id,omitempty"` // of a key that it made
	Changed      bool                    `json:"changed"`
	Notes        []string                `json:"notes"`
}

func (a *app) installHook(o *hookOptions) (err error) {
	h := &hook.Hook{Dir: o.dir, Installation: hook.Installation{Client: o.client, Agent: cmp.Or(o.agent, string(o.client)), Mandate: o.mandate, Route: a.route(), Fields: o.fields}}
	if address, err := url.Parse(a.server); err == nil && address.User != nil {
		return usagef("the server's address goes into the client's settings, so it must hold no user or password")
	}
	if h.Settings, err = a.settingsFile(o); err != nil {
		return err
	}
	if h.Binary, err = ownBinary(); err != nil {
		return err
	}
	if _, err := hook.ReadSettings(h.Settings); err != nil {
		return err
	}
	earlier, err := o.dir.Installed()
	if err != nil {
		return err
	}
	old := hook.Find(earlier, h.Client, h.Settings)
	if old != nil && old.Server != "" && h.Server == "" {
		return usagef("this hook asks the server %s: give --server and --api-key again or, to leave that server, run `writ hook uninstall` first", old.Server)
	}
	if h.Writ, err = a.api(); err != nil {
		return err
	}
	onlyAgent := false
	if h.Server != "" {
		if onlyAgent, err = hook.HasAgentKey(a.ctx, h.Writ, h.Agent); err != nil {
			return err
		}
	}
	done := &hookInstalled{Client: h.Client, Agent: h.Agent, Settings: h.Settings}
	if onlyAgent {
		done.Notes = append(done.Notes, "An agent's key ratifies nothing: calls are judged by what the server's admin has ratified.")
		err = a.compileForHook(h)
	} else if err = a.ratifyForHook(h, done); err == nil && h.Server != "" {
		done.KeyID, err = h.Enrol(a.ctx, h.Writ, earlier)
	}
	if err != nil {
		return err
	}
	if done.Changed, err = o.dir.Install(a.ctx, h.Installation); err != nil {
		return err
	}
	if old != nil && old.PolicyID != "" && old.PolicyID != h.PolicyID && old.Server == h.Server && old.Workspace == h.Workspace {
		done.Notes = append(done.Notes, "The earlier mandate is left as it was: `writ retire "+old.PolicyID+"` ends it.")
	}
	if h.Client == hook.Codex {
		done.Notes = append(done.Notes, codexTrust)
	}
	done.Mandate = h.Mandate
	return a.showOwn(done, func() { a.showInstalled(done) })
}

const codexTrust = "Codex skips a new or changed hook, without a word, until you trust it: start codex, and review it with /hooks."

// ownBinary prefers the name that this program was run by, since a package manager's link outlasts
// the version that it leads to.
func ownBinary() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if named, err := exec.LookPath(os.Args[0]); err == nil {
		a, _ := os.Stat(named)
		if b, _ := os.Stat(self); os.SameFile(a, b) {
			return filepath.Abs(named)
		}
	}
	return self, nil
}

// hookDraft reads a mandate as the hook ratifies it, which is with an active status.
func (a *app) hookDraft(file string) (draft workspace.Draft, off bool, err error) {
	if draft, err = a.draft(file); err == nil {
		draft.Source, off = hook.SwitchedOn(draft.Name, draft.Source)
	}
	return draft, off, err
}

func (a *app) ratifyForHook(h *hook.Hook, done *hookInstalled) (err error) {
	if h.Mandate == "" {
		h.Mandate = h.Dir.DefaultMandate()
		if done.Starter, err = a.writeStarter(h); err != nil {
			return err
		}
	}
	draft, off, err := a.hookDraft(h.Mandate)
	if err != nil {
		return err
	} else if off && h.Server != "" { // the hook's own key could never lift that pause
		return fault.Conflict.Errorf("the status in %s is not active: make it so, and pause the server's policy with `writ pause`", h.Mandate)
	}
	r := new(workspace.Ratification)
	_, err = h.Writ.Post(a.ctx, "policies", workspace.RatifyRequest{Draft: draft}, r)
	if a.bar.clear(); err != nil {
		return err
	}
	h.PolicyID, done.Ratification = r.PolicyID, r
	if !r.Shadow {
		if _, err := h.FollowSwitch(a.ctx); err != nil {
			return err
		}
	}
	var policy workspace.Policy
	if _, err := h.Writ.Get(a.ctx, "policies/"+client.Segment(r.PolicyID), workspace.Which{Shadow: r.Shadow}, &policy); err != nil {
		return err
	}
	if check := h.CheckPolicy(a.ctx, &policy); !check.OK {
		done.Notes = append(done.Notes, check.Detail+".")
	}
	if r.Paused = policy.Status == workspace.Paused && !h.PausedByFile(); off {
		done.Notes = append(done.Notes, "Every call is blocked until the status in "+h.Mandate+" is active.")
	}
	return nil
}

// writeStarter does nothing if there is a mandate file. On a server, the policy may be other people's too.
func (a *app) writeStarter(h *hook.Hook) (wrote bool, err error) {
	if _, err := os.Lstat(h.Mandate); !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	if h.Server != "" {
		var r workspace.Ratification
		request := workspace.RatifyRequest{Draft: workspace.Draft{Document: workspace.Document{Source: hook.Starter(h.Agent)}}, DryRun: true}
		if _, err := h.Writ.Post(a.ctx, "policies", request, &r); err != nil {
			return false, err
		} else if r.Changed && r.Version > 1 {
			return false, fault.Conflict.Errorf("the server has a policy %s, which a starter would replace: name its file with --mandate, or install with an agent's key", r.PolicyID)
		}
	}
	return true, h.Dir.WriteStarter(h.Agent)
}

// compileForHook checks a mandate that is only to be a kill switch, against the server's tools.
func (a *app) compileForHook(h *hook.Hook) error {
	if h.Mandate == "" {
		return nil
	}
	var request workspace.ValidateRequest
	var tools workspace.Tools
	raw, err := h.Writ.Get(a.ctx, "tools", nil, &tools)
	if err == nil {
		request.Draft, _, err = a.hookDraft(h.Mandate)
	}
	if err != nil {
		return err
	} else if len(tools.Tools) > 0 {
		request.Tools = &workspace.Document{Name: "tools.json", Source: string(raw)}
	}
	var none *workspace.Workspace
	v, err := none.Validate(a.ctx, nil, request)
	if err == nil {
		h.PolicyID = v.PolicyID
	}
	return err
}

func (a *app) showInstalled(done *hookInstalled) {
	if done.Starter {
		a.out.say("Wrote a mandate to begin with, %s.", done.Mandate)
	}
	if r := done.Ratification; r != nil {
		a.warn(r.Warnings)
		if r.Changed && r.Version > 1 {
			a.out.diff(r.Diff)
		}
		a.showRatified(r)
	}
	if done.KeyID != "" {
		a.out.say("Made the key %s, which can only act as the agent %s.", done.KeyID, done.Agent)
	}
	if done.Changed {
		a.out.say("%s the hook in %s. From its next session, %s asks Writ before each tool call.", green("Installed"), done.Settings, done.Client.Title())
	} else {
		a.out.say("The hook is in %s already.", done.Settings)
	}
	a.out.notes(done.Notes)
}
