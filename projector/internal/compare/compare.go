// Package compare holds a store against its ledger, and writes to neither. It walks the ledger and
// every relation side by side in the order of seq, so it keeps one event's rows at a time.
//
// A projector may be at work meanwhile, and a store may show each relation at another moment. So the
// watermark is read before the relations are opened, and again after: rows below the first must be
// there, rows from the second on must not, and those in between may be, if they are right.
package compare

import (
	"bytes"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

// A Subject is a store as it stands.
type Subject struct {
	Workspace string
	Relations []Relation // the public ones first

	Watermark vault.Head
	Later     func() (int64, error) // the size of the watermark now; nil if the relations are of one moment

	// What the store has found by itself: the relations that are gone, or not as it left them.
	Missing, Unsound []string
}

// Watermark names the watermark in a difference.
const Watermark = "watermark"

// Empty is the comparison of a store that nothing has been written to.
func Empty() *projector.Comparison {
	c := &projector.Comparison{Rows: map[string]int64{}}
	for _, view := range Views(func(string) iter.Seq2[Row, error] { return nil }) {
		c.Rows[view.Name] = 0
	}
	return c
}

type comparison struct {
	report
	cursors   []*cursor
	due, most int64 // the two sizes of the watermark
	imports   imports
}

// Run tells progress, unless that is nil, how many events it has come through.
func Run(ctx context.Context, log ledger.Log, s Subject, progress func(done, total int64)) (*projector.Comparison, error) {
	c := &comparison{report: report{Comparison: *Empty()}, due: max(s.Watermark.Size, 0)}
	c.Events, c.most = c.due, c.due
	for _, name := range s.Missing {
		c.whole(name, removed)
	}
	for _, name := range s.Unsound {
		c.whole(name, changed)
	}
	trusted := !slices.Contains(s.Missing, Watermark) && !slices.Contains(s.Unsound, Watermark)
	if !trusted {
		c.most = math.MaxInt64
	}
	if err := c.imports.learn(ctx, log, c.most); err != nil { // first, so that no open query waits for it
		return nil, err
	}
	for _, relation := range s.Relations {
		at := &cursor{Relation: relation, report: &c.report}
		c.cursors = append(c.cursors, at)
		var stop func()
		at.next, stop = iter.Pull2(at.Rows)
		defer stop()
		if err := at.open(); err != nil {
			return nil, err
		}
	}
	if s.Later != nil {
		later, err := s.Later()
		if err == nil {
			c.most = max(c.most, later)
			err = c.imports.learn(ctx, log, c.most)
		}
		if err != nil {
			return nil, err
		}
	}

	head, reached := vault.Head{Workspace: s.Workspace}, c.due == 0
	for b, err := range log.Read(ctx, 0) {
		if err != nil {
			return nil, err
		}
		if head.Size >= c.most {
			break
		}
		if head, err = c.batch(head, b); err != nil {
			return nil, err
		}
		if head.Size == c.due {
			reached = sameHead(head, s.Watermark)
		}
		if progress != nil {
			progress(min(head.Size, c.due), c.due)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	if trusted && (!reached || s.Watermark.Size < 0) {
		c.whole(Watermark, changed)
	}
	if err := c.strays(math.MaxInt64); err != nil {
		return nil, err
	}
	return &c.Comparison, nil
}

// sameHead compares all that a store keeps of a head, since the projector carries on from it.
func sameHead(a, b vault.Head) bool {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}
