package vault

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// VerifyExport checks an export under key alone: that its lines are exactly the log which the
// checkpoint describes, and that each payload is the one that was sealed. Where an event is at
// fault, the error is a *BadEvent.
func VerifyExport(folder fs.FS, key string) (Summary, error) {
	listing, err := readSmall(folder, manifestFile)
	if err != nil {
		return Summary{}, err
	}
	var stated manifest
	if err := json.Unmarshal(listing, &stated); err != nil {
		return Summary{}, fmt.Errorf("%s cannot be read: %w", manifestFile, err)
	}
	if stated.Version != events.Version {
		return Summary{}, fmt.Errorf("%s states format %d, which is %w", manifestFile, stated.Version, events.ErrUnknown)
	}
	if err := json.Unmarshal(listing, &stated, json.RejectUnknownMembers(true)); err != nil {
		return Summary{}, fmt.Errorf("%s states what the sealed events do not vouch for: %w", manifestFile, err)
	}
	signed, err := readSmall(folder, checkpointFile)
	if err != nil {
		return Summary{}, err
	}
	checkpoint, err := OpenCheckpoint(signed, key)
	if err != nil {
		return Summary{}, err
	}
	summary, err := auditFiles(folder, checkpoint, key)
	switch {
	case err != nil:
		return Summary{}, err
	case summary.Payloads != stated.Payloads:
		return Summary{}, fmt.Errorf("%s holds %d payloads, but %s states %d", payloadsFile, summary.Payloads, manifestFile, stated.Payloads)
	case summary != stated.Summary:
		return Summary{}, fmt.Errorf("%s does not describe the sealed events", manifestFile)
	}
	return summary, nil
}

func auditFiles(folder fs.FS, checkpoint Checkpoint, key string) (Summary, error) {
	lines, err := openLines(folder, eventsFile)
	if err != nil {
		return Summary{}, err
	}
	defer lines.file.Close()
	rows, err := openLines(folder, payloadsFile)
	if err != nil {
		return Summary{}, err
	}
	defer rows.file.Close()

	a := audit{summary: Summary{Key: key}}
	row, err := rows.nextPayload()
	for seq := int64(0); err == nil && lines.Scan(); seq++ {
		if seq == checkpoint.Size {
			return a.summary, cmp.Or(a.finish(checkpoint), beyond(checkpoint))
		}
		entry := events.Entry{Line: lines.Bytes()}
		due := row != nil && row.Seq == seq
		if due {
			if salt, _ := hex.DecodeString(row.Salt); hex.EncodeToString(salt) == row.Salt {
				entry.Salt = salt // without one, the payload fails its check
			}
			entry.Payload = append([]byte{}, row.Payload...)
		}
		if err = a.add(entry); err == nil && due {
			row, err = rows.nextPayload()
		}
	}
	if err == nil && lines.Err() != nil {
		err = fmt.Errorf("reading %s: %w", eventsFile, lines.Err())
	}
	if err == nil {
		err = a.finish(checkpoint)
	}
	if err == nil && row != nil {
		err = fmt.Errorf("%s, line %d: the payload of event %d is repeated, out of order or without an event", payloadsFile, rows.count, row.Seq)
	}
	return a.summary, err
}

type lineFile struct {
	*bufio.Scanner
	file  fs.File
	count int
}

func open(folder fs.FS, name string) (fs.File, error) {
	file, err := folder.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("this is not a whole export: it has no file %s", name)
	}
	return file, err
}

func openLines(folder fs.FS, name string) (*lineFile, error) {
	file, err := open(folder, name)
	if err != nil {
		return nil, err
	}
	scanner := bufio.NewScanner(file)
	scanner.Buffer(make([]byte, bufferBytes), limit.BatchMaxBytes)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) { // unlike ScanLines, it keeps a CR
		if line, _, found := bytes.Cut(data, []byte("\n")); found {
			return len(line) + 1, line, nil
		} else if atEOF && len(data) > 0 {
			return len(data), data, nil
		}
		return 0, nil, nil
	})
	return &lineFile{Scanner: scanner, file: file}, nil
}

// nextPayload returns nil at the end of the file.
func (f *lineFile) nextPayload() (*payloadRow, error) {
	if !f.Scan() {
		return nil, f.Err()
	}
	f.count++
	row := new(payloadRow)
	if err := json.Unmarshal(f.Bytes(), row, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("%s, line %d, is not a JSON object of seq, salt and payload alone", payloadsFile, f.count)
	}
	return row, nil
}

func readSmall(folder fs.FS, name string) ([]byte, error) {
	file, err := open(folder, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit.MiB))
}
