package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

const starter = `# What coding agents may do. After an edit, run ` + "`writ hook install`" + ` again.
id: coding.agents
description: Guards coding agents against accidents and leaks.
agents: [%s]

# The kill switch: anything but active blocks every call, as soon as this file is saved.
status: active

# A tool that Writ knows nothing about, as most MCP tools are: ALLOW, ESCALATE or BLOCK.
unknown_tool: ALLOW

# An MCP tool counts only once it has a family. Add your own as mcp__<server>__<tool>, with the server's
# name as your client has it: egress if it sends data out, read or write for files, command for a shell.
tools:
  mcp__filesystem__read_*: [read]
  mcp__filesystem__write_file: [write]
  mcp__filesystem__edit_file: [write]
  mcp__filesystem__move_file: [write]
  mcp__fetch__*: [egress]
  mcp__brave-search__*: [egress]
  mcp__github__add_*: [egress]
  mcp__github__create_*: [egress]
  mcp__github__merge_*: [egress]
  mcp__github__push_*: [egress]
  mcp__github__update_*: [egress]
  mcp__github__*_write: [egress]
  mcp__slack__*post_*: [egress]
  mcp__slack__*reply_*: [egress]
  mcp__slack__*send_*: [egress]
  mcp__slack__*add_*: [egress]

# What becomes of an escalation when nobody can be asked: deny or allow.
escalate_fallback: deny

# To be asked before a session writes more files than this:
# limits:
#   max_files_written: 40

# These two are built in. One of your own is a folder of contracts, packs/<name>/, beside this file.
packs:
  - baseline # wiping the home folder, piping a download into a shell, forced pushes, changes to Writ
  - session  # sending data off the machine after reading a credential
`

// Starter returns a first mandate, for both clients and this agent.
func Starter(agent string) string {
	agents := []string{string(Claude), string(Codex)}
	if name := value.Text(agent); !slices.Contains(agents, agent) {
		agents = append(agents, string(name.AppendJSON(nil)))
	}
	return fmt.Sprintf(starter, strings.Join(agents, ", "))
}

// DefaultMandate returns the path of the mandate that is used when none is named.
func (d Dir) DefaultMandate() string { return filepath.Join(d.Data, "mandate.yaml") }

// WriteStarter puts Starter's mandate there.
func (d Dir) WriteStarter(agent string) error {
	return replace(d.DefaultMandate(), []byte(Starter(agent)))
}

// readSwitch reads a mandate file's status, and nothing else of it.
func readSwitch(path string) (off bool, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return false, fmt.Errorf("cannot read the mandate: %w", err)
	}
	report := &source.Report{File: path}
	mandate := source.Parse(path, data, report)
	if len(report.Errors) > 0 { // the message might quote a limit, and the agent reads this
		return false, fmt.Errorf("cannot read the mandate %s, at line %d: `writ validate` says why", path, report.Errors[0].Line)
	} else if !mandate.Is(value.Object | value.List) {
		return false, fmt.Errorf("%s holds no mandate", path)
	}
	return isOff(mandate), nil
}

// isOff takes the key in any letter case, since whoever types it is in a hurry.
func isOff(mandate *value.Value) bool {
	return slices.ContainsFunc(mandate.Items, func(member value.Value) bool {
		return value.SameButForCase(member.Key, "status") && value.Fold(member.Text) != "active"
	})
}

// SwitchedOn returns a mandate's text as it would be with an active status, on the same lines.
// That is what the hook ratifies: a status sealed with the rules would outlast the file's.
func SwitchedOn(name, text string) (on string, wasOff bool) {
	mandate := source.Parse(name, []byte(text), new(source.Report))
	if mandate == nil || !isOff(mandate) {
		return text, false
	}
	mandate.Delete("status")
	return string(source.Excerpt(mandate)), true
}
