package author

import (
	"strings"
	"testing"
)

func FuzzCite(f *testing.F) {
	const document = "# Refunds\n\n- No refund may pass 500 USD, e.g. for fuel. Ask first!\n> Agents never\n> delete a file.\n1. Pay at most 1,000."
	for _, quote := range []string{"may pass 500", "Ask first!", "never  delete a", "Refunds", "- ", "something else"} {
		f.Add(document, quote)
	}
	f.Fuzz(func(t *testing.T, document, quote string) {
		sentences, line, err := cite(document, quote)
		if err != nil {
			return
		}
		first, _, _ := strings.Cut(sentences, " ")
		if !strings.Contains(strings.Split(document, "\n")[line-1], first) {
			t.Fatalf("%q does not begin on line %d", sentences, line)
		}
		for _, w := range wordsOf(quote) {
			if !strings.Contains(sentences, w.text) {
				t.Fatalf("%q lacks the quoted %q", sentences, w.text)
			}
		}
	})
}
