package value

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendJSON appends v on one line, with its members in order and its numbers as written.
func (v *Value) AppendJSON(dst []byte) []byte { return v.encode(dst, nil) }

// Canonical returns the RFC 8785 form of v, except that numbers are exact plain decimals without
// needless zeros. A number too large to write out (see Comparable) keeps an exponent.
func (v *Value) Canonical() []byte { return v.encode(nil, digits.appendPlain) }

// Fingerprint is equal for two values exactly when their canonical forms are. Unlike that form,
// it costs no more for 1e400 than for 1. The tag of a redacted call is made from it and sealed, so it must
// not change.
func (v *Value) Fingerprint() [sha256.Size]byte {
	return sha256.Sum256(v.encode(nil, digits.appendScientific))
}

// Hash returns the identifier of a canonical form.
func Hash(canonical []byte) string {
	sum := sha256.Sum256(canonical)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// encode writes the canonical order when it is told how to write numbers.
func (v *Value) encode(dst []byte, number func(digits, []byte) []byte) []byte {
	switch v.Kind {
	case String:
		return appendString(dst, v.Text)
	case List:
		dst = append(dst, '[')
		for i := range v.Items {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = v.Items[i].encode(dst, number)
		}
		return append(dst, ']')
	case Object:
		members := v.Items
		if number != nil {
			members = slices.Clone(members)
			slices.SortFunc(members, func(a, b Value) int { return compareUTF16(a.Key, b.Key) })
		}
		dst = append(dst, '{')
		for i := range members {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = members[i].encode(append(appendString(dst, members[i].Key), ':'), number)
		}
		return append(dst, '}')
	case Number:
		if number != nil {
			if d, ok := splitNumber(v.Text); ok && !d.endless {
				return number(d, dst)
			}
		}
	}
	return append(dst, v.Text...)
}

func appendString(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // fails only on broken UTF-8, which no reader lets in
	return dst
}

func compareUTF16(a, b string) int {
	for a != "" && b != "" {
		ra, na := utf8.DecodeRuneInString(a)
		rb, nb := utf8.DecodeRuneInString(b)
		if ra != rb {
			return slices.Compare(utf16.AppendRune(nil, ra), utf16.AppendRune(nil, rb))
		}
		a, b = a[na:], b[nb:]
	}
	return len(a) - len(b)
}

const quoteMaxRunes = 80

// Quote renders a user's text for a message: quoted, free of control characters, and short.
func Quote(s string) string {
	runes := 0
	for offset := range s {
		if runes++; runes > quoteMaxRunes {
			return strconv.Quote(s[:offset] + "…")
		}
	}
	return strconv.Quote(s)
}

// Show renders v for a message: a scalar as itself, anything else by its type.
func (v *Value) Show() string {
	switch {
	case v.Is(List | Object):
		return v.Kind.String()
	case v.Is(String) || len(v.Text) > quoteMaxRunes:
		return Quote(v.Text)
	}
	return v.Text
}
