package value

import (
	"fmt"
	"slices"

	"github.com/writ-ledger/writ/internal/limit"
)

// Overlaid returns base, which may be nil, with patch merged in as RFC 7386 says: objects are merged,
// null removes a member, and anything else replaces it. The result shares nodes with both.
func Overlaid(base, patch *Value) Value {
	if !patch.Is(Object) {
		return *patch
	}
	merged, places := Value{Kind: Object, Key: patch.Key}, map[string]int{}
	if base.Is(Object) {
		merged.Items = slices.Clone(base.Items)
	}
	for i := range merged.Items {
		places[merged.Items[i].Key] = i
	}
	for i := range patch.Items {
		if at, found := places[patch.Items[i].Key]; found {
			merged.Items[at] = Overlaid(&merged.Items[at], &patch.Items[i])
		} else {
			merged.Items = append(merged.Items, Overlaid(nil, &patch.Items[i]))
		}
	}
	merged.Items = slices.DeleteFunc(merged.Items, func(member Value) bool { return member.Kind == Null })
	return merged
}

// Patch is Overlaid for a base in JSON. It refuses a result that is deeper than a call may be, or larger than maxBytes.
func Patch(base string, patch *Value, maxBytes int) (string, error) {
	tree, err := Parse([]byte(base), limit.CallMaxLevels)
	if err != nil {
		return "", err
	}
	merged := Overlaid(&tree, patch)
	text := merged.AppendJSON(nil)
	if len(text) > maxBytes || merged.Levels() > limit.CallMaxLevels {
		return "", fmt.Errorf("it would pass the limit of %d KiB, or of %d levels", maxBytes/limit.KiB, limit.CallMaxLevels)
	}
	return string(text), nil
}
