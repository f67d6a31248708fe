package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/writ-ledger/writ/internal/value"
)

// A DecimalMark says what parts a fraction from its whole in a cell. The zero mark refuses a number
// that could be read either way.
type DecimalMark string

// The decimal marks.
const (
	Point DecimalMark = "point"
	Comma DecimalMark = "comma"
)

var (
	withPoint = numberForm(`\.`, `,`)
	withComma = numberForm(`,`, `\.`)
	notDigits = regexp.MustCompile(`\D`)
)

// numberForm matches a sign, a whole part in groups of three (or, as in India, of two), a fraction
// and an exponent.
func numberForm(mark, grouper string) *regexp.Regexp {
	group := `[` + grouper + ` '’\x{a0}\x{202f}]`
	return regexp.MustCompile(`^([+-]?)(\d*|[1-9]\d{0,2}(?:` + group + `\d{2,3})*` + group + `\d{3})(?:` + mark + `(\d*))?([eE][+-]?\d+)?$`)
}

// readNumber returns a cell as a JSON number.
func readNumber(text string, mark DecimalMark, separator rune) (string, error) {
	pointed, commaed := asJSON(withPoint, text), asJSON(withComma, text)
	switch {
	case mark == Point:
		commaed = ""
	case mark == Comma:
		pointed = ""
	case pointed != "" && separator != ';' && !strings.Contains(text, ","):
		commaed = "" // only a file with semicolons suggests that 1.234 might be a thousand
	}
	switch {
	case pointed == "" && commaed == "":
		return "", fmt.Errorf("the tool's schema wants a number, not %s", value.Quote(text))
	case pointed != "" && commaed != "" && pointed != commaed:
		return "", fmt.Errorf("%s may be %s or %s: give the decimal mark as point or comma (--decimal)", value.Quote(text), pointed, commaed)
	}
	return cmp.Or(pointed, commaed), nil
}

func asJSON(form *regexp.Regexp, text string) string {
	m := form.FindStringSubmatch(text)
	if m == nil || m[2]+m[3] == "" {
		return ""
	}
	number := strings.TrimPrefix(m[1], "+") + cmp.Or(strings.TrimLeft(notDigits.ReplaceAllString(m[2], ""), "0"), "0")
	if m[3] != "" {
		number += "." + m[3]
	}
	return number + m[4]
}
