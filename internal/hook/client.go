// Package hook guards a coding agent, through the command that Claude Code and Codex run before and
// after each tool call. It is a client of the API.
//
// Both clients let a call run when its hook fails, unless it exits with 2 and says why on standard
// error. So whatever goes wrong here must end that way.
package hook

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/writ-ledger/writ/internal/value"
)

// A Client is a coding agent's program. Its name is also the default id of its agent.
type Client string

// The clients.
const (
	Claude Client = "claude"
	Codex  Client = "codex"
)

// Check refuses a client that has no hook.
func (c Client) Check() error {
	if c != Claude && c != Codex {
		return fmt.Errorf("%s is not a client: use claude or codex", value.Quote(string(c)))
	}
	return nil
}

// Title is the name that people know.
func (c Client) Title() string {
	if c == Codex {
		return "Codex"
	}
	return "Claude Code"
}

// Settings returns the file from which the client reads a user's hooks.
func (c Client) Settings(home string, getenv func(string) string) string {
	if c == Codex {
		return filepath.Join(cmp.Or(getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "hooks.json")
	}
	return filepath.Join(cmp.Or(getenv("CLAUDE_CONFIG_DIR"), filepath.Join(home, ".claude")), "settings.json")
}

// The clients' names for the moments at which they run a hook.
const (
	beforeTool   = "PreToolUse"
	afterTool    = "PostToolUse"
	afterFailure = "PostToolUseFailure"
)

func (c Client) moments() []string {
	if c == Codex {
		return []string{beforeTool, afterTool}
	}
	return []string{beforeTool, afterTool, afterFailure}
}

// asks reports whether the client, in this permission mode, puts a call to its user when a hook says
// so. Codex never does: it runs the call.
func (c Client) asks(mode string) bool {
	return c == Claude && mode != "dontAsk" && mode != "bypassPermissions"
}
