package hook

import (
	"strings"
	"time"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
)

// An entry is what a client is to run at one moment.
type entry struct {
	moment string

	Type      string `json:"type"`
	Command   string `json:"command"`
	Timeout   int    `json:"timeout"`             // in seconds
	OnFailure string `json:"onFailure,omitempty"` // "block" makes a recent Claude Code block at that time-out too
}

// orBlock turns any failure, such as a missing binary or a signal, into a refusal. It must say
// something, or Codex runs the call. It names a shell, since Codex uses the user's, whichever that is.
const orBlock = ` || /bin/sh -c 'echo "Writ gave no verdict, so this call is blocked." >&2; exit 2'`

func (in *Installation) entries(d Dir) (list []entry) {
	words := []string{in.Binary, "hook", "run", "--client", string(in.Client), "--data", d.Data, "--workspace", in.Workspace}
	if in.Server != "" {
		words = append(words, "--server", in.Server)
	}
	words = append(words, "--settings", in.Settings)
	for i, word := range words {
		words[i] = quote(word)
	}
	command := strings.Join(words, " ")
	for _, moment := range in.Client.moments() {
		e := entry{moment: moment, Type: "command", Command: command + " || true", Timeout: int(limit.HookClientMaxWait / time.Second)}
		if moment == beforeTool {
			if e.Command = command + orBlock; in.Client == Claude {
				e.OnFailure = "block"
			}
		}
		list = append(list, e)
	}
	return list
}

// ourCommand knows one by its flags, since the binary may have moved or been renamed.
var ourCommand = lazy.Regexp(`(?s) hook run --client (claude|codex) --data .* --workspace `)

func quote(word string) string {
	const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-:"
	if word != "" && strings.Trim(word, harmless) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
