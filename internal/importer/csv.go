package importer

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A column holds a field, one argument, or nothing that is read.
type column struct {
	name  string
	field string
	path  value.Path
	key   string // the path, folded
}

type table struct {
	*checker
	header
	columns []column
	numbers numberReader
}

var argumentColumn = lazy.Regexp(`(?i)^\s*(?:metadata\.)?arguments\.(.*?)\s*$`)

func (c *checker) readCSV(lines *source.Lines, h header) error {
	t := &table{checker: c, header: h, numbers: numberReader{mark: c.Decimal, separator: h.separator}}
	if err := t.readColumns(); err != nil {
		return c.refuse(h.line, err)
	}
	input := &rowReader{r: lines}
	reader := h.reader(input)
	reader.ReuseRecord = true
	for line, short := h.line, false; ; {
		input.room = rowMaxBytes
		cells, err := reader.Read()
		syntax, isSyntax := errors.AsType[*csv.ParseError](err)
		switch {
		case errors.Is(err, io.EOF) && short && input.last != '\n':
			return c.refuse(line, errors.New("the file ends in the middle of this row"))
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errTooLarge):
			line, _ = reader.FieldPos(0) // of the part that was read
			return c.refuse(h.line+line, fmt.Errorf("%w, or a quote is never closed", err))
		case isSyntax:
			err = c.refuse(h.line+syntax.StartLine, fmt.Errorf("%w: put a cell that holds quotes in quotes, and double those inside it", syntax.Err))
		case err == nil:
			line, _ = reader.FieldPos(0)
			line += h.line
			short, err = t.readRow(line, cells)
		}
		if err != nil {
			return err
		}
	}
}

func (t *table) readColumns() error {
	if len(t.names) > limit.ImportMaxColumns {
		return fmt.Errorf("the header has more than the limit of %d columns", limit.ImportMaxColumns)
	}
	taken := map[string]string{}
	for _, name := range t.names {
		if !utf8.ValidString(name) {
			return errNotUTF8
		}
		col := column{name: strings.TrimSpace(name), field: fieldNamed(name)}
		if m := argumentColumn().FindStringSubmatch(name); m != nil {
			var err error
			if col.path, err = value.ParsePath(m[1]); err != nil {
				return fmt.Errorf("the column %s: %w", value.Quote(name), err)
			}
			if len(col.path) > limit.CallMaxLevels || slices.ContainsFunc(col.path, func(s value.Step) bool { return s.Each }) {
				return fmt.Errorf("the column %s reaches into a list, or too deep: give the whole list as JSON in one column", value.Quote(name))
			}
			col.key = value.Fold(col.path.String())
		}
		if isCharterField(col.field) && taken[col.field+"."] != "" {
			col.field = ""
		}
		if meaning := col.field + "." + col.key; meaning != "." {
			if earlier, repeated := taken[meaning]; repeated {
				return fmt.Errorf("the columns %s and %s mean the same: keep one", value.Quote(earlier), value.Quote(name))
			}
			taken[meaning] = name
		}
		t.columns = append(t.columns, col)
	}
	for _, col := range t.columns {
		if col.field == "" && col.path == nil && col.name != "" {
			if err := t.ignore(col.name, func(field string) bool { return taken[field+"."] != "" }); err != nil {
				return err
			}
		}
	}
	return nil
}

var errNotUTF8 = errors.New("the text is not UTF-8: save the file as CSV UTF-8")

// readRow passes over empty rows, and a header that is repeated where files were joined. It reports
// whether the row was a call with fewer cells than the header, which count as empty.
func (t *table) readRow(line int, cells []string) (short bool, err error) {
	filled := func(cell string) bool { return strings.TrimSpace(cell) != "" }
	if !slices.ContainsFunc(cells, filled) || slices.Equal(cells, t.names) {
		return false, nil
	}
	if len(cells) > len(t.columns) && slices.ContainsFunc(cells[len(t.columns):], filled) {
		return false, t.refuse(line, fmt.Errorf("the row has %d cells and the header has %d: put a cell that holds %q in quotes", len(cells), len(t.columns), t.separator))
	}
	row, err := t.csvRow(cells[:min(len(cells), len(t.columns))])
	return err == nil && len(cells) < len(t.columns), t.keep(line, row, err)
}

func (t *table) csvRow(cells []string) (*Row, error) {
	record := value.Value{Kind: value.Object}
	for i, cell := range cells {
		if !utf8.ValidString(cell) {
			return nil, errNotUTF8
		}
		if t.separator == '\t' && strings.Contains(cell, "\n") && strings.Contains(cell, "\t") {
			return nil, errors.New("a quote is never closed, so its cell runs on into the rows below")
		}
		if field, text := t.columns[i].field, strings.TrimSpace(cell); field != "" && text != "" {
			record.Set(field, value.Text(text))
		}
	}
	arguments := 0
	for i, cell := range cells {
		if col := &t.columns[i]; col.path != nil && strings.TrimSpace(cell) != "" && record.Get("action_type") != nil {
			if arguments++; arguments > limit.ImportRowMaxCells {
				return nil, fmt.Errorf("the row fills more than the limit of %d argument columns: give the arguments as one JSON column", limit.ImportRowMaxCells)
			}
			if err := t.setArgument(&record, col, cell); err != nil {
				return nil, fmt.Errorf("%s: %w", value.Quote(col.name), err)
			}
		}
	}
	row, err := t.row(&record)
	if err == nil && t.times.Dotted {
		err = t.numbers.doubt("dates with points")
	}
	return row, err
}

// Quoting can double the size of a call, and the CSV reader reads a little ahead.
const rowMaxBytes = 2*lineMaxBytes + 8*limit.KiB

// A rowReader keeps one unclosed quote from pulling the rest of the file into memory.
type rowReader struct {
	r    io.Reader
	room int
	last byte
}

func (r *rowReader) Read(p []byte) (int, error) {
	if r.room <= 0 {
		return 0, errTooLarge
	}
	n, err := r.r.Read(p)
	if r.room -= n; n > 0 {
		r.last = p[n-1]
	}
	return n, err
}
