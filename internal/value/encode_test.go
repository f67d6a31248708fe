package value

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func mustParse(t *testing.T, text string) *Value {
	t.Helper()
	v, err := Parse([]byte(text), 64)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return &v
}

// randomValue has only small whole numbers, on which the canonical form and RFC 8785 agree.
func randomValue(g *rand.Rand, levels int) Value {
	word := func() string {
		letters := []string{"", "a", "B", "é", "\n", "\x00", "\x7f", `"`, `\`, "<", "\u2028", "\ufb33", "😀"}
		return letters[g.IntN(len(letters))] + letters[g.IntN(len(letters))]
	}
	switch kind := g.IntN(3 + min(levels, 3)); kind {
	case 0:
		return Text(word())
	case 1:
		return Int(g.Int64N(2000) - 1000)
	case 2:
		return []Value{{Kind: Null, Text: "null"}, {Kind: Bool, Text: "true"}}[g.IntN(2)]
	case 3:
		return Value{Kind: List, Items: []Value{randomValue(g, levels-1), randomValue(g, levels-1)}[:g.IntN(3)]}
	}
	object := Value{Kind: Object}
	for range g.IntN(6) {
		object.Set(word(), randomValue(g, levels-1))
	}
	return object
}

func TestCanonicalAgreesWithRFC8785(t *testing.T) {
	g := rand.New(rand.NewPCG(2, 2))
	for range 3000 {
		v := randomValue(g, 4)
		written := string(v.AppendJSON(nil))
		want := jsontext.Value(written)
		if err := want.Canonicalize(); err != nil {
			t.Fatal(err)
		}
		if got := v.Canonical(); string(got) != string(want) {
			t.Fatalf("got %s, want %s", got, want)
		}
		if after := string(v.AppendJSON(nil)); after != written {
			t.Fatalf("Canonical changed %s to %s", written, after)
		}
	}
}

func TestCanonicalNumbersArePlainAndExact(t *testing.T) {
	g := rand.New(rand.NewPCG(3, 3))
	for range 3000 {
		text := randomNumber(g)
		want := plain(exact(t, text))
		v := mustParse(t, text)
		if got := string(v.Canonical()); got != want || v.Fingerprint() != mustParse(t, want).Fingerprint() {
			t.Fatalf("%s: got %s, want %s and an equal fingerprint", text, got, want)
		}
	}
	for text, want := range map[string]string{"-0.0": "0", "1E+2": "100", "10e5000": "1e5001", "1e99999999999": "1e99999999999"} {
		if got := string(mustParse(t, text).Canonical()); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestFingerprintTellsValuesApart(t *testing.T) {
	seen := map[[32]byte]string{}
	for _, text := range strings.Fields(`1 "1" 10 0.1 -1 [1] [1,2] [2,1] [12] {"a":1} {"A":1} {} [] null 9007199254740992 9007199254740993`) {
		sum := mustParse(t, text).Fingerprint()
		if other, taken := seen[sum]; taken {
			t.Errorf("%s and %s have one fingerprint", text, other)
		}
		seen[sum] = text
	}
}

func TestHash(t *testing.T) {
	if got := Hash([]byte("{}")); got != "sha256:44136fa355b3678a1146ad16f7e8649e94fb4fc21fe77e8310c060f61caaff8a" {
		t.Error(got)
	}
}

func TestShow(t *testing.T) {
	for text, want := range map[string]string{
		`1.50`: `1.50`, `"a\u001b"`: `"a\x1b"`, `[1]`: "a list", `{}`: "an object",
		`"` + strings.Repeat("é", 81) + `"`: `"` + strings.Repeat("é", 80) + `…"`,
	} {
		if got := mustParse(t, text).Show(); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}
