package workspace

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/importer"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/when"
	"github.com/writ-ledger/writ/projector"
)

// An ImportRequest says how to read a file of past calls.
type ImportRequest struct {
	Name      string `json:"name,omitempty" jsonschema:"The file's name"`
	DateOrder string `json:"date_order,omitempty" jsonschema:"dmy or mdy, for dates such as 01/02/2026"`
	Decimal   string `json:"decimal,omitempty" jsonschema:"point or comma, for CSV cells such as 1,234"`
	DryRun    bool   `json:"dry_run,omitzero" jsonschema:"Only check the file"`
}

// Imported is the outcome of an import.
type Imported struct {
	Import   string      `json:"import" jsonschema:"The hash by which the file is known"`
	Calls    int64       `json:"calls" jsonschema:"In the file"`
	Added    int64       `json:"added" jsonschema:"By this request"`
	Repeats  int64       `json:"repeats" jsonschema:"Left out, since the same call came before under the same request_id"`
	Agents   int         `json:"agents"`
	From     events.Time `json:"from,omitzero"`
	To       events.Time `json:"to,omitzero"`
	Finished bool        `json:"finished" jsonschema:"False after a dry run"`
	Notes    []string    `json:"notes"`
}

// An Import is a file that has been checked whole. It must be closed.
type Import struct {
	*importer.File
	name string
	told bool // how to read dates or numbers
}

// CheckImport reads a file and writes nothing. The workspace may be nil.
func (w *Workspace) CheckImport(ctx context.Context, c *Caller, file io.Reader, r ImportRequest) (*Import, error) {
	name := path.Base(r.Name)
	if r.Name == "" {
		name = "calls"
	} else if err := limit.CheckName("the file's name", name); err != nil {
		return nil, err
	}
	o, err := w.outlook(ctx, c)
	if err != nil {
		return nil, err
	}
	checked, err := importer.Check(file, importer.Options{Name: r.Name, Tools: o.tools, DateOrder: when.Order(r.DateOrder), Decimal: importer.DecimalMark(r.Decimal)})
	if err != nil {
		return nil, err
	}
	if checked.Last > o.time.Add(limit.RequestIDMaxAge) {
		checked.Notes = append(checked.Notes, "Some of the calls lie in the future, up to "+checked.Last.String()+".")
	}
	return &Import{checked, name, r.DateOrder != "" || r.Decimal != ""}, nil
}

// Summary describes the file before any of it is sealed.
func (i *Import) Summary() *Imported {
	return &Imported{Import: i.Hash, Calls: i.Calls, Agents: len(i.Agents()), From: i.First, To: i.Last, Notes: i.Notes}
}

// A chunk is small enough that a live call never waits long behind it.
const (
	chunkMaxCalls = 500
	chunkMaxBytes = 1 * limit.MiB
)

// Import seals the calls that an earlier try did not, then the event that makes them all count. Any
// number of processes may import the same file at once.
func (w *Workspace) Import(ctx context.Context, c *Caller, file *Import, progress func(Progress)) (*Imported, error) {
	result, agents := file.Summary(), file.Agents()
	before, err := run(ctx, w, c, func(tx *gate.Tx) (state.Import, error) {
		return tx.State.Import(file.Hash), tx.State.RoomForAgents(agents...)
	})
	if err != nil {
		return nil, err
	}
	if file.told && before.Calls > 0 {
		result.Notes = append(slices.Clip(result.Notes), fmt.Sprintf("%d of these calls were sealed before, and stand as they were read then: another date order or decimal mark does not change them.", before.Calls))
	}
	if result.Finished = true; before.Finished {
		result.Repeats = file.Calls - before.Calls
		return result, nil
	}
	if err := w.Follow(ctx); err != nil {
		w.Logger.Warn("importing without the projector", "workspace", w.Name, "error", err)
	}
	if result.Added, err = w.sealCalls(ctx, c, file, before.Position, progress); err != nil {
		return nil, err
	}

	// The commit point. Until it, the calls are in the ledger but in no view and no backtest.
	sealed, err := run(ctx, w, c, func(tx *gate.Tx) (calls int64, err error) {
		now := tx.State.Import(file.Hash)
		if !now.Finished {
			_, err = tx.Append(&events.ImportFinished{Import: file.Hash, Name: file.name, Calls: now.Calls, By: c.By})
		}
		return now.Calls, err
	})
	if err != nil {
		return nil, err
	}
	result.Repeats = file.Calls - sealed
	_, _ = w.project(ctx, w.gate.Head().Size, progress) // only a head start: the next read waits for it too
	return result, nil
}

// sealCalls seals the calls after the position done, but for retries.
func (w *Workspace) sealCalls(ctx context.Context, c *Caller, file *Import, done int64, progress func(Progress)) (added int64, err error) {
	var repeats *importer.Repeats
	if file.HasRequestIDs {
		if repeats, err = importer.NewRepeats(ctx); err != nil {
			return 0, err
		}
		defer repeats.Close()
		if err := w.recallRequests(ctx, c, file, repeats); err != nil {
			return 0, err
		}
	}
	var chunk []importedCall
	var position int64
	bytes := 0
	for row, err := range file.Rows() {
		repeat := false
		if position++; err == nil && row.Call.RequestID != "" {
			repeat, err = repeats.Seen(row.Call.RequestID, w.tags(row.Fingerprint)...)
		}
		if err != nil {
			return 0, err
		}
		if position > done && !repeat {
			chunk, bytes = append(chunk, importedCall{row, position}), bytes+len(row.Call.Payload)
		}
		if len(chunk) < chunkMaxCalls && bytes < chunkMaxBytes && position < file.Calls {
			continue
		}
		sealed := chunk
		n, err := run(ctx, w, c, func(tx *gate.Tx) (int64, error) { return w.sealChunk(tx, c, file.Hash, sealed) })
		if err != nil {
			return 0, fault.Of(err).Errorf("the import stopped at call %d of %d, and counts for nothing until the same file is imported again: %w", position-int64(len(chunk)), file.Calls, err)
		}
		chunk, bytes, added = nil, 0, added+n
		progress(Progress{"sealing", position, file.Calls})
	}
	return added, nil
}

type importedCall struct {
	*importer.Row
	position int64
}

func (w *Workspace) sealChunk(tx *gate.Tx, c *Caller, hash string, chunk []importedCall) (added int64, err error) {
	done := tx.State.Import(hash)
	for _, call := range chunk {
		if done.Finished || call.position <= done.Position {
			continue // another process was quicker
		}
		if err := tx.State.RoomForAgents(call.Call.AgentID); err != nil {
			return 0, err
		}
		stored, err := tx.State.StoredImport(&call.Call, w.tags)
		if err != nil {
			return 0, err
		}
		if _, err := tx.Append(&events.ActionProposed{Call: *stored, By: c.By, Import: hash, Position: call.position, OccurredAt: &call.Time}); err != nil {
			return 0, err
		}
		if _, err := tx.Append(&events.DecisionMade{Decision: call.Decision, WentAhead: call.Decision == events.Allow, Reasoning: "Imported; Writ did not decide this call."}); err != nil {
			return 0, err
		}
		added++
	}
	return added, nil
}

// recallRequests shows repeats the recorded calls that one in the file could be a retry of, so that
// overlapping files add no call twice.
func (w *Workspace) recallRequests(ctx context.Context, c *Caller, file *Import, repeats *importer.Repeats) error {
	head, store, err := w.projected(ctx, c)
	if err != nil {
		return err
	}
	for r, err := range store.Calls(ctx, projector.Filter{Size: head.Size, From: max(file.First.Add(-limit.RequestIDMaxAge), 0), To: file.Last.Add(limit.RequestIDMaxAge)}) {
		if err != nil {
			return err
		}
		if r.RequestID == "" {
			continue
		}
		tag, err := w.tagOf(&r.Call)
		if err == nil {
			_, err = repeats.Seen(r.RequestID, tag)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
