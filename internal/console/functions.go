package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/phrase"
)

func functions() template.FuncMap {
	return template.FuncMap{
		"link": link, "pack": pack, "exact": exact, "join": strings.Join,
		"static":   func(name string) string { return Root + "static/" + staticVersion() + "/" + name },
		"number":   func(n any) string { return humanize.Comma(reflect.ValueOf(n).Int()) },
		"count":    func(n any, noun string) string { return phrase.Count(reflect.ValueOf(n).Int(), noun) },
		"figure":   figure,
		"sentence": sentence, "capital": capital,
		"short":    phrase.Shorten,
		"lastPart": func(name string) string { return name[strings.LastIndexByte(name, '.')+1:] },
		"time":     func(t events.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05") },
		"ago":      func(t events.Time) string { return humanize.Time(t.UTC()) },
		"span":     span,
		"indent":   indent, "brief": brief, "flow": phrase.Flow,
		"steps": phrase.Steps, "guard": phrase.Guard, "item": phrase.Item, "facts": phrase.Facts,
		"bar": barOf, "share": shareOf, "fullness": fullness, "counted": counted, "total": totalOf, "stopped": stopped,
		"compact":    func(n int64) string { return strings.ReplaceAll(humanize.SIWithDigits(float64(n), 1, ""), " ", "") },
		"ordinal":    func(i int) int { return i + 1 },
		"firstRules": func(rules []evaluator.RuleSummary) []evaluator.RuleSummary { return rules[:min(len(rules), pageRows)] },
	}
}

// pack takes names and values in turns, for a template that takes several.
func pack(pairs ...any) data {
	d := data{}
	for pair := range slices.Chunk(pairs, 2) {
		d[text(pair[0])] = pair[1]
	}
	return d
}

// text is empty for a zero value.
func text(v any) string {
	if v == nil || reflect.ValueOf(v).IsZero() {
		return ""
	}
	return fmt.Sprint(v)
}

// exact escapes a field's value so that it comes back as it was, with the characters that reveal would spell out.
func exact(value string) template.HTML {
	var escaped strings.Builder
	for _, r := range template.HTMLEscapeString(value) {
		if hides(r) {
			fmt.Fprintf(&escaped, "&#%d;", r)
		} else {
			escaped.WriteRune(r)
		}
	}
	return template.HTML(escaped.String()) //nolint:gosec // it has just been escaped
}

// figure groups the digits of an exact number.
func figure(d events.Decimal) string {
	whole, fraction, found := strings.Cut(d.String(), ".")
	if n, err := strconv.ParseInt(whole, 10, 64); err == nil && n != 0 {
		whole = humanize.Comma(n)
	}
	if found {
		return whole + "." + fraction
	}
	return whole
}

func capital(word any) string {
	s := fmt.Sprint(word)
	first, width := utf8.DecodeRuneInString(s)
	if width == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + s[width:]
}

// sentence finishes one of Writ's own messages. It leaves alone a first word that may be a name.
func sentence(message string) string {
	if first, _, _ := strings.Cut(message, " "); !strings.ContainsFunc(first, func(r rune) bool { return !unicode.IsLetter(r) }) {
		message = capital(message)
	}
	if message == "" || strings.ContainsAny(message[len(message)-1:], ".?!") {
		return message
	}
	return message + "."
}

// span writes a length of time in the largest unit that holds it exactly.
func span(seconds int64) string {
	for i, unit := range []time.Duration{24 * time.Hour, time.Hour, time.Minute} {
		if size := int64(unit / time.Second); seconds%size == 0 {
			return phrase.Count(seconds/size, []string{"day", "hour", "minute"}[i])
		}
	}
	return phrase.Count(seconds, "second")
}

func indent(raw []byte) string {
	var indented bytes.Buffer
	if len(raw) > limit.IndentMaxBytes || json.Indent(&indented, raw, "", "  ") != nil {
		return string(raw)
	}
	return indented.String()
}

// brief is a call's arguments for a row of a table.
func brief(raw []byte) string {
	const most = 120
	if len(raw) == 0 || len(raw) > limit.IndentMaxBytes {
		return phrase.Shorten(string(raw[:min(len(raw), 4*most+utf8.UTFMax)]), most)
	}
	line := phrase.Flow(raw)
	if inner, ok := strings.CutPrefix(line, "{"); ok {
		line = strings.TrimSuffix(inner, "}")
	}
	return phrase.Shorten(line, most)
}
