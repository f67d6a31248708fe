package hook

import (
	"context"
	mathrand "math/rand/v2"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// One call in so many sweeps, so that the others do not pay for reading the folder.
const sweepOneIn = 256

// pending is apart for each settings file, since a client runs the hooks of all that it reads.
func (h *Hook) pending(e *Event) string {
	return h.Dir.hashed("pending", h.Settings, e.Session, e.UseID)
}

// await leaves a call's decision for the process that will hear its result. If that fails, only
// the outcome is lost.
func (h *Hook) await(e *Event, decisionID string) {
	if e.UseID != "" {
		_ = h.Dir.note(h.pending(e), decisionID)
	}
	if mathrand.N(sweepOneIn) == 0 {
		h.Dir.sweep(time.Now())
	}
}

// sweep forgets the calls that never ran or never ended, once it is too late for their outcomes.
func (d Dir) sweep(now time.Time) {
	files, _ := os.ReadDir(d.path("pending"))
	for _, file := range files {
		if info, err := file.Info(); err == nil && now.Sub(info.ModTime()) > limit.OutcomeMaxAge {
			_ = os.Remove(d.path("pending", file.Name()))
		}
	}
}

// Record seals what the tool did, if the hook let this call go ahead.
func (h *Hook) Record(ctx context.Context, e *Event) error {
	path := h.pending(e)
	decided, err := os.Stat(path)
	if err != nil {
		return nil
	}
	id, err := os.ReadFile(path)
	if _ = os.Remove(path); err != nil {
		return err
	}
	r := workspace.Report{Status: h.status(e), DurationMS: new(max(0, time.Since(decided.ModTime()).Milliseconds()))}
	if e.DurationMS != nil { // which leaves out the wait for the user's approval
		r.DurationMS = new(max(0, int64(*e.DurationMS)))
	}
	result := e.Response
	if e.Moment == afterFailure {
		result = e.Error
	}
	if len(result) > 0 {
		r.HashResult(result)
	}
	return h.report(ctx, string(id), r)
}

func (h *Hook) status(e *Event) string {
	var response struct {
		IsError     bool `json:"isError"`
		Interrupted bool `json:"interrupted"`
	}
	_ = json.Unmarshal(e.Response, &response, jsontext.AllowInvalidUTF8(true)) // it need not be an object
	switch {
	case e.Interrupted || response.Interrupted:
		return workspace.StatusCancelled
	case e.Moment == afterFailure || response.IsError:
		return workspace.StatusError
	case h.Client == Codex && e.Tool == "Bash": // it passes on a command's output, but not its exit status
		return workspace.StatusUnknown
	}
	return workspace.StatusOK
}

func (h *Hook) report(ctx context.Context, decisionID string, r workspace.Report) error {
	_, err := h.Writ.Post(ctx, "decisions/"+client.Segment(decisionID)+"/outcome", &r, nil)
	return err
}
