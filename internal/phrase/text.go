// Package phrase holds the wording that the terminal and the console share.
package phrase

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/writ-ledger/writ/events"
)

// Count puts a number before a noun whose plural ends in s.
func Count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return humanize.Comma(int64(n)) + " " + noun + "s"
}

// Shorten cuts text that would swamp a table.
func Shorten(text string, most int) string {
	for i := range text {
		if most--; most < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// Unsafe reports whether a character would steer a terminal, or the text around it.
func Unsafe(r rune) bool {
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Escape spells out an unsafe character.
func Escape(r rune) string { return strings.Trim(strconv.QuoteRuneToASCII(r), "'") }

// Time is to the second.
func Time(t events.Time) string { return t.UTC().Format("2006-01-02 15:04:05Z") }
