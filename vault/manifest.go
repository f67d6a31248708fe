package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"math/bits"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/report"
	"github.com/writ-ledger/writ/internal/sheaf"
)

// A Window is a span of event time, and the run of a log that holds it. The zero Window is the whole log.
type Window struct {
	From events.Time `json:"from,omitzero"` // zero is an open end
	To   events.Time `json:"to,omitzero"`   // the window ends just before it

	// The run's first and last events lie outside the window, or are the ends of the log, which has Size events.
	First int64 `json:"first"`
	Last  int64 `json:"last"`
	Size  int64 `json:"size"`
}

// bounds reports whether e is a boundary event. All between those belongs to the window, even what a
// wrong clock has stamped with another time.
func (w *Window) bounds(e *events.Event) bool {
	return e.Seq == w.First && e.Time < w.From || e.Seq == w.Last && w.To != 0 && e.Time >= w.To
}

// Closed reports whether an event at or after the window's end shows that nothing more can fall into it.
// If not, the lines end with the log, and s vouches for nothing after To.
func (s *Summary) Closed() bool { return s.Window.To != 0 && s.To >= s.Window.To }

func (s *Summary) checkEnds() error {
	switch w := s.Window; {
	case w.First > 0 && s.From >= w.From:
		return &BadEvent{w.First, errors.New("it is the first line, but lies neither before the window nor at the log's start: earlier events of the window may be missing")}
	case w.Last < w.Size-1 && !s.Closed():
		return &BadEvent{w.Last, errors.New("it is the last line, but lies neither after the window nor at the log's end: later events of the window may be missing")}
	}
	return nil
}

// Contents say what an export holds beside its sealed lines and its report.
type Contents struct {
	AgentID    string `json:"agent_id,omitempty"` // the only one whose payloads it holds, and whose calls it tells of
	NoPayloads bool   `json:"no_payloads,omitzero"`
	CSV        bool   `json:"csv,omitzero"`
	OCSF       bool   `json:"ocsf,omitzero"`
}

// A manifest repeats what the other files of an export prove, and holds what is needed to begin on them.
type manifest struct {
	Version int `json:"v"`
	Summary
	Report    int        `json:"report,omitzero"` // the format of the report, the CSV and the OCSF events
	Rotations []Rotation `json:"rotations,omitempty"`

	// Only a window has these.
	Peaks       []events.Hash `json:"peaks,omitempty"` // of the tree before its first line
	Cited       []int64       `json:"cited,omitempty"`
	Consistency Consistency   `json:"consistency,omitzero"`
}

func (m *manifest) windowed() bool { return m.Window != Window{} }

// files lists all that belongs to the export.
func (m *manifest) files() map[string]bool {
	return map[string]bool{
		sheaf.Events: true, sheaf.Payloads: true, sheaf.Checkpoint: true, sheaf.Manifest: true,
		sheaf.Proof: m.windowed(), sheaf.Cited: m.windowed(), sheaf.Signature: m.windowed(),
		sheaf.Report: m.Report != 0, sheaf.CSV: m.CSV, sheaf.OCSF: m.OCSF,
	}
}

func readManifest(folder fs.FS) (m manifest, listing []byte, err error) {
	if listing, err = sheaf.ReadSmall(folder, sheaf.Manifest); err != nil {
		return m, nil, err
	}
	if err := json.Unmarshal(listing, &m); err != nil {
		return m, nil, fmt.Errorf("%s cannot be read: %w", sheaf.Manifest, err)
	}
	if m.Version != events.Version {
		return m, nil, fmt.Errorf("%s states format %d, which is %w", sheaf.Manifest, m.Version, events.ErrUnknown)
	}
	if m.Report != 0 && m.Report != report.Format {
		return m, nil, fmt.Errorf("%s states a report of format %d, which is %w", sheaf.Manifest, m.Report, events.ErrUnknown)
	}
	if err := json.Unmarshal(listing, &m, json.RejectUnknownMembers(true)); err != nil {
		return m, nil, fmt.Errorf("%s states what the sealed events do not vouch for: %w", sheaf.Manifest, err)
	}
	return m, listing, nil
}

// fits reports whether what m says of a window's place could be true of a log of that size.
func (m *manifest) fits(size int64) bool {
	w := m.Window
	if !m.windowed() {
		return len(m.Peaks)+len(m.Cited)+len(m.Consistency.Proof) == 0 && m.Consistency.From == 0 && m.Consistency.To == 0
	}
	return 0 <= w.First && w.First <= w.Last && w.Last < size && w.Size == size && (w.To == 0 || w.From < w.To) && len(m.Peaks) == bits.OnesCount64(uint64(w.First))
}

// begin returns an audit that stands before the first line.
func (m *manifest) begin(keys Head, logID string) *audit {
	a := &audit{head: Head{Workspace: m.Workspace}, summary: Summary{Key: keys.Key, KeyRotations: len(keys.Rotations), Window: m.Window, Contents: m.Contents}}
	if h := &a.head; m.Window.First > 0 {
		h.LogID, h.Size, h.Peaks = logID, m.Window.First, append([]events.Hash(nil), m.Peaks...)
		h.Key, h.Rotations = keys.keysAt(h.Size)
	}
	return a
}
