package sheaf

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/events"
)

type payloadRow struct {
	Seq     int64  `json:"seq"`
	Salt    string `json:"salt"`
	Payload string `json:"payload"`
}

// AppendPayload appends an event's row of Payloads.
func AppendPayload(dst []byte, e *events.Event) ([]byte, error) {
	dst = strconv.AppendInt(append(dst, `{"seq":`...), e.Seq, 10)
	dst = hex.AppendEncode(append(dst, `,"salt":"`...), e.Salt)
	dst, err := jsontext.AppendQuote(append(dst, `","payload":`...), e.Payload)
	return append(dst, "}\n"...), err
}

// A Place is where an event stands in Events, and where the next payload from it on stands in Payloads.
type Place struct{ Seq, Line, Payload int64 }

// Entries yields the lines from a place on, each with its payload if the export has that. The caller may
// keep them. at moves along: while an entry is yielded, it is that entry's.
func Entries(folder fs.FS, at *Place) iter.Seq2[events.Entry, error] {
	return func(yield func(events.Entry, error) bool) {
		if err := readEntries(folder, at, func(e events.Entry) bool { return yield(e, nil) }); err != nil {
			yield(events.Entry{}, err)
		}
	}
}

// ErrLeftOver marks a payload that no line has taken.
var ErrLeftOver = errors.New("it is repeated, out of order or without an event")

func readEntries(folder fs.FS, at *Place, yield func(events.Entry) bool) error {
	lines, err := openRows(folder, Events, at.Line)
	if err != nil {
		return err
	}
	defer lines.file.Close()
	payloads, err := openRows(folder, Payloads, at.Payload)
	if err != nil {
		return err
	}
	defer payloads.file.Close()

	row, err := payloads.nextPayload()
	for ; err == nil && lines.Scan(); at.Seq, at.Line = at.Seq+1, lines.offset {
		entry, due := events.Entry{Line: bytes.Clone(lines.Bytes())}, row != nil && row.Seq == at.Seq
		if due {
			if salt, _ := hex.DecodeString(row.Salt); hex.EncodeToString(salt) == row.Salt {
				entry.Salt = salt // without one, the payload fails its check
			}
			entry.Payload = append([]byte{}, row.Payload...)
		}
		if !yield(entry) {
			return nil
		} else if due {
			at.Payload = payloads.offset
			row, err = payloads.nextPayload()
		}
	}
	if err = cmp.Or(err, lines.failure()); err == nil && row != nil {
		err = fmt.Errorf("%s, line %d, has a payload for event %d: %w", Payloads, payloads.count, row.Seq, ErrLeftOver)
	}
	return err
}

// nextPayload returns nil at the end of the file.
func (r *rows) nextPayload() (*payloadRow, error) {
	if !r.Scan() {
		return nil, r.failure()
	}
	row := new(payloadRow)
	if err := json.Unmarshal(r.Bytes(), row, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("%s, line %d, is not a JSON object of seq, salt and payload alone", Payloads, r.count)
	}
	return row, nil
}

// A Citation is a row of Cited: an event from before a window.
type Citation struct {
	Line  string `json:"line"`
	Proof string `json:"proof"`
}

// Write writes its row.
func (c *Citation) Write(w io.Writer) error {
	row, err := json.Marshal(c)
	if err == nil {
		_, err = w.Write(append(row, '\n'))
	}
	return err
}

// EachCitation stops at the first error of use, and says in which line it arose.
func EachCitation(folder fs.FS, use func(*Citation) error) error {
	r, err := openRows(folder, Cited, 0)
	if err != nil {
		return err
	}
	defer r.file.Close()
	for r.Scan() {
		var c Citation
		if json.Unmarshal(r.Bytes(), &c, json.RejectUnknownMembers(true)) != nil {
			return fmt.Errorf("%s, line %d, is not a JSON object of line and proof alone", Cited, r.count)
		} else if err := use(&c); err != nil {
			return fmt.Errorf("%s, line %d: %w", Cited, r.count, err)
		}
	}
	return r.failure()
}
