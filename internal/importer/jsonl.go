package importer

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

var errTooLarge = fmt.Errorf("the call is larger than the limit of %d MiB", limit.CallMaxBytes/limit.MiB)

// readJSONLines reads line, which lines has just returned, and all that follow.
func (c *checker) readJSONLines(lines *source.Lines, line []byte) (err error) {
	for ; !errors.Is(err, io.EOF); line, err = lines.Next() {
		if errors.Is(err, source.ErrLineTooLong) {
			err = c.refuse(lines.Number, errTooLarge)
		} else if err == nil {
			row, cause := c.jsonRow(line)
			err = c.keep(lines.Number, row, cause)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) jsonRow(line []byte) (*Row, error) {
	record, err := value.Parse(line, limit.CallMaxLevels)
	if err != nil {
		return nil, fmt.Errorf("the line is not one whole JSON object: %w", withoutLine(err))
	}
	if !record.Is(value.Object) {
		return nil, fmt.Errorf("a call is a JSON object, not %s", record.Kind)
	}
	var unknown []string
	known := value.Value{Kind: value.Object, Items: record.Items[:0]}
	for _, member := range record.Items {
		field := fieldNamed(member.Key)
		switch {
		case field == "" || known.Get(field) != nil && isCharterField(field):
			unknown = append(unknown, member.Key)
		case known.Get(field) != nil:
			return nil, fmt.Errorf("the call gives its %s twice, the second time as %s: keep one", field, value.Quote(member.Key))
		default:
			member.Key = field
			known.Items = append(known.Items, member)
		}
	}
	for _, name := range unknown {
		if argumentColumn().MatchString(name) {
			return nil, fmt.Errorf("only CSV has fields such as %s: put the arguments in one object", value.Quote(name))
		}
		if err := c.ignore(name, func(field string) bool { return known.Get(field) != nil }); err != nil {
			return nil, err
		}
	}
	lacks := slices.ContainsFunc(requiredFields, func(field string) bool { return known.Get(field) == nil })
	row, err := c.row(&known)
	if err != nil && lacks && len(unknown) > 0 {
		return nil, fmt.Errorf("%w (it has %s, which Writ does not read)", err, quoteAll(unknown))
	}
	return row, err
}
