package vault

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/report"
	"github.com/writ-ledger/writ/internal/sheaf"
)

// An Extract says what to export, and where to find it. None of its sources need be trusted.
type Extract struct {
	Head Head // committed
	Read func(from int64) iter.Seq2[events.Batch, error]
	Contents

	// The others are for a window.
	Window   Window
	Tree     Tree
	Standing []int64                      // the events before it that put its first policies in force, or paused them
	Schema   func(events.SchemaRef) int64 // the event that registered one
	Since    int64                        // the size of a checkpoint that it is to be proven to extend, or 0
}

// ErrTree marks a Tree that could not be read, or is not the log's.
var ErrTree = errors.New("the cache of hashes gives no proof")

// Export writes evidence. It calls create for each file in turn, and reads the lines once for each large
// one. It checks them as it goes, and fails before the manifest if they are not those of the head.
func (s *Signer) Export(x Extract, create func(name string) (io.Writer, error)) (Summary, error) {
	signed, err := s.Checkpoint(x.Head)
	if err != nil {
		return Summary{}, err
	}
	return export(x, s, signed, create)
}

// Salvage is Export without the private key, for the whole log up to a checkpoint that was signed earlier.
func Salvage(workspace string, signed []byte, contents Contents, read func(from int64) iter.Seq2[events.Batch, error], create func(name string) (io.Writer, error)) error {
	kept, err := PeekCheckpoint(signed)
	if err != nil {
		return err
	}
	w := exporter{Extract: Extract{Read: read, Contents: contents}}
	a := audit{head: Head{Workspace: workspace}}
	if err = eachLine(w.entries(0, kept.Size), a.add); err == nil {
		err = a.finish(kept.Size, kept.Matches)
	}
	if err == nil {
		_, err = a.head.OpenCheckpoint(signed)
	}
	if w.Head = a.head; err == nil {
		_, err = export(w.Extract, nil, signed, create)
	}
	return err
}

// export needs s only for a window.
func export(x Extract, s *Signer, signed []byte, create func(name string) (io.Writer, error)) (Summary, error) {
	m := &manifest{Version: events.Version, Report: report.Format, Rotations: x.Head.Rotations}
	m.Workspace, m.Origin, m.Window, m.Contents = x.Head.Workspace, x.Head.Origin(), x.Window, x.Contents
	w := &exporter{Extract: x, signer: s, create: create, manifest: m, end: x.Head.checkpoint(), told: account{of: m, report: report.New(x.AgentID)}}
	if m.windowed() {
		w.failure = w.place()
	}
	whole := func(data []byte) func(io.Writer) error {
		return func(file io.Writer) error { _, err := file.Write(data); return err }
	}
	w.write(sheaf.Events, w.writeLines)
	w.write(sheaf.Cited, w.writeCited)
	w.write(sheaf.Payloads, w.writePayloads)
	w.write(sheaf.CSV, func(file io.Writer) error { return w.retell(account{of: m, csv: file}) })
	w.write(sheaf.OCSF, func(file io.Writer) error { return w.retell(account{of: m, ocsf: file}) })
	w.write(sheaf.Checkpoint, whole(signed))
	w.write(sheaf.Proof, whole([]byte(w.proof)))
	w.write(sheaf.Report, func(file io.Writer) error { return w.told.writeReport(file, x.Head, x.Head.checkpoint()) })

	listing, err := json.Marshal(m, jsontext.WithIndent("  "))
	listing, w.failure = append(listing, '\n'), cmp.Or(w.failure, err)
	w.write(sheaf.Signature, func(file io.Writer) error {
		signature, err := s.sign(x.Head.Key, digestMessage("manifest", listing))
		return cmp.Or(err, whole([]byte(base64.StdEncoding.EncodeToString(signature)+"\n"))(file))
	})
	w.write(sheaf.Manifest, whole(listing))
	return m.Summary, w.failure
}

type exporter struct {
	Extract
	signer   *Signer
	create   func(string) (io.Writer, error)
	manifest *manifest
	end      Checkpoint // of the log up to the last line
	proof    string     // of that line
	told     account
	failure  error
}

// write does nothing after a failure, or for a file that this export does not have.
func (w *exporter) write(name string, content func(io.Writer) error) {
	if w.failure != nil || !w.manifest.files()[name] {
		return
	}
	file, err := w.create(name)
	if err == nil {
		buffered := bufio.NewWriterSize(file, sheaf.BufferBytes)
		if err = content(buffered); err == nil {
			err = buffered.Flush()
		}
	}
	if err != nil {
		w.failure = fmt.Errorf("writing %s: %w", name, err)
	}
}

// place ties a window's two ends to the head.
func (w *exporter) place() (err error) {
	m, size := w.manifest, w.Window.Last+1
	end := Head{Size: size}
	if m.Peaks, err = readPeaks(w.Tree, w.Window.First); err == nil {
		end.Peaks, err = readPeaks(w.Tree, size)
	}
	for _, from := range []int64{w.Window.First, size, w.Since} { // so that the lines are not blamed for the cache
		if err == nil && from > 0 {
			m.Consistency, err = w.Head.ProveConsistency(from, w.Head.Size, w.Tree)
		}
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ErrTree, err)
	}
	if w.end.Size, w.end.Root = size, end.Root(); w.Since == 0 {
		m.Consistency = Consistency{}
	}
	return nil
}

// entries yields those from first up to end, or as many as the log has.
func (w *exporter) entries(first, end int64) iter.Seq2[events.Entry, error] {
	return func(yield func(events.Entry, error) bool) {
		for b, err := range w.Read(first) {
			if err != nil {
				yield(events.Entry{}, err)
				return
			}
			for i := max(first-b.First, 0); i < min(b.End(), end)-b.First; i++ {
				if !yield(b.Entries[i], nil) {
					return
				}
			}
			if b.End() >= end {
				return
			}
		}
	}
}

// walk shows use each line, and fails unless they are the sealed ones.
func (w *exporter) walk(use func(*events.Event) error) (Summary, error) {
	a := w.manifest.begin(w.Head, w.Head.LogID)
	err := eachLine(w.entries(w.Window.First, w.end.Size), func(l *line) error {
		if err := a.add(l); err != nil || a.mended != nil {
			return err
		} else if a.summary.PayloadsLeftOut > 0 {
			return &BadEvent{l.Seq, errNoPayload}
		}
		return use(&l.Event)
	})
	if err == nil {
		err = cmp.Or(a.finish(w.end.Size, func(h Head) bool { return h.Root() == w.end.Root }), a.summary.checkEnds())
	}
	return a.summary, err
}
