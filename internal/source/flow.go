package source

import (
	"slices"
	"strconv"
	"strings"

	"github.com/writ-ledger/writ/internal/value"
)

// Flow writes v as YAML on one line, which Parse reads as v again. Numbers keep their digits.
func Flow(v *value.Value) string {
	if v.Is(value.String) {
		return FlowText(v.Text)
	} else if !v.Is(value.List | value.Object) {
		return string(v.AppendJSON(nil))
	}
	items := make([]string, len(v.Items))
	for i := range v.Items {
		if items[i] = Flow(&v.Items[i]); v.Kind == value.Object {
			items[i] = FlowText(v.Items[i].Key) + ": " + items[i]
		}
	}
	if v.Kind == value.List {
		return "[" + strings.Join(items, ", ") + "]"
	}
	return "{" + strings.Join(items, ", ") + "}"
}

// FlowText quotes all but a word that every YAML reader takes for text.
func FlowText(text string) string {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	lower := strings.ToLower(text)
	if len(lower) != len(text) || text == "" || !strings.Contains(letters, lower[:1]) || strings.Trim(lower, letters+"0123456789_-./") != "" ||
		slices.Contains([]string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}, lower) {
		return strconv.Quote(text) // Go's escapes are all YAML's too
	}
	return text
}
