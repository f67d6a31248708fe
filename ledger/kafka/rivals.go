package kafka

import (
	"context"
	"time"
)

// rivals are the batches that have lately lost to others. A process that has to catch up before each
// try would lose every race against a busy server, and that process may be the one that pauses a policy.
type rivals struct {
	losses  int
	last    time.Time
	waiting bool // one has lost since this log last gave way
}

const (
	wayMinWait   = 10 * time.Millisecond
	wayMaxDouble = 6
	rivalMaxAge  = 2 * time.Second
)

func (r *rivals) note() {
	if time.Since(r.last) > rivalMaxAge {
		r.losses = 0
	}
	r.losses, r.last, r.waiting = r.losses+1, time.Now(), true
}

// giveWay holds an append back until a rival has had its chance, for twice as long after each of its
// losses. It is for fairness alone.
func (l *log) giveWay(ctx context.Context) error {
	l.mu.Lock()
	r, size := l.rivals, l.index.Head.Size
	l.rivals.waiting = false
	l.mu.Unlock()
	if !r.waiting {
		return nil
	}
	for until := r.last.Add(wayMinWait << min(r.losses-1, wayMaxDouble)); time.Now().Before(until) && l.head().Size == size; {
		time.Sleep(wayMinWait / 2)
		if err := l.catchUp(ctx); err != nil {
			return err
		}
	}
	return nil
}
