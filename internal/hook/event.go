package hook

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// An Event is what a client writes to the hook's standard input.
type Event struct {
	Moment    string         `json:"hook_event_name"`
	Session   string         `json:"session_id"`
	Directory string         `json:"cwd"`
	Mode      string         `json:"permission_mode"`
	Tool      string         `json:"tool_name"`
	Input     jsontext.Value `json:"tool_input"`
	UseID     string         `json:"tool_use_id"`

	// Once the tool has run.
	Response    jsontext.Value `json:"tool_response"`
	Error       jsontext.Value `json:"error"`
	Interrupted bool           `json:"is_interrupt"`
	DurationMS  *float64       `json:"duration_ms"`
}

// ReadEvent reads r to its end, even when it refuses the event: some versions of Codex take a broken
// pipe for a failed hook, and run the call.
func ReadEvent(r io.Reader) (*Event, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit.HookEventMaxBytes+1))
	if len(data) > limit.HookEventMaxBytes {
		_, _ = io.Copy(io.Discard, r)
		err = fmt.Errorf("it is larger than the limit of %d MiB", limit.HookEventMaxBytes/limit.MiB)
	}
	e := new(Event)
	if err == nil { // a tool's output may be cut within a character; the arguments are read strictly later
		err = json.Unmarshal(data, e, jsontext.AllowInvalidUTF8(true))
	}
	switch {
	case err != nil:
	case e.Moment != beforeTool && !e.Ran():
		err = fmt.Errorf("its hook_event_name is %s, not %s", value.Quote(e.Moment), beforeTool)
	case e.Tool == "":
		err = errors.New("it has no tool_name")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the client's event: %w", err)
	}
	return e, nil
}

// Ran reports whether the tool has run already, so that there is nothing left to block.
func (e *Event) Ran() bool { return e.Moment == afterTool || e.Moment == afterFailure }

// arguments returns the tool's input as an object, without the contents of files.
func (e *Event) arguments() (value.Value, error) {
	arguments := value.Value{Kind: value.Object}
	if len(e.Input) > 0 {
		input, err := value.Parse(e.Input, limit.CallMaxLevels)
		switch {
		case err != nil:
			return arguments, fmt.Errorf("cannot read the tool's input: %w", err)
		case input.Is(value.Object):
			arguments = input
		case input.Is(value.Any):
			arguments.Set("input", input)
		}
	}
	hideContents(e.Tool, &arguments)
	return arguments, nil
}
