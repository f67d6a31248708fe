package report

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/writ-ledger/writ/events"
)

// html is markup of our own. A plain string is a user's, and h escapes it.
type html string

// prose is a user's sentence. Unlike in a name, its line breaks and tabs are only space.
type prose string

// h puts an argument in the place of each {}. An int64 is a quantity, and an int a coordinate.
func h(format html, args ...any) html {
	var out []byte
	for _, arg := range args {
		before, after, _ := strings.Cut(string(format), "{}")
		out, format = append(out, before...), html(after)
		switch arg := arg.(type) {
		case html:
			out = append(out, arg...)
		case string:
			out = appendText(out, arg, false)
		case prose:
			out = appendText(out, string(arg), true)
		case int64:
			out = append(out, grouped(arg)...)
		case int:
			out = strconv.AppendInt(out, int64(arg), 10)
		case events.Time:
			out = append(out, "<time>"+date(arg, "2 Jan 2006, 15:04:05")+"</time>"...)
		}
	}
	return html(out) + format
}

// appendText isolates text, so that a right-to-left name cannot reorder its neighbours.
func appendText(dst []byte, text string, isProse bool) []byte {
	dst = append(dst, "<bdi>"...)
	for _, r := range text {
		switch {
		case isProse && (r == '\n' || r == '\r' || r == '\t'):
			dst = append(dst, ' ')
		case unseen(r):
			dst = append(appendCodePoint(append(dst, `<span class="cp">`...), r), "</span>"...)
		case r == '<':
			dst = append(dst, "&lt;"...)
		case r == '>':
			dst = append(dst, "&gt;"...)
		case r == '&':
			dst = append(dst, "&amp;"...)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, "</bdi>"...)
}

// unseen reports whether r is a control, changes the direction of text or takes no room. The ranges are
// spelt out since package unicode's change with Go.
func unseen(r rune) bool {
	if r < 0x7F {
		return r < ' '
	}
	in := func(first, last rune) bool { return first <= r && r <= last }
	return r <= 0x9F || r == 0xAD || r == 0x34F || r == 0x61C || in(0x115F, 0x1160) || in(0x17B4, 0x17B5) ||
		in(0x180B, 0x180F) || in(0x200B, 0x200F) || in(0x2028, 0x202E) || in(0x2060, 0x206F) || r == 0x3164 ||
		in(0xFE00, 0xFE0E) || r == 0xFEFF || r == 0xFFA0 || in(0xFFF0, 0xFFFB) || in(0xFFFE, 0xFFFF) ||
		in(0x1BCA0, 0x1BCA3) || in(0x1D173, 0x1D17A) || in(0xE0000, 0xE0FFF)
}

func appendCodePoint(dst []byte, r rune) []byte { return appendHex(append(dst, "U+"...), r) }

// appendHex writes at least four digits.
func appendHex(dst []byte, r rune) []byte {
	for shift := 20; shift >= 0; shift -= 4 {
		if shift < 16 || r>>shift != 0 {
			dst = append(dst, "0123456789ABCDEF"[r>>shift&15])
		}
	}
	return dst
}

func date(t events.Time, layout string) html { return html(t.UTC().Format(layout)) }

func grouped(n int64) html {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return html(digits)
}

func count(n int64, noun html) html { return h("{} {}{}", n, noun, when(n != 1, "s")) }

// share never rounds some to none, or most to all.
func share(part, all int64) html {
	if all == 0 {
		return "0%"
	}
	tenths := (part*1000 + all/2) / all
	switch {
	case tenths == 0 && part > 0:
		return "under 0.1%"
	case tenths == 1000 && part < all:
		return "over 99.9%"
	}
	return h("{}{}%", tenths/10, when(tenths%10 != 0, h(".{}", tenths%10)))
}

func duration(seconds int64) html {
	for _, unit := range []struct {
		seconds int64
		noun    html
	}{{7 * 86400, "week"}, {86400, "day"}, {3600, "hour"}, {60, "minute"}} {
		if seconds > 0 && seconds%unit.seconds == 0 {
			return count(seconds/unit.seconds, unit.noun)
		}
	}
	return count(seconds, "second")
}

func when(condition bool, markup html) html { return either(condition, markup, "") }

func either(condition bool, yes, no html) html {
	if condition {
		return yes
	}
	return no
}

// join passes over empty parts.
func join(between html, parts ...html) html {
	var out []byte
	for _, part := range parts {
		if part != "" && len(out) > 0 {
			out = append(out, between...)
		}
		out = append(out, part...)
	}
	return html(out)
}

func small(markup html) html { return when(markup != "", "<small>"+markup+"</small>") }
