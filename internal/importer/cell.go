package importer

import (
	"errors"
	"fmt"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// An argument is what a tool's schema says of one path.
type argument struct {
	path  value.Path // in the schema's letter case
	kinds value.Kind
}

// setArgument puts the cell of a column arguments.<path> into the record.
func (t *table) setArgument(record *value.Value, col *column, cell string) error {
	types, err := t.typesOf(record.Get("action_type").Text)
	if err != nil {
		return err
	}
	a, known := types[col.key]
	if !known {
		a = argument{col.path, value.String}
		t.untyped.add(col.name)
	}
	typed, err := t.readCell(cell, a.kinds)
	if err != nil {
		return err
	}

	at := record.Get("arguments")
	if at.Is(value.String) {
		if err := unwrap(at); err != nil {
			return err
		}
	}
	if !at.Is(value.Any) {
		record.Set("arguments", value.Value{Kind: value.Object})
		at = record.Get("arguments")
	}
	for i, step := range a.path {
		last := i == len(a.path)-1
		switch {
		case !at.Is(value.Object) || last && at.Get(step.Key) != nil:
			return errors.New("another column of this row already gives this argument")
		case last:
			at.Set(step.Key, typed)
		case at.Get(step.Key) == nil:
			at.Set(step.Key, value.Value{Kind: value.Object})
		}
		at = at.Get(step.Key)
	}
	return nil
}

func (c *checker) typesOf(name string) (map[string]argument, error) {
	if types, ok := c.types[value.Fold(name)]; ok {
		return types, nil
	}
	tool := c.Tools.Get(name)
	if tool == nil {
		return nil, fmt.Errorf("the tool %s is not registered, so the type of this cell is unknown: register it first, or give the arguments as one JSON column", value.Quote(name))
	}
	paths, err := tool.Paths()
	if err != nil {
		return nil, err
	}
	types := map[string]argument{}
	for _, p := range paths {
		var a argument
		if a.path, err = value.ParsePath(p.Path); err != nil {
			continue // no column can name it either
		}
		for _, kind := range p.Type {
			a.kinds |= value.KindNamed(kind)
		}
		types[value.Fold(p.Path)] = a
	}
	c.types[value.Fold(tool.Name)] = types
	return types, nil
}

var booleans = map[string]string{"true": "true", "yes": "true", "1": "true", "false": "false", "no": "false", "0": "false"}

// readCell gives a cell one of the types in kinds. Where text is among them, the cell has another
// type only if it is written exactly as JSON writes that type.
func (t *table) readCell(cell string, kinds value.Kind) (value.Value, error) {
	if kinds == value.String {
		return value.Text(cell), nil
	}
	if kinds&value.Integer != 0 {
		kinds |= value.Number
	}
	text := strings.TrimSpace(cell)
	parsed, err := value.Parse([]byte(text), limit.CallMaxLevels)
	switch word := booleans[strings.ToLower(text)]; {
	case kinds&value.String != 0 && (err != nil || !parsed.Is(kinds&^value.String)):
		return value.Text(cell), nil
	case kinds&value.String == 0 && kinds&value.Number != 0 && strings.IndexAny(text, "0123456789+-−(.,") == 0:
		number, err := t.numbers.read(text)
		return value.Value{Kind: value.Number, Text: number}, err
	case err == nil && parsed.Is(kinds|value.Null):
		return parsed, nil
	case kinds&value.Bool != 0 && word != "":
		return value.Value{Kind: value.Bool, Text: word}, nil
	case kinds&(value.List|value.Object) != 0:
		return parsed, fmt.Errorf("the tool's schema wants %s, written as JSON, not %s", kinds, value.Quote(text))
	}
	return parsed, fmt.Errorf("the tool's schema wants %s, not %s", kinds, value.Quote(text))
}
