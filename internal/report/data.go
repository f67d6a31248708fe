package report

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// data is an object in a sealed line. A member that is missing or of another type reads as empty.
type data struct{ *value.Value }

// dataOf goes by the line and not by Event.Body, whose types and members grow from build to build.
func dataOf(e *events.Event) data {
	line, err := value.Parse(e.Line, limit.ReportLineMaxLevels)
	if err != nil {
		return data{}
	}
	return data{line.Get("data")}
}

// raw shares the whole line's memory, so its result is not for keeping.
func (d data) raw(key string) string {
	if v := d.Get(key); v.Is(value.String) {
		return v.Text
	}
	return ""
}

func (d data) name(key string) string { return keptName(d.raw(key)) }

func (d data) prose(key string) prose { return keptProse(d.raw(key)) }

func (d data) flag(key string) bool { return d.Get(key).Is(value.Bool) && d.Get(key).Text == "true" }

func (d data) number(key string) int64 {
	n, _ := whole(d.Get(key))
	return n
}

func whole(v *value.Value) (int64, bool) {
	if !v.Is(value.Number) {
		return 0, false
	}
	n, err := strconv.ParseInt(v.Text, 10, 64)
	return n, err == nil
}

// short bounds a name. Two long names that differ still do.
func short(name string) string {
	if len(name) <= limit.ReportNameMaxBytes {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return clip(name, limit.ReportNameMaxBytes) + hex.EncodeToString(sum[:8])
}

func keptName(name string) string { return strings.Clone(short(name)) }

func keptProse(text string) prose { return prose(strings.Clone(clip(text, limit.ReportTextMaxBytes))) }

func clip(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	for maxBytes > 0 && !utf8.RuneStart(text[maxBytes]) {
		maxBytes--
	}
	return text[:maxBytes] + "…"
}

// An act is something that a person or a key did. The zero act has not happened.
type act struct {
	done     bool
	at       events.Time
	name, by string
	words    prose
}

func (a act) who() html {
	switch {
	case a.name != "" && a.by != "":
		return h(`{} <span class="id">{}</span>`, a.name, a.by)
	case a.name != "" || a.by != "":
		return h("{}", a.name+a.by)
	}
	return "someone unnamed"
}

func (a act) quote() html { return when(a.words != "", h("<q>{}</q>", a.words)) }

// A list keeps its first rows, and counts the rest.
type list[T any] struct {
	rows []T
	cut  int64
}

func (l *list[T]) full() bool { return len(l.rows) == limit.ReportMaxRows }

func (l *list[T]) add(row T) (kept bool) {
	if l.full() {
		l.cut++
		return false
	}
	l.rows = append(l.rows, row)
	return true
}

// A table holds a T for each key, up to a limit.
type table[K comparable, T any] map[K]*T

// put returns v, or nil if there is no room for it.
func (t *table[K, T]) put(key K, v *T) *T {
	if *t == nil {
		*t = table[K, T]{}
	}
	if len(*t) >= limit.ReportMaxCounted && (*t)[key] == nil {
		return nil
	}
	(*t)[key] = v
	return v
}

// A tally counts by verdict.
type tally [3]int64

func (t tally) sum() int64 { return t[0] + t[1] + t[2] }

func (t *tally) add(other tally) {
	for v, n := range other {
		t[v] += n
	}
}
