package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

func (a *app) decideCommand() *cobra.Command {
	return command("decide [FILE]", "Decide calls, one to a line, and print the answers as JSON Lines", func(args []string) error {
		file, _, err := a.open(append(args, "-")[0])
		if err != nil {
			return err
		}
		defer file.Close()
		ctx, cancel := context.WithCancel(a.ctx)
		defer cancel()
		worst := exitDone
		for lines := range gather(ctx, file) {
			status, err := a.decideLines(lines)
			if err != nil {
				return err
			}
			// No call may be decided whose answer cannot be written, or after one that got none.
			if worst = max(worst, status); a.out.failed != nil {
				return nil
			} else if worst == exitCannot {
				break
			}
		}
		return exit(worst)
	})
}

// A line is a call, or why it is none.
type line struct {
	number int
	call   *events.Call
	err    error
}

const gatherMaxBytes = 4 * limit.MiB

// gather groups the lines that have been read while the last group was being decided. So a file is
// decided in large batches, and a line typed into a pipe is answered at once.
func gather(ctx context.Context, r io.Reader) <-chan []line {
	lines, groups := make(chan line), make(chan []line)
	go readLines(ctx, r, lines)
	go func() {
		defer close(groups)
		var group []line
		for bytes, open := 0, true; open || len(group) > 0; {
			in, out := lines, groups
			if !open || len(group) == limit.BatchRequestMaxCalls || bytes >= gatherMaxBytes {
				in = nil
			}
			if len(group) == 0 {
				out = nil
			}
			select {
			case next, more := <-in:
				if open = more; more {
					group = append(group, next)
				}
				if next.call != nil {
					bytes += len(next.call.Payload)
				}
			case out <- group:
				group, bytes = nil, 0
			case <-ctx.Done():
				return
			}
		}
	}()
	return groups
}

func readLines(ctx context.Context, r io.Reader, lines chan<- line) {
	defer close(lines)
	for reader, broken := source.NewLines(r, limit.CallMaxBytes), false; !broken; {
		text, err := reader.Next()
		next := line{number: reader.Number}
		switch {
		case errors.Is(err, io.EOF):
			return
		case errors.Is(err, source.ErrLineTooLong):
			next.err = fault.TooLarge.Errorf("the call is larger than the limit of %d MiB", limit.CallMaxBytes/limit.MiB)
		case err != nil:
			next.err, broken = fmt.Errorf("reading the calls: %w", err), true
		case string(text) == "[" || string(text) == "{":
			next.err = fault.Malformed.Errorf("this JSON goes on past its line: give one call to a line, as `jq -c` does")
		default:
			next.call, next.err = events.ParseCall(text)
		}
		select {
		case lines <- next:
		case <-ctx.Done():
			return
		}
	}
}

// decideLines prints one line for each, and returns the worst exit status among them.
func (a *app) decideLines(lines []line) (worst int, err error) {
	var batch api.Batch
	for _, l := range lines {
		if l.call != nil {
			batch.Calls = append(batch.Calls, l.call)
		}
	}
	reply := new(api.Answers)
	if len(batch.Calls) > 0 {
		if _, reply, err = fetchPost[api.Answers](a, "intercept/batch", batch); err != nil {
			return 0, err
		}
	}
	answers := reply.Answers
	if len(answers) != len(batch.Calls) {
		return 0, fmt.Errorf("the server gave %d answers to %d calls", len(answers), len(batch.Calls))
	}
	for _, l := range lines {
		if l.err == nil {
			if l.err = client.Decode(answers[0].Value, nil); l.err == nil {
				a.out.jsonLine(answers[0].Value)
			}
			answers = answers[1:]
		}
		if l.err != nil {
			worst = max(worst, a.refuseLine(l))
		}
	}
	return worst, nil
}

func (a *app) refuseLine(l line) (status int) {
	failure := failureOf(l.err)
	if syntax, ok := errors.AsType[*value.SyntaxError](l.err); ok { // its own line number is always 1
		failure.Error.Message = fmt.Sprintf("%s (column %d)", syntax.Cause, syntax.Column)
	}
	failure.Error.Message = fmt.Sprintf("line %d: %s", l.number, failure.Error.Message)
	data, _ := json.Marshal(struct {
		*api.Failure
		Line int `json:"line"`
	}{failure, l.number}, jsontext.AllowInvalidUTF8(true))
	if a.out.jsonLine(data); !a.out.terminal {
		a.err.say("%s %s", red("writ:"), failure.Error.Message)
	}
	return exitFor(failure.Error.Code)
}
