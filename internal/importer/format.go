package importer

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
)

var (
	requiredFields = []string{"time", "agent_id", "action_type"}
	jsonArray      = lazy.Regexp(`^\[\s*(\{|\]|$)`)
)

// read tells the format by the content, since a file may come down a pipe: a line that opens an
// object begins JSON Lines, and one that names the required columns begins CSV.
func (c *checker) read(lines *source.Lines) error {
	var nearest header // to being one
	firstLine := 0
	for range limit.ImportMaxTitleLines + 1 {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if errors.Is(err, source.ErrLineTooLong) {
			return c.refuse(lines.Number, fmt.Errorf("%w; give one call to a line", errTooLarge))
		} else if err != nil {
			return err
		}
		if firstLine == 0 {
			firstLine = lines.Number
		}
		switch text := bytes.TrimSpace(line); {
		case lines.Number == firstLine && jsonArray().Match(text):
			return c.refuse(firstLine, errors.New("this is a JSON array: give one call to a line, as `jq -c '.[]'` does"))
		case string(text) == "{":
			return c.refuse(lines.Number, errors.New("this JSON spreads over several lines: give one call to a line, as `jq -c .` does"))
		case text[0] == '{':
			if lines.Number != firstLine {
				c.report.ErrorAt(firstLine, "bad_line", "the line is not a JSON object, as those below it are")
			}
			return c.readJSONLines(lines, line)
		}
		for _, separator := range ",;\t|" {
			h := readHeader(line, separator, lines.Number)
			if len(h.lacks) == 0 {
				return c.readCSV(lines, h)
			}
			if nearest.names == nil || len(h.lacks) < len(nearest.lacks) {
				nearest = h
			}
		}
	}
	switch {
	case firstLine == 0:
		return c.refuse(1, errors.New("the file is empty"))
	case len(nearest.lacks) < len(requiredFields):
		return c.refuse(nearest.line, fmt.Errorf("the header has no column %s: it has %s", strings.Join(nearest.lacks, " and no "), quoteAll(nearest.names)))
	}
	return c.refuse(firstLine, errors.New("this is neither JSON Lines nor CSV with a header that names the columns time, agent and tool; save a spreadsheet as CSV, and unpack an archive"))
}

// A header is a line read as the names of columns.
type header struct {
	line      int
	separator rune
	padded    bool // a space follows each separator
	names     []string
	lacks     []string // of the required fields
}

func readHeader(line []byte, separator rune, number int) header {
	h := header{line: number, separator: separator, padded: separator != '\t' && bytes.Contains(line, []byte{byte(separator), ' '})}
	h.names, _ = h.reader(bytes.NewReader(line)).Read() // a line that is not CSV names no column
	for _, field := range requiredFields {
		if !slices.ContainsFunc(h.names, func(name string) bool { return fieldNamed(name) == field }) {
			h.lacks = append(h.lacks, field)
		}
	}
	return h
}

func (h header) reader(r io.Reader) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.TrimLeadingSpace, reader.FieldsPerRecord = h.separator, h.padded, -1
	reader.LazyQuotes = h.separator == '\t' // tab-separated files hold JSON unquoted
	return reader
}
