package events

import (
	"fmt"
	"strings"
	"testing"
)

// A sealed time or hash has one spelling, so that they compare as their texts do.
func FuzzSealedTextHasOneSpelling(f *testing.F) {
	for _, seed := range []string{"2026-06-08T09:14:02.118204Z", "0000-01-01T00:00:00.000000Z", "2026-06-08T9:14:02,1182040Z", strings.Repeat("0f", 32)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		for _, into := range []interface{ UnmarshalText([]byte) error }{new(Time), new(Hash)} {
			if into.UnmarshalText(text) == nil && fmt.Sprint(into) != string(text) {
				t.Errorf("it is read as the %T %v", into, into)
			}
		}
	})
}
