package vault

import (
	"bufio"
	"encoding/hex"
	"fmt"
	"io"
	"iter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/events"
)

// The files of an export. The manifest is written last, so a folder that has one is whole.
const (
	eventsFile     = "events.jsonl"
	payloadsFile   = "payloads.jsonl"
	checkpointFile = "checkpoint"
	manifestFile   = "manifest.json"
)

// manifest repeats what the other files of an export prove. Verification compares every field.
type manifest struct {
	Version int `json:"v"`
	Summary
}

type payloadRow struct {
	Seq     int64  `json:"seq"`
	Salt    string `json:"salt"`
	Payload string `json:"payload"`
}

// Export writes the evidence for the log up to its committed head h. It calls create for each file
// in turn, and ranges over batches, which yields the log from event 0, twice. It checks the lines
// as it goes, and fails before the manifest if they are not those of h.
func (s *Signer) Export(h Head, batches iter.Seq2[events.Batch, error], create func(name string) (io.Writer, error)) (Summary, error) {
	a := audit{head: Head{Workspace: h.Workspace}, summary: Summary{Key: s.key}}
	err := writeRows(create, eventsFile, batches, h.Size, func(w *bufio.Writer, _ int64, entry events.Entry) error {
		if err := a.add(entry); err != nil {
			return err
		}
		_, _ = w.Write(entry.Line) // the writer keeps its first error
		return w.WriteByte('\n')
	})
	if err == nil {
		err = a.finish(Checkpoint{h.Origin(), h.Size, h.Root()})
	}
	if err != nil {
		return Summary{}, err
	}
	err = writeRows(create, payloadsFile, batches, h.Size, func(w *bufio.Writer, seq int64, entry events.Entry) error {
		if entry.Payload == nil {
			return nil
		}
		if err := json.MarshalWrite(w, payloadRow{seq, hex.EncodeToString(entry.Salt), string(entry.Payload)}); err != nil {
			return err
		}
		return w.WriteByte('\n')
	})
	if err != nil {
		return Summary{}, err
	}

	checkpoint, err := s.Checkpoint(h)
	if err == nil {
		err = writeFile(create, checkpointFile, checkpoint)
	}
	if err != nil {
		return Summary{}, err
	}
	listing, err := json.Marshal(manifest{events.Version, a.summary}, jsontext.WithIndent("  "))
	if err != nil {
		return Summary{}, err
	}
	return a.summary, writeFile(create, manifestFile, append(listing, '\n'))
}

const bufferBytes = 256 << 10

func writeRows(create func(string) (io.Writer, error), name string, batches iter.Seq2[events.Batch, error], size int64, write func(*bufio.Writer, int64, events.Entry) error) error {
	file, err := create(name)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, bufferBytes)
	for b, err := range batches {
		if err != nil {
			return err
		}
		if b.First >= size {
			break
		}
		for i, entry := range b.Entries {
			if err := write(w, b.First+int64(i), entry); err != nil {
				return fmt.Errorf("writing %s: %w", name, err)
			}
		}
	}
	return w.Flush()
}

func writeFile(create func(string) (io.Writer, error), name string, data []byte) error {
	file, err := create(name)
	if err == nil {
		_, err = file.Write(data)
	}
	return err
}
