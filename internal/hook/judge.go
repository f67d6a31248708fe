package hook

import (
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/pause"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A Hook is an installation at work.
type Hook struct {
	Installation
	Dir  Dir
	Home string // the user's, for what ~ means
	Writ *client.Client
}

const switchedOff = "Writ blocked this call.\nstatus: the mandate is not active, and blocks every call"

// Judge decides a call, and returns what to print for the client. To allow, that is nothing: a hook's
// "allow" would skip the user's own prompt. After an error, the call must be blocked.
func (h *Hook) Judge(ctx context.Context, e *Event) ([]byte, error) {
	call, err := h.call(e)
	if err != nil {
		return nil, err
	}
	kill, err := h.FollowSwitch(ctx)
	if kill.Off && !kill.Sealed { // to ask now would record as allowed a call that does not run
		return reply("deny", switchedOff)
	} else if err != nil {
		return nil, err
	}
	answer, err := h.intercept(ctx, call)
	if err != nil {
		return nil, err
	}
	ask := answer.Decision == events.Escalate && h.Client.asks(e.Mode)
	goesAhead := answer.Decision == events.Allow || ask
	switch {
	case kill.Off:
		if goesAhead { // the paused policy does not govern this agent
			_ = h.report(ctx, answer.DecisionID, workspace.Report{Status: workspace.StatusCancelled})
		}
		return reply("deny", switchedOff)
	case !goesAhead:
		return reply("deny", explain("Writ blocked this call.", answer))
	}
	if h.await(e, answer.DecisionID); ask {
		return reply("ask", explain("Writ asks you to approve this call.", answer))
	}
	return nil, nil
}

func (h *Hook) call(e *Event) ([]byte, error) {
	arguments, err := e.arguments()
	if err != nil {
		return nil, err
	}
	metadata := value.Value{Kind: value.Object}
	metadata.Set("arguments", arguments)
	metadata.Set("cwd", value.Text(e.Directory))
	metadata.Set("home", value.Text(h.Home))
	metadata.Set("writ_paths", h.ownPaths())

	call := value.Value{Kind: value.Object}
	call.Set("agent_id", value.Text(h.Agent))
	call.Set("action_type", value.Text(e.Tool))
	call.Set("session_id", value.Text(e.Session))
	if h.Server != "" { // not the client's id of the call: some providers repeat those
		call.Set("request_id", value.Text(rand.Text()))
	}
	if call.Set("on_escalate", value.Text("fallback")); h.Client.asks(e.Mode) {
		call.Set("on_escalate", value.Text("ask"))
	}
	for _, field := range events.CharterFields {
		if text := h.Fields[field]; text != "" {
			call.Set(field, value.Text(text))
		}
	}
	call.Set("metadata", metadata)
	return call.AppendJSON(nil), nil
}

// ownPaths lists what an agent must leave alone for the hook to keep working. A link counts twice:
// as it is named, and as what it leads to.
func (h *Hook) ownPaths() value.Value {
	paths := []string{h.Dir.Data, folder.Folder{Path: h.Dir.Data, SigningKey: h.SigningKey}.KeyPath(), h.Settings}
	if h.Mandate != "" {
		paths = append(paths, h.Mandate, filepath.Join(filepath.Dir(h.Mandate), "packs"))
	}
	paths = append(paths, h.Binary)
	list := value.Value{Kind: value.List}
	for _, path := range paths {
		if filepath.IsAbs(path) {
			for _, name := range slices.Compact([]string{path, target(path)}) {
				list.Items = append(list.Items, value.Text(name))
			}
		}
	}
	return list
}

// An answer is what the hook reads of one.
type answer struct {
	Decision   events.Verdict   `json:"decision"`
	DecisionID string           `json:"decision_id"`
	Findings   []events.Finding `json:"policies_triggered"`
}

const retryPause = 200 * time.Millisecond

// intercept tries a server again, which the call's request id makes safe.
func (h *Hook) intercept(ctx context.Context, call []byte) (*answer, error) {
	for tries := 1; ; tries++ {
		answer := new(answer)
		_, err := h.Writ.Upload(ctx, "intercept", nil, call, answer)
		if err == nil && answer.DecisionID == "" {
			return nil, errors.New("the answer names no decision")
		}
		passing := slices.Contains([]fault.Code{"", fault.Unavailable, fault.Overloaded}, codeOf(err))
		if err == nil || !passing || h.Server == "" || tries == limit.HookMaxTries {
			return answer, err
		}
		pause.For(ctx, retryPause)
	}
}

// explain tells only the ids and reasons of the findings that stop the call.
func explain(verdict string, answer *answer) string {
	lines := []string{verdict}
	for _, f := range answer.Findings {
		if f.Decision != events.Allow {
			lines = append(lines, f.RuleID+": "+f.Reason)
		}
	}
	return strings.Join(lines, "\n")
}

func reply(decision, reason string) ([]byte, error) {
	return json.Marshal(map[string]map[string]string{"hookSpecificOutput": {
		"hookEventName": beforeTool, "permissionDecision": decision, "permissionDecisionReason": reason,
	}}, json.Deterministic(true))
}
