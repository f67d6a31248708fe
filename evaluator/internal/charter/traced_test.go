package charter

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

// The tests of internal/trace see to it that all that their charter requires is emitted.
func TestEverySpanAndStampIsTracedAndDocumented(t *testing.T) {
	for _, file := range []string{"../../../internal/trace/testdata/team.yaml", "../../../docs/traces.md"} {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range slices.Concat(spanWords, stampWords) {
			if !regexp.MustCompile(`\b` + regexp.QuoteMeta(name) + "[],`]").Match(text) {
				t.Errorf("%s lacks %s", file, name)
			}
		}
	}
}
