package importer

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/writ-ledger/writ/internal/lazy"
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
	notDigits = lazy.Regexp(`\D`)
)

// numberForm matches a sign, a whole part in groups of three (or, as in India, of two), a fraction
// and an exponent.
func numberForm(mark, grouper string) func() *regexp.Regexp {
	group := `[` + grouper + ` '’\x{a0}\x{202f}]`
	return lazy.Regexp(`^([+-]?)(\d*|[1-9]\d{0,2}(?:` + group + `\d{2,3})*` + group + `\d{3})(?:` + mark + `(\d*))?([eE][+-]?\d+)?$`)
}

// A numberReader reads the numbers of one file.
type numberReader struct {
	mark      DecimalMark
	separator rune

	assumed string // a cell such as 1.234, which was taken to have a decimal point
	commaed string // a cell such as 1,5, which cannot have one
}

// read returns a cell as a JSON number.
func (r *numberReader) read(text string) (string, error) {
	signed := signFirst(text)
	pointed, commaed := asJSON(withPoint(), signed), asJSON(withComma(), signed)
	switch {
	case r.mark == Point:
		commaed = ""
	case r.mark == Comma:
		pointed = ""
	case pointed == "" && commaed != "":
		r.commaed = text
	case pointed != commaed && commaed != "" && r.separator != ';' && !strings.Contains(text, ","):
		commaed, r.assumed = "", text // unless semicolons or another cell suggest a thousand
	}
	switch {
	case pointed == "" && commaed == "" && r.mark != "":
		return "", fmt.Errorf("the tool's schema wants a number, and %s is none with --decimal %s", value.Quote(text), r.mark)
	case pointed == "" && commaed == "":
		return "", fmt.Errorf("the tool's schema wants a number, not %s", value.Quote(text))
	case pointed != "" && commaed != "" && pointed != commaed:
		return "", fmt.Errorf("%s may be %s or %s: %s", value.Quote(text), pointed, commaed, giveMark)
	case r.assumed != "" && r.commaed != "":
		return "", r.doubt(value.Quote(r.commaed))
	}
	return cmp.Or(pointed, commaed), nil
}

// doubt takes a sign that the file comes from where points group thousands. It refuses a point that was taken for a decimal one.
func (r *numberReader) doubt(sign string) error {
	if r.assumed == "" {
		return nil
	}
	err := fmt.Errorf("the file has both %s and %s, so its points may group thousands: %s", sign, value.Quote(r.assumed), giveMark)
	r.assumed, r.commaed = "", ""
	return err
}

const giveMark = "give the decimal mark as point or comma (--decimal)"

// signFirst respells the negative numbers of spreadsheets and ledgers: −5, (5) and 5-.
func signFirst(text string) string {
	for _, around := range [][2]string{{"−", ""}, {"(", ")"}, {"", "-"}} {
		if rest, ok := strings.CutPrefix(text, around[0]); ok && strings.HasSuffix(rest, around[1]) {
			return "-" + strings.TrimSuffix(rest, around[1])
		}
	}
	return text
}

func asJSON(form *regexp.Regexp, text string) string {
	m := form.FindStringSubmatch(text)
	if m == nil || m[2]+m[3] == "" {
		return ""
	}
	number := strings.TrimPrefix(m[1], "+") + cmp.Or(strings.TrimLeft(notDigits().ReplaceAllString(m[2], ""), "0"), "0")
	if m[3] != "" {
		number += "." + m[3]
	}
	return number + m[4]
}
