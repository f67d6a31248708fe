package vault

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/report"
	"github.com/writ-ledger/writ/internal/sheaf"
	"github.com/writ-ledger/writ/internal/value"
)

// VerifyExport checks an export under key alone, which may be any that the log has had: that its lines are
// exactly the log which the checkpoint describes, or all of that log within the window; that each payload
// is the one that was sealed; that the report, the CSV and the OCSF events are what the lines give; and that the
// log extends each kept checkpoint. Where an event is at fault, the error is a *BadEvent.
func VerifyExport(folder fs.FS, key string, kept ...Kept) (Summary, error) {
	v := new(verifier)
	if err := v.open(folder, key); err != nil {
		return Summary{}, err
	}
	logID := strings.TrimPrefix(v.checkpoint.Origin, "writ/"+v.Workspace+"/")
	a := v.begin(v.keys, logID)
	a.watch(kept)

	told := account{of: &v.manifest}
	var files []*sheaf.Comparer
	compare := func(name string) *sheaf.Comparer {
		files = append(files, sheaf.Compare(folder, name))
		return files[len(files)-1]
	}
	if v.Report != 0 {
		told.report = report.New(v.AgentID)
	}
	if v.CSV {
		told.csv = compare(sheaf.CSV)
	}
	if v.OCSF {
		told.ocsf = compare(sheaf.OCSF)
	}
	err := cmp.Or(told.begin(), v.audit(folder, a, &told))
	if err == nil && told.report != nil {
		err = told.writeReport(compare(sheaf.Report), v.keys, v.checkpoint)
	}
	for _, file := range files {
		err = cmp.Or(err, file.Close())
	}
	if err == nil {
		err = a.extends(kept, v.keys, v.checkpoint, v.Consistency)
	}
	if err != nil {
		return Summary{}, err
	}
	return a.summary, nil
}

// A verifier holds the small files of an export.
type verifier struct {
	manifest
	signed     string
	checkpoint Checkpoint
	keys       Head
	path       tlog.RecordProof // of a window's last line
}

func (v *verifier) open(folder fs.FS, key string) (err error) {
	var listing, signed []byte
	if v.manifest, listing, err = readManifest(folder); err != nil {
		return err
	}
	if signed, err = sheaf.ReadSmall(folder, sheaf.Checkpoint); err != nil {
		return err
	}
	if strings.Contains(string(signed), "\r\n") {
		return fmt.Errorf("the line ends of %s were changed to CR LF, as git or a transfer in text mode may do: copy the export again, byte for byte", sheaf.Checkpoint)
	}
	if v.checkpoint, err = OpenCheckpoint(signed, key, v.Rotations...); err != nil {
		return err
	}
	v.signed = string(signed)
	v.keys, _ = keysOf(v.checkpoint.Origin, key, v.Rotations) // OpenCheckpoint has checked them
	for _, name := range sheaf.Names {
		if _, err := fs.Stat(folder, name); err == nil && !v.files()[name] {
			return fmt.Errorf("it holds %s, which %s does not list", name, sheaf.Manifest)
		}
	}
	if !v.fits(v.checkpoint.Size) {
		return errUndescribed
	}
	if !v.windowed() {
		return nil
	}

	// Anyone could cut a window out of a wider one. Only this signature says which the key's holder gave.
	signature, err := sheaf.ReadSmall(folder, sheaf.Signature)
	if err != nil {
		return err
	}
	if raw, err := base64.StdEncoding.Strict().DecodeString(string(signature)); err != nil || !verify(v.keys.Key, digestMessage("manifest", listing), raw) {
		return fmt.Errorf("%s was changed: %s is not its signature", sheaf.Manifest, sheaf.Signature)
	}
	proof, err := sheaf.ReadSmall(folder, sheaf.Proof)
	if err == nil {
		v.path, err = v.readProof(string(proof), v.Window.Last)
	}
	return err
}

var errUndescribed = fmt.Errorf("%s does not describe the sealed events", sheaf.Manifest)

func (v *verifier) readProof(proof string, seq int64) (tlog.RecordProof, error) {
	path, signed, err := readProof(proof, seq)
	if err == nil && signed != v.signed {
		err = errors.New("the proof is under another checkpoint than the export's")
	}
	return path, err
}

// audit reads the lines. A flaw in their meaning is named only once they are known to be the sealed ones.
func (v *verifier) audit(folder fs.FS, a *audit, told *account) error {
	var flaw error
	cited := newCitations(func(ref events.SchemaRef) error {
		return fmt.Errorf("it cites version %d of the schema of %s, which the export does not show", ref.Version, value.Quote(ref.Name))
	})
	end := v.checkpoint.Size
	if v.windowed() {
		end = v.Window.Last + 1
		if err := v.eachCited(folder, func(e *events.Event) error { told.cite(e); return cited.add(e) }); err != nil {
			return err
		}
	}
	err := eachLine(sheaf.Entries(folder, &sheaf.Place{Seq: v.Window.First}), func(l *line) error {
		if a.head.Size == end && a.mended == nil {
			return cmp.Or(a.finish(end, v.vouches), error(&BadEvent{end, fmt.Errorf("the export ends with event %d", end-1)}))
		}
		if err := a.add(l); err != nil || a.mended != nil || flaw != nil {
			return err
		}
		if flaw = v.checkPayload(&l.Event); flaw == nil && v.windowed() && !v.leadsOut(&l.Event) {
			flaw = cited.add(&l.Event)
		}
		if flaw != nil {
			flaw = &BadEvent{l.Seq, flaw}
		}
		return told.add(&l.Event)
	})
	if err != nil && !errors.Is(err, sheaf.ErrLeftOver) {
		return err
	}
	if a.head.Size > 0 && a.head.Origin() != v.checkpoint.Origin && a.mended == nil {
		return &BadEvent{0, fmt.Errorf("it begins another log than the checkpoint's, which is %q", v.checkpoint.Origin)}
	}
	if err := cmp.Or(a.finish(end, v.vouches), err, v.checkKeys(a.head), a.summary.checkEnds(), flaw); err != nil {
		return err
	}
	if a.summary != v.Summary {
		return errUndescribed
	}
	return nil
}

// leadsOut reports whether e is a boundary event that puts nothing in force for the window. What it
// cites need not be shown.
func (m *manifest) leadsOut(e *events.Event) bool {
	return m.Window.bounds(e) && (e.Time >= m.Window.From || e.Type == (*events.DecisionMade)(nil).EventType())
}

func (v *verifier) checkPayload(e *events.Event) error {
	switch must, may := v.holds(e); {
	case must && e.Payload == nil:
		return fmt.Errorf("its payload is missing from %s", sheaf.Payloads)
	case !may && e.Payload != nil:
		return fmt.Errorf("%s holds its payload, which %s says is left out", sheaf.Payloads, sheaf.Manifest)
	}
	return nil
}

// checkKeys requires the lines to give the keys that the checkpoint was opened with.
func (v *verifier) checkKeys(h Head) error {
	key, rotations := v.keys.keysAt(h.Size)
	switch {
	case h.Keys()[0] != v.keys.Keys()[0]:
		return &BadEvent{0, errOtherLog}
	case h.Key != key || !slices.EqualFunc(h.Rotations, rotations, func(a, b Rotation) bool { return reflect.DeepEqual(a, b) }):
		return errors.New("the checkpoint is not signed with the key that the sealed rotations put in force")
	}
	return nil
}

// vouches reports whether the checkpoint is of h, or of a log that begins with h.
func (v *verifier) vouches(h Head) bool {
	if !v.windowed() {
		return h.Root() == v.checkpoint.Root
	}
	if v.checkpoint.includes(h.Size-1, h.Hash, v.path) != nil {
		return false
	}
	// The hashes to the left on an event's path are the peaks before it.
	proven, path := Head{Size: h.Size - 1}, v.path
	for seq, size := h.Size-1, v.checkpoint.Size; size > 1; path = path[:len(path)-1] {
		if half := int64(1) << (bits.Len64(uint64(size-1)) - 1); seq < half {
			size = half
		} else {
			proven.Peaks, seq, size = append(proven.Peaks, events.Hash(path[len(path)-1])), seq-half, size-half
		}
	}
	proven.push(&events.Event{Hash: h.Hash}, nil)
	return slices.Equal(proven.Peaks, h.Peaks)
}
