package redact

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// Callers make these fields from arguments. The others are names, which are sealed in the clear.
var derived = []string{"action_content", "mcp_endpoint", "resource", "url"}

// A shorter value would be found in most texts, so it is a copy only if it is the whole field.
const copyMinBytes = 3

// dropCopies deletes the fields of a call that repeat a removed value, and returns their names.
func dropCopies(call *value.Value, removed []*value.Value) (fields []string) {
	var texts []string
	for _, v := range removed {
		texts = appendTexts(texts, v)
	}
	for _, name := range derived {
		field := call.Get(name)
		if field != nil && (len(texts) > limit.RedactMaxSearches || slices.ContainsFunc(texts, func(text string) bool {
			return text == field.Text || len(text) >= copyMinBytes && strings.Contains(field.Text, text)
		})) {
			call.Delete(name)
			fields = append(fields, name)
		}
	}
	return fields
}

func appendTexts(texts []string, v *value.Value) []string {
	if text := strings.TrimSpace(v.Text); text != "" && v.Is(value.String|value.Number) && len(texts) <= limit.RedactMaxSearches {
		return append(texts, text)
	}
	for i := range v.Items {
		texts = appendTexts(texts, &v.Items[i])
	}
	return texts
}
