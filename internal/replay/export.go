package replay

import (
	"bytes"
	"context"
	"io/fs"
	"iter"
	"sort"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/sheaf"
	"github.com/writ-ledger/writ/ledger"
)

// Export returns the log that a whole export holds, for one goroutine. Its batches are runs of lines that
// never part a call, and have no signature.
func Export(folder fs.FS) ledger.Reader { return &export{folder, []sheaf.Place{{}}} }

type export struct {
	folder fs.FS
	runs   []sheaf.Place // where each of those read so far begins
}

const runMinBytes = 256 * limit.KiB

func (x *export) Read(ctx context.Context, from int64) iter.Seq2[events.Batch, error] {
	return func(yield func(events.Batch, error) bool) {
		at := x.runs[sort.Search(len(x.runs), func(i int) bool { return x.runs[i].Seq > from })-1]
		run, size := events.Batch{First: at.Seq}, 0
		for entry, err := range sheaf.Entries(x.folder, &at) {
			if err == nil {
				err = ctx.Err()
			}
			if err != nil {
				yield(events.Batch{}, err)
				return
			}
			if size >= runMinBytes && !bytes.Contains(entry.Line, []byte(`"type":"decision.made"`)) {
				if at.Seq > x.runs[len(x.runs)-1].Seq {
					x.runs = append(x.runs, at)
				}
				if run.End() > from && !yield(run, nil) {
					return
				}
				run, size = events.Batch{First: at.Seq}, 0
			}
			run.Entries, size = append(run.Entries, entry), size+entry.Size()
		}
		if run.End() > from {
			yield(run, nil)
		}
	}
}
