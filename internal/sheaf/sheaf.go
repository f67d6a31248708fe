// Package sheaf names the files of an export, and reads and writes their rows. It vouches for nothing.
package sheaf

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/writ-ledger/writ/internal/limit"
)

// The files. The manifest is written last, so a folder that has one is whole.
const (
	Events     = "events.jsonl"
	Payloads   = "payloads.jsonl"
	Checkpoint = "checkpoint"
	Proof      = "proof"
	Cited      = "cited.jsonl"
	Report     = "report.html"
	CSV        = "decisions.csv"
	OCSF       = "ocsf.jsonl"
	Signature  = "manifest.sig"
	Manifest   = "manifest.json"
)

// Names has them all.
var Names = []string{Events, Payloads, Checkpoint, Proof, Cited, Report, CSV, OCSF, Signature, Manifest}

// BufferBytes is what is read or written at a time.
const BufferBytes = 256 * limit.KiB

// Open opens a file that the export must have.
func Open(folder fs.FS, name string) (fs.File, error) {
	// Before it is opened, since a named pipe would never answer.
	if info, err := fs.Stat(folder, name); errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("this is not a whole export: it has no file %s", name)
	}
	return folder.Open(name)
}

// ReadSmall returns a file that has no rows.
func ReadSmall(folder fs.FS, name string) ([]byte, error) {
	file, err := Open(folder, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit.ManifestMaxBytes+1))
	if len(data) > limit.ManifestMaxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, limit.ManifestMaxBytes/limit.MiB)
	}
	return data, err
}

// rows reads a file's lines, and counts them and their bytes.
type rows struct {
	*bufio.Scanner
	name          string
	file          fs.File
	count, offset int64
}

// openRows reads its way to offset if the file cannot seek, as one in an archive cannot.
func openRows(folder fs.FS, name string, offset int64) (*rows, error) {
	file, err := Open(folder, name)
	if err != nil {
		return nil, err
	}
	if seeker, can := file.(io.Seeker); can {
		_, err = seeker.Seek(offset, io.SeekStart)
	} else {
		_, err = io.CopyN(io.Discard, file, offset)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	r := &rows{Scanner: bufio.NewScanner(file), name: name, file: file, offset: offset}
	r.Buffer(make([]byte, BufferBytes), limit.RowMaxBytes)
	r.Split(func(data []byte, atEOF bool) (advance int, row []byte, _ error) { // unlike ScanLines, it keeps a CR
		row, _, found := bytes.Cut(data, []byte("\n"))
		if advance = min(len(row)+1, len(data)); !found && !atEOF || advance == 0 {
			return 0, nil, nil
		}
		r.count, r.offset = r.count+1, r.offset+int64(advance)
		return advance, row, nil
	})
	return r, nil
}

func (r *rows) failure() error {
	if err := r.Err(); errors.Is(err, bufio.ErrTooLong) {
		return fmt.Errorf("%s, line %d, is longer than the limit of %d MiB", r.name, r.count+1, limit.RowMaxBytes/limit.MiB)
	} else if err != nil {
		return fmt.Errorf("reading %s: %w", r.name, err)
	}
	return nil
}
