package compare

import (
	"errors"
	"slices"

	"github.com/writ-ledger/writ/projector"
)

// A cursor stands at the next row of a relation.
type cursor struct {
	Relation
	report *report
	next   func() (Row, error, bool)

	places []int // of each column in the store's rows; -1 for one that is missing
	row    Row   // nil at the end
	seq    int64
	broken bool // and reported as a whole, so its rows are not
}

func (c *cursor) open() error {
	header, err := c.pull()
	if header == nil {
		return err
	}
	var odd []string
	for _, name := range c.Columns {
		place := slices.Index(header, any(name))
		if c.places = append(c.places, place); place < 0 {
			odd = append(odd, name)
		}
	}
	for _, cell := range header {
		if name, _ := cell.(string); !slices.Contains(c.Columns, name) {
			odd = append(odd, columnName(name))
		}
	}
	if odd != nil {
		c.report.whole(c.Name, changed, odd...)
	}
	return c.advance()
}

func (c *cursor) pull() (Row, error) {
	row, err, _ := c.next()
	switch {
	case errors.Is(err, ErrMissing):
		c.report.whole(c.Name, removed)
	case errors.Is(err, ErrUnreadable):
		c.report.whole(c.Name, changed)
	default:
		return row, err
	}
	c.broken = true
	return nil, nil
}

// advance reports the rows on its way that have no place in the order.
func (c *cursor) advance() error {
	for {
		stored, err := c.pull()
		if c.row = nil; stored == nil {
			return err
		}
		c.row = make(Row, len(c.places))
		for i, place := range c.places {
			if place >= 0 {
				c.row[i] = stored[place]
			}
		}
		var placed bool
		if c.seq, placed = c.cell(c.row, "seq").(int64); placed {
			return nil
		}
		c.count()
		c.report.add(projector.Difference{View: c.Name, Kind: added, DecisionID: decisionID(c.cell(c.row, "decision_id"))})
	}
}

func (c *cursor) cell(row Row, column string) any {
	if i := slices.Index(c.Columns, column); i >= 0 {
		return row[i]
	}
	return nil
}

func (c *cursor) count() {
	if !c.Private {
		c.report.Rows[c.Name]++
	}
}

// differing returns the columns in which a row is not as wanted.
func (c *cursor) differing(want, got Row) (columns []string) {
	for i, place := range c.places {
		if place >= 0 && want[i] != got[i] {
			columns = append(columns, c.Columns[i])
		}
	}
	return columns
}

// take compares the rows at seq, in any order and however many, with those that the ledger gives.
// Unless they are due, those may be missing.
func (c *cursor) take(seq int64, want []Row, due bool, differs func(kind string, row Row, columns []string)) error {
	unseen := slices.Clone(want)
	var strange []Row // at most one for each that is wanted
	for c.row != nil && c.seq == seq {
		same := func(want Row) bool { return c.differing(want, c.row) == nil }
		switch i := slices.IndexFunc(unseen, same); {
		case i >= 0:
			unseen = slices.Delete(unseen, i, i+1)
		case c.Repeats && slices.ContainsFunc(want, same):
		case len(strange) < len(want):
			strange = append(strange, c.row)
		default:
			differs(added, c.row, nil)
		}
		c.count()
		if err := c.advance(); err != nil {
			return err
		}
	}
	for _, row := range unseen {
		if len(strange) > 0 {
			nearest, columns := 0, c.differing(row, strange[0])
			for i := range strange {
				if these := c.differing(row, strange[i]); len(these) < len(columns) {
					nearest, columns = i, these
				}
			}
			strange = slices.Delete(strange, nearest, nearest+1)
			differs(changed, row, columns)
		} else if due && !c.broken {
			c.count()
			differs(removed, row, nil)
		}
	}
	for _, row := range strange {
		differs(added, row, nil)
	}
	return nil
}
