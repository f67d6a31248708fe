package cli

import (
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/writ-ledger/writ/internal/workspace"
)

// A bar shows, on a terminal, the progress of a job that is taking a while.
type bar struct {
	to *printer

	mu    sync.Mutex
	began time.Time
	stage string
	drawn *progressbar.ProgressBar
}

const barDelay = 300 * time.Millisecond

// checking is a stage that the command line measures itself, in bytes.
const checking = "checking"

// show takes a total of -1 for one that is not known.
func (b *bar) show(p workspace.Progress) {
	if !b.to.terminal {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.began.IsZero() {
		b.began = time.Now()
	}
	if time.Since(b.began) < barDelay || p.Total == 0 {
		return
	}
	if b.drawn == nil || b.stage != p.Stage {
		b.erase()
		b.stage, b.drawn = p.Stage, progressbar.NewOptions64(p.Total,
			progressbar.OptionSetWriter(b.to), progressbar.OptionSetDescription(style(p.Stage).text), progressbar.OptionSetWidth(30),
			progressbar.OptionShowBytes(p.Total < 0), progressbar.OptionSetPredictTime(false),
			progressbar.OptionThrottle(80*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0))
	}
	_ = b.drawn.Set64(p.Done)
}

// clear makes way for other output.
func (b *bar) clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.erase()
	b.began = time.Time{}
}

func (b *bar) erase() {
	if b.drawn != nil {
		_, _ = b.to.Write([]byte("\r\x1b[2K"))
	}
	b.drawn = nil
}

// A meter shows the bytes that are written to it.
type meter struct {
	bar *bar
	workspace.Progress
}

func (m *meter) Write(p []byte) (int, error) {
	m.Done += int64(len(p))
	m.bar.show(m.Progress)
	return len(p), nil
}
