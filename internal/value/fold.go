package value

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
)

var folder = cases.Fold()

// Fold trims s and applies Unicode's full case folding, so that texts which differ only in case
// or surrounding space become equal.
func Fold(s string) string {
	s = strings.TrimSpace(s)
	if IsASCII(s) {
		return strings.ToLower(s)
	}
	return folder.String(s)
}

// AppendFold appends Fold(s). It allocates nothing for ASCII text.
func AppendFold(dst []byte, s string) []byte {
	s = strings.TrimSpace(s)
	if !IsASCII(s) {
		return append(dst, folder.String(s)...)
	}
	start := len(dst)
	dst = append(dst, s...)
	for i, c := range dst[start:] {
		if 'A' <= c && c <= 'Z' {
			dst[start+i] = c + 'a' - 'A'
		}
	}
	return dst
}

// FoldsTo reports whether Fold(s) equals folded, which Fold has given. Most texts that differ do so in their first letter.
func FoldsTo(s, folded string) bool {
	if s != "" && folded != "" && ' ' < s[0] && s[0] < utf8.RuneSelf && s[0]|0x20 != folded[0]|0x20 {
		return false
	}
	if s = strings.TrimSpace(s); IsASCII(s) {
		return len(s) == len(folded) && IsASCII(folded) && strings.EqualFold(s, folded)
	}
	return folder.String(s) == folded
}

// SameButForCase reports whether two keys are equal when case is ignored.
func SameButForCase(a, b string) bool {
	if a == "" || b == "" {
		return a == b
	}
	if (a[0]|b[0]) < utf8.RuneSelf && a[0]|0x20 != b[0]|0x20 {
		return false
	}
	if IsASCII(a) && IsASCII(b) {
		return len(a) == len(b) && strings.EqualFold(a, b)
	}
	return folder.String(a) == folder.String(b)
}

// IsASCII reports whether s has no other character.
func IsASCII(s string) bool {
	var all byte
	for i := range len(s) {
		all |= s[i]
	}
	return all < utf8.RuneSelf
}
