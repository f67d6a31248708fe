package expr

import "github.com/writ-ledger/writ/internal/value"

// JSON returns nil for what is missing, unknown or an object. A fraction that does not end is rounded.
func (v Value) JSON() *value.Value {
	switch v.kind {
	case boolean:
		return &value.Value{Kind: value.Bool, Text: map[bool]string{true: "true", false: "false"}[v.truth]}
	case number:
		exact := value.Fraction(v.number)
		places, ends := exact.FloatPrec()
		if !ends {
			places = 6
		}
		return &value.Value{Kind: value.Number, Text: exact.FloatString(places)}
	case text:
		return new(value.Text(v.text))
	case list:
		all := &value.Value{Kind: value.List}
		for i := range v.length() {
			if item := v.item(i).JSON(); item != nil {
				all.Items = append(all.Items, *item)
			}
		}
		return all
	}
	return nil
}
