package importer

import (
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/value"
)

func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"1,234.50", "1.234,5", "1.234", "(1 500)", "5-", "−.5e3", "12,34,567", "1’000", "007"} {
		f.Add(seed)
	}
	swap := strings.NewReplacer(".", ",", ",", ".")
	f.Fuzz(func(t *testing.T, cell string) {
		read := func(mark DecimalMark, cell string) string {
			number, err := (&numberReader{mark: mark, separator: ','}).read(cell)
			if err == nil && !value.IsNumber(number) {
				t.Fatalf("%q is no number of JSON", number)
			}
			return number
		}
		pointed, commaed := read(Point, cell), read(Comma, cell)
		if mirrored := read(Comma, swap.Replace(cell)); mirrored != pointed {
			t.Fatalf("it is %q, and %q with its marks swapped", pointed, mirrored)
		}
		if guessed := read("", cell); guessed != "" && guessed != pointed && guessed != commaed {
			t.Fatalf("it is taken for %s, which is neither %q nor %q", guessed, pointed, commaed)
		}
	})
}
