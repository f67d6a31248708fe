package value

import "testing"

func TestFold(t *testing.T) {
	for _, c := range [][2]string{{"", ""}, {" AZ@[az\t", "az@[az"}, {"\u00a0Straße", "strasse"}, {"ΟΔΟΣ", "οδοσ"}, {"\u212a", "k"}} {
		text, want := c[0], c[1]
		if got, appended := Fold(text), string(AppendFold([]byte("X"), text)); got != want || appended != "X"+want {
			t.Errorf("%q: got %q and %q, want %q", text, got, appended, want)
		}
	}
}

func TestFoldsToAgreesWithFold(t *testing.T) {
	words := []string{"", " ", "key", " KEY\n", "\u00a0key", "key\u00a0", "\u212aey", "keys", "keyſ", "@", "`", "\x01", "!", "ß", "SS", "sß", "é", "É", "e\u0301"}
	for _, a := range words {
		for _, b := range words {
			if got := FoldsTo(a, Fold(b)); got != (Fold(a) == Fold(b)) {
				t.Errorf("%q and %q: %t", a, b, got)
			}
		}
	}
}

func TestSameButForCaseAgreesWithFold(t *testing.T) {
	words := []string{"", "key", "KEY", "\u212aey", "keys", "keyſ", "@", "`", "ß", "SS", "é", "É"}
	for _, a := range words {
		for _, b := range words {
			if got := SameButForCase(a, b); got != (Fold(a) == Fold(b)) {
				t.Errorf("%q and %q: %t", a, b, got)
			}
		}
	}
}
