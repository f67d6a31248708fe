package console

import (
	"encoding/json"
	"net/http"
	"sync"
	"time"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A job is a reply in lines of JSON: progress, and last the page or the address to go to. Nothing of it is
// kept on the server, so closing the connection cancels it.
type job struct {
	w http.ResponseWriter

	mu   sync.Mutex
	told time.Time
}

const progressEvery = 100 * time.Millisecond

func (v *visit) followProgress() {
	if v.Header.Get("Accept") == api.StreamType {
		v.job = &job{w: v.w}
		v.ctx = workspace.WithProgress(v.ctx, v.job.hear)
		v.w.Header().Set("Content-Type", api.StreamType)
		v.w.Header().Set("X-Accel-Buffering", "no")
	}
}

func (j *job) hear(p workspace.Progress) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if time.Since(j.told) >= progressEvery {
		j.told = time.Now()
		_ = j.send(map[string]any{"stage": p.Stage, "done": p.Done, "total": p.Total}) // a reader who has gone ends the context
	}
}

func (j *job) send(line map[string]any) error {
	encoder := json.NewEncoder(timed(j.w))
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(line); err != nil {
		return err
	}
	return http.NewResponseController(j.w).Flush()
}
