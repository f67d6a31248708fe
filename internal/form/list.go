package form

import (
	"errors"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/value"
)

var (
	entry            = lazy.Regexp(`\s*("(?:[^"]|"")*")\s*(?:[,;\n]|$)|[^,;\n]+`)
	pointedThousands = lazy.Regexp(`^-?[1-9]\d{0,2}\.\d{3}$`)
	thousands        = lazy.Regexp(`\d,\d{3}\b`)
)

// Split reads a list as people type it, with commas or semicolons. An entry that holds one stands in double quotes.
func Split(text string) (items []string) {
	for _, match := range entry().FindAllStringSubmatch(text, -1) {
		if quoted := match[1]; quoted != "" {
			items = append(items, strings.ReplaceAll(quoted[1:len(quoted)-1], `""`, `"`))
		} else if item := strings.TrimSpace(match[0]); item != "" {
			items = append(items, item)
		}
	}
	return items
}

var errThousands = errors.New("a comma before three digits could mean thousands or the next number: write 1500 for one number, and 1, 500 for two")

// Numbers reads a list that holds nothing else.
func Numbers(text string) ([]string, error) {
	items := Split(text)
	if thousands().MatchString(text) {
		return nil, errThousands
	} else if slices.ContainsFunc(items, func(item string) bool { return !value.IsNumber(item) }) {
		return nil, errors.New(notANumber)
	}
	return items, nil
}

// Join writes what Split reads.
func Join(items []string) string {
	written := make([]string, len(items))
	for i, item := range items {
		if written[i] = item; item == "" || strings.ContainsAny(item, ",;\n\"") || item != strings.TrimSpace(item) {
			written[i] = `"` + strings.ReplaceAll(item, `"`, `""`) + `"`
		}
	}
	return strings.Join(written, ", ")
}
