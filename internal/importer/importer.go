// Package importer reads files of past calls, as JSON Lines or CSV.
//
// A file is checked whole before any of it is used. The checked calls wait in a temporary file, so
// memory does not grow with the input, and what is sealed is what was checked and hashed even if
// the original changes meanwhile. That file is encrypted under a key that never leaves memory, since its
// calls have yet to be redacted.
package importer

import (
	"bufio"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/when"
	"github.com/writ-ledger/writ/schemas"
)

// Options say how to read a file.
type Options struct {
	Name      string           // for diagnostics
	Tools     schemas.Registry // gives the columns arguments.<path> their types
	DateOrder when.Order
	Decimal   DecimalMark
}

// A Row is one past call.
type Row struct {
	Call        events.Call
	Time        events.Time
	Decision    events.Verdict
	Fingerprint events.Hash // of a call that has a request id
}

// A File is one that has passed the check. It must be closed.
type File struct {
	Hash        string
	Calls       int64
	First, Last events.Time
	Notes       []string

	HasRequestIDs bool

	agents map[string]bool
	spool  *os.File
	key    cipher.Block
}

// keystream starts at the spool's beginning. The key encrypts nothing else, so it needs no nonce.
func (f *File) keystream() cipher.Stream { return cipher.NewCTR(f.key, make([]byte, aes.BlockSize)) }

// checker is the state of one pass over a file.
type checker struct {
	Options
	file    *File
	report  source.Report
	times   when.Reader
	spool   *gob.Encoder
	ignored nameSet // fields that mean nothing to Writ
	untyped nameSet // columns that a tool's schema does not have

	chartered, unfit nameSet // charter fields that were kept, and left out

	types map[string]map[string]argument // by tool and by path, both folded
	bare  bare
}

// Check reads all of r. If a line is bad, the error wraps a source.Report that names the first few.
func Check(r io.Reader, o Options) (*File, error) {
	if o.DateOrder != "" && o.DateOrder != when.DayFirst && o.DateOrder != when.MonthFirst {
		return nil, fault.Malformed.Errorf("the date order is %s or %s", when.DayFirst, when.MonthFirst)
	}
	if o.Decimal != "" && o.Decimal != Point && o.Decimal != Comma {
		return nil, fault.Malformed.Errorf("the decimal mark is %s or %s", Point, Comma)
	}
	spool, err := os.CreateTemp("", "writ-import-")
	if err != nil {
		return nil, fmt.Errorf("making room for the import: %w", err)
	}
	_ = os.Remove(spool.Name()) // where the system allows it, a crash then leaves nothing behind
	file := &File{agents: map[string]bool{}, spool: spool}
	var secret [32]byte
	rand.Read(secret[:])
	file.key, _ = aes.NewCipher(secret[:]) // it refuses only other sizes
	buffer, hash := bufio.NewWriterSize(cipher.StreamWriter{S: file.keystream(), W: spool}, 256*limit.KiB), sha256.New()
	c := &checker{Options: o, file: file, report: source.Report{File: o.Name}, times: when.Reader{Order: o.DateOrder}, spool: gob.NewEncoder(buffer), types: map[string]map[string]argument{}}

	err = c.read(source.NewLines(io.TeeReader(r, hash), lineMaxBytes))
	if err == nil {
		c.refuseBare()
	}
	if err == nil || errors.Is(err, errEnough) {
		err = c.report.Err(fault.Malformed)
	}
	if err == nil {
		err = buffer.Flush()
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	file.Hash = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	file.Notes = slices.Concat(c.ignored.note("Left out, since a call has no such field: %s. A verdict goes in decision, and arguments in arguments or arguments.<path>."), c.untyped.note("Kept as text, since the tool's schema has no such argument: %s."), c.charterNotes())
	return file, nil
}

// A line has room for a call of the greatest size, its time and its verdict.
const lineMaxBytes = limit.CallMaxBytes + 4*limit.KiB

var errEnough = errors.New("enough errors have been found")

// refuse records a bad line. It returns errEnough when there is no use in reading on.
func (c *checker) refuse(line int, cause error) error {
	if c.report.ErrorAt(line, "bad_line", "%s", cause); len(c.report.Errors) >= limit.ImportMaxErrors {
		return errEnough
	}
	return nil
}

// keep takes the outcome of reading one line.
func (c *checker) keep(line int, row *Row, err error) error {
	if err != nil {
		return c.refuse(line, err)
	}
	c.watchBare(line, row)
	f := c.file
	if f.Calls++; f.Calls == 1 {
		f.First = row.Time
	}
	f.First, f.Last, f.HasRequestIDs = min(f.First, row.Time), max(f.Last, row.Time), f.HasRequestIDs || row.Call.RequestID != ""
	if !f.agents[row.Call.AgentID] {
		if f.agents[strings.Clone(row.Call.AgentID)] = true; len(f.agents) > limit.AgentsMaxCount {
			return fault.AtCapacity.Errorf("line %d: the file has more agents than a workspace's limit of %d", line, limit.AgentsMaxCount)
		}
	}
	return c.spool.Encode(row)
}

// Agents returns the agents that the file names, sorted.
func (f *File) Agents() []string { return slices.Sorted(maps.Keys(f.agents)) }

// Rows yields the calls in the file's order. The caller may keep them.
func (f *File) Rows() iter.Seq2[*Row, error] {
	return func(yield func(*Row, error) bool) {
		decoder := gob.NewDecoder(bufio.NewReaderSize(cipher.StreamReader{S: f.keystream(), R: io.NewSectionReader(f.spool, 0, 1<<62)}, 256*limit.KiB))
		for range f.Calls {
			row := new(Row)
			if err := decoder.Decode(row); err != nil {
				yield(nil, fmt.Errorf("reading the checked calls back: %w", err))
				return
			}
			if !yield(row, nil) {
				return
			}
		}
	}
}

// Close deletes the checked calls.
func (f *File) Close() {
	_ = f.spool.Close()
	_ = os.Remove(f.spool.Name())
}

// A nameSet holds the first few names that a note is about.
type nameSet []string

const noteMaxNames = 12

func (s *nameSet) add(name string) {
	if len(*s) <= noteMaxNames && !slices.Contains(*s, name) {
		*s = append(*s, strings.Clone(name))
	}
}

func (s nameSet) note(format string) []string {
	if len(s) == 0 {
		return nil
	}
	return []string{fmt.Sprintf(format, quoteAll(s))}
}
