package cli

import (
	"bufio"
	"strings"

	"github.com/rivo/uniseg"
)

// A table aligns its columns, numbers to the right.
type table struct {
	header []styled
	rows   [][]styled
}

func newTable(header ...string) *table {
	t := new(table)
	for _, name := range header {
		t.header = append(t.header, dim(name))
	}
	return t
}

func (t *table) add(cells ...any) {
	row := make([]styled, len(cells))
	for i, cell := range cells {
		row[i] = style(cell)
	}
	t.rows = append(t.rows, row)
}

// One long cell does not pad all the others to its width.
const columnMaxWidth = 100

func (p *printer) table(t *table) {
	rows := t.rows
	if t.header != nil {
		rows = append([][]styled{t.header}, rows...)
	}
	widths, numeric := map[int]int{}, map[int]bool{}
	for _, row := range rows {
		for i, cell := range row {
			widths[i], numeric[i] = max(widths[i], min(uniseg.StringWidth(cell.text), columnMaxWidth)), numeric[i] || cell.number
		}
	}
	w := bufio.NewWriter(p)
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			padding := strings.Repeat(" ", max(widths[i]-uniseg.StringWidth(cell.text), 0))
			if numeric[i] {
				line.WriteString(padding + p.paint(cell) + "  ")
			} else {
				line.WriteString(p.paint(cell) + padding + "  ")
			}
		}
		_, _ = w.WriteString(strings.TrimRight(line.String(), " ") + "\n") // the printer keeps the error
	}
	_ = w.Flush()
}

// list prints a table, or says that there is nothing to put in one.
func (p *printer) list(t *table, empty string) {
	if len(t.rows) == 0 {
		p.say("%s", empty)
	} else {
		p.table(t)
	}
}
