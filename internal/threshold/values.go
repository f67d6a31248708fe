package threshold

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// Split reads NAME=1,2,3.
func Split(text string) (name string, values []value.Decimal, err error) {
	at := strings.LastIndex(text, "=")
	if at <= 0 {
		return "", nil, fault.Malformed.Errorf("%s is not a name and its values, such as cap=100,250,500", value.Quote(text))
	}
	var texts []string
	if listed := strings.TrimSpace(text[at+1:]); listed != "" {
		texts = strings.Split(listed, ",")
	}
	for i := range texts {
		// Nobody writes a value of its own as 000 or 050.
		if texts[i] = strings.TrimSpace(texts[i]); i > 0 && len(texts[i]) >= 3 && texts[i][0] == '0' && strings.Trim(texts[i][:3], "0123456789") == "" {
			return "", nil, fault.Malformed.Errorf("a comma parts the values, so %s would be two of them: write %s", value.Quote(texts[i-1]+","+texts[i]), value.Quote(texts[i-1]+texts[i]))
		}
	}
	values, err = Values(texts)
	return strings.TrimSpace(text[:at]), values, err
}

// Values reads JSON numbers, of which no two may be equal.
func Values(texts []string) (values []value.Decimal, err error) {
	switch {
	case len(texts) == 0:
		return nil, fault.Malformed.Errorf("give at least one value to try")
	case len(texts) > limit.SweepMaxValues:
		return nil, fault.TooLarge.Errorf("%d values are past the limit of %d for one sweep", len(texts), limit.SweepMaxValues)
	}
	for i, text := range texts {
		if text == "" {
			return nil, fault.Malformed.Errorf("value %d is empty", i+1)
		} else if parsed, err := value.Parse([]byte(text), 0); err != nil || !parsed.Is(value.Number) {
			return nil, fault.Malformed.Errorf("value %d, %s, is not a number: write plain digits, such as 1000 or 0.5", i+1, value.Quote(text))
		}
		v, fits := value.ParseComparable(text)
		if !fits || !value.Comparable(v.String()) {
			return nil, fault.Malformed.Errorf("value %d, %s, is past the limit of %d digits", i+1, value.Quote(text), limit.NumberMaxDigits)
		}
		if first := slices.IndexFunc(values, func(earlier value.Decimal) bool { return earlier.Cmp(v) == 0 }); first >= 0 {
			return nil, fault.Malformed.Errorf("values %d and %d are both %s: give each once, with no separator of thousands", first+1, i+1, v)
		}
		values = append(values, v)
	}
	return values, nil
}
