package hook

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A Check is one thing that must hold for the hook to guard its agent and let it work.
type Check struct {
	Name    string `json:"check"`
	OK      bool   `json:"ok"`
	Detail  string `json:"detail"`
	Skipped bool   `json:"skipped,omitzero"` // it could not be made, which is no failure
}

// Without its flags, that command would put the default mandate in this one's place.
const installAgain = "run `writ hook install` again, with the same flags"

func passed(name, format string, args ...any) Check {
	return Check{Name: name, OK: true, Detail: fmt.Sprintf(format, args...)}
}

func failed(name, format string, args ...any) Check {
	return Check{Name: name, Detail: fmt.Sprintf(format, args...)}
}

func skipped(name, why string) Check { return Check{Name: name, OK: true, Detail: why, Skipped: true} }

// CheckStrays is for settings of which d has no record. It fails if they still send calls to d.
func (d Dir) CheckStrays(settings string) error {
	s, err := ReadSettings(settings)
	if err == nil && slices.ContainsFunc(s.ours(beforeTool), func(e *node) bool {
		return strings.Contains(e.get("command").text, " --data "+quote(d.Data)+" --workspace ")
	}) {
		return fmt.Errorf("every call is blocked, since Writ's entries are in %s and %s has no record of them: "+
			installAgain+", or `writ hook uninstall`", settings, d.Data)
	}
	return nil
}

// CheckFiles looks at the settings, the binary and the kill switch.
func (h *Hook) CheckFiles() []Check {
	checks := []Check{h.checkEntry(), passed("binary", "%s", h.Binary)}
	if _, err := exec.LookPath(h.Binary); err != nil {
		checks[1] = failed("binary", "%s cannot be run, so every call is blocked: "+installAgain, h.Binary)
	}
	if h.Mandate == "" {
		return checks
	}
	if off, err := readSwitch(h.Mandate); err != nil {
		return append(checks, failed("switch", "every call is blocked: %s", err))
	} else if off {
		return append(checks, failed("switch", "every call is blocked until the status in %s is active", h.Mandate))
	}
	return append(checks, passed("switch", "the status in %s is active", h.Mandate))
}

func (h *Hook) checkEntry() Check {
	switch settings, err := ReadSettings(h.Settings); {
	case err != nil:
		return failed("entry", "%s", err)
	case !settings.holds(h.Dir, &h.Installation):
		return failed("entry", "Writ's entries in %s are missing or changed: "+installAgain, h.Settings)
	case settings.disabled():
		return failed("entry", "disableAllHooks is set in %s, so no call is judged", h.Settings)
	}
	return passed("entry", "in %s", h.Settings)
}

// CheckLedger looks at the workspace and the policy, and writes nothing. draft is the mandate file
// as it would be ratified, or nil.
func (h *Hook) CheckLedger(ctx context.Context, draft *workspace.Draft) []Check {
	plan, err := rehearse(ctx, h.Writ, h.Agent)
	if err != nil {
		return []Check{Unreachable(err)}
	}
	where := "in " + h.Dir.Data
	if h.Server != "" {
		where = "at " + h.Server
	}
	checks := []Check{passed("ledger", "the workspace %s %s", h.Workspace, where)}
	pausedByFile := h.PausedByFile()
	for _, step := range plan.Steps { // any policy that governs the agent can stop all its calls
		for _, f := range step.Findings {
			if f.RuleID == evaluator.PausedRuleID && (f.PolicyID != h.PolicyID || !pausedByFile) {
				checks = append(checks, failed("paused", "every call is blocked until `writ resume %s`", f.PolicyID))
			} else if f.RuleID == "status" {
				checks = append(checks, failed("paused", "every call is blocked until %s is ratified with an active status", f.PolicyID))
			}
		}
	}
	if h.PolicyID == "" {
		return append(checks, skipped("policy", "the server's admin keeps it"))
	}
	var policy workspace.Policy
	switch _, err := h.Writ.Get(ctx, "policies/"+client.Segment(h.PolicyID), nil, &policy); {
	case codeOf(err) == fault.Forbidden:
		return append(checks, skipped("policy", "an agent's key reads no policy: give an admin's with --api-key"))
	case err != nil:
		return append(checks, failed("policy", "%s: "+installAgain, err))
	}
	checks = append(checks, h.CheckPolicy(ctx, &policy))
	if draft != nil {
		checks = append(checks, h.checkEdits(ctx, draft, &policy))
	}
	return checks
}

// Unreachable is the check of a ledger that gives no answer.
func Unreachable(err error) Check { return failed("ledger", "every call is blocked: %s", err) }

// CheckPolicy says whether a policy judges the agent's calls.
func (h *Hook) CheckPolicy(ctx context.Context, p *workspace.Policy) Check {
	switch governs, err := h.governedBy(ctx, p); {
	case err != nil:
		return failed("policy", "%s", err)
	case p.Status == workspace.Retired:
		return failed("policy", "%s is retired, and stops nothing: "+installAgain, p.PolicyID)
	case p.Shadow:
		return failed("policy", "%s is a shadow, and stops nothing", p.PolicyID)
	case !governs:
		return failed("policy", "%s does not govern the agent %s, and stops none of its calls: add it to the mandate's agents", p.PolicyID, h.Agent)
	case p.Status == workspace.Paused && h.PausedByFile():
		return passed("policy", "%s, version %d, is paused by its file; the first call with an active status resumes it", p.PolicyID, p.Version)
	}
	return passed("policy", "%s, version %d, governs the agent %s", p.PolicyID, p.Version, h.Agent)
}

func (h *Hook) governedBy(ctx context.Context, p *workspace.Policy) (bool, error) {
	var scope struct {
		Agents      []string `json:"agents"`
		Departments []string `json:"departments"`
	}
	if err := json.Unmarshal(p.Source, &scope); err != nil {
		return false, err
	}
	if len(scope.Agents)+len(scope.Departments) == 0 || slices.Contains(scope.Agents, h.Agent) {
		return true, nil
	}
	var known workspace.Agents
	_, err := h.Writ.Get(ctx, "agents", nil, &known)
	return slices.ContainsFunc(known.Agents, func(a *state.Agent) bool {
		return a.ID == h.Agent && slices.ContainsFunc(a.Departments, func(d string) bool { return slices.Contains(scope.Departments, d) })
	}), err
}

func (h *Hook) checkEdits(ctx context.Context, draft *workspace.Draft, p *workspace.Policy) Check {
	var v workspace.Validation
	switch _, err := h.Writ.Post(ctx, "validate", workspace.ValidateRequest{Draft: *draft}, &v); {
	case err != nil:
		reason, _, _ := strings.Cut(err.Error(), "\n")
		return failed("edits", "the files do not compile, and version %d stays in force: %s", p.Version, reason)
	case v.PolicyID != p.PolicyID:
		return failed("edits", "the file's id is now %s, and its status still switches %s: "+installAgain, v.PolicyID, p.PolicyID)
	case v.Hash != p.Hash:
		return failed("edits", "the files differ from version %d: put them in force with `writ ratify %s`", p.Version, quote(h.Mandate))
	}
	return passed("edits", "none since version %d", p.Version)
}
