package vault

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"runtime"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// A line is an entry with the work on it that needs no order.
type line struct {
	events.Event
	flaw error
}

// parse takes l.Entry apart and, if decode is set, reads its data too.
func (l *line) parse(decode bool) {
	l.Event, l.flaw = events.Parse(l.Entry)
	if bytes.HasSuffix(l.Line, []byte("\r")) {
		l.flaw = errors.New("its line end was changed to CR LF, as a copy in text mode does")
	}
	if l.flaw != nil {
		return
	}
	var unread error
	if _, isID := events.SeqOf(l.ID); decode {
		if _, unread = l.Body(); unread == nil && isID {
			return // every part of the line has been read strictly
		}
	}
	if !jsontext.Value(l.Line).IsValid() {
		l.flaw = errors.New("its line is not valid JSON")
	} else if unread != nil && !errors.Is(unread, events.ErrUnknown) {
		l.flaw = errors.New("its data does not have the form of its type")
	}
}

const (
	runMaxLines  = 512
	runMaxBytes  = 256 * limit.KiB
	runsMaxCount = 8
)

// eachLine hands each entry to use, decoded and in order. Meanwhile other goroutines parse those that follow.
func eachLine(entries iter.Seq2[events.Entry, error], use func(*line) error) error {
	var queue []chan []line
	drain := func(keep int) error {
		for ; len(queue) > keep; queue = queue[1:] {
			run := <-queue[0]
			for i := range run {
				if err := use(&run[i]); err != nil {
					return err
				}
			}
		}
		return nil
	}
	launch := func(run []line) {
		done := make(chan []line, 1)
		queue = append(queue, done)
		go func() {
			for i := range run {
				run[i].parse(true)
			}
			done <- run
		}()
	}

	var run []line
	var unread error
	size, ahead := 0, min(2*runtime.GOMAXPROCS(0), runsMaxCount)
	for entry, err := range entries {
		if unread = err; err != nil {
			break
		}
		run, size = append(run, line{Event: events.Event{Entry: entry}}), size+entry.Size()
		if len(run) == runMaxLines || size >= runMaxBytes {
			launch(run)
			run, size = make([]line, 0, len(run)), 0
			if err := drain(ahead); err != nil {
				return err
			}
		}
	}
	launch(run)
	return cmp.Or(drain(0), unread)
}
