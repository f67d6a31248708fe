// Package when reads times as people, logs and spreadsheets write them. A time that names no
// zone is in UTC, and one that could be read in two ways is refused.
package when

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/value"
)

// An Order says how to read a date such as 01/02/2026. The zero Order refuses one that is ambiguous.
type Order string

// The orders of day, month and year.
const (
	DayFirst   Order = "dmy"
	MonthFirst Order = "mdy"
)

var (
	numericDate = lazy.Regexp(`^(\d{1,2})([/.-])(\d{1,2})[/.-](\d{4})\b`)
	yearFirst   = lazy.Regexp(`^(\d{4})[/.-](\d{1,2})[/.-](\d{1,2})T?`)
	epoch       = lazy.Regexp(`^(\d{9,10}|\d{13}|\d{15,16}|\d{18,19})(?:\.(\d+))?$`)
	shortYear   = lazy.Regexp(`^\d{1,2}[/.-]\d{1,2}[/.-]\d{2}\b`)
	serial      = lazy.Regexp(`^\d{5}([.,]\d+)?$`)
	age         = lazy.Regexp(`^(\d{1,9})([smhdwSHDW])$`) // 6M could be months
	layouts     = combine(
		[]string{"2006-1-2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "Jan 2 2006", "January 2 2006", "Mon 2 Jan 2006"},
		[]string{" 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM", ""},
		[]string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " UTC", " GMT", " -0700 UTC"},
	)
)

func combine(dates, clocks, zones []string) (all []string) {
	for _, date := range dates {
		for _, clock := range clocks {
			for _, zone := range zones {
				all = append(all, date+clock+zone)
			}
		}
	}
	return all
}

// A Reader reads the times of one file. It tries the spelling that worked last before any other.
type Reader struct {
	Order  Order
	Dotted bool // a date such as 31.03.2026 has been read
	layout string
}

// Read returns the time that text names.
func (r *Reader) Read(text string) (time.Time, error) {
	t, err := r.read(strings.TrimSpace(text))
	if t = t.UTC(); err == nil && (t.Year() < 1970 || t.Year() > 9999) {
		return t, fmt.Errorf("%s lies outside the years 1970 to 9999", value.Quote(text))
	}
	return t, err
}

func (r *Reader) read(text string) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339Nano, text); err == nil {
		return t, nil
	}
	if m := epoch().FindStringSubmatch(text); m != nil {
		// The count of digits tells seconds from milli-, micro- and nanoseconds. Twelve are
		// refused, since 202603311430 is likelier a date and a time than a moment in 1976.
		point := len(m[1]) - (len(m[1])-9)/3*3
		seconds, _ := strconv.ParseInt(m[1][:point], 10, 64)
		nanos, _ := strconv.ParseInt((m[1][point:] + m[2] + "000000000")[:9], 10, 64)
		return time.Unix(seconds, nanos), nil
	}
	plain, err := r.putYearFirst(strings.ToUpper(text))
	if err != nil {
		return time.Time{}, err
	}
	plain = strings.Join(strings.Fields(strings.ReplaceAll(plain, ", ", " ")), " ")
	if t, err := time.Parse(r.layout, plain); err == nil && plain != "" {
		return t, nil
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, plain); err == nil {
			r.layout = layout
			return t, nil
		}
	}
	cause := "is not a time"
	if shortYear().MatchString(text) {
		cause = "has a year of two digits"
	} else if serial().MatchString(text) {
		cause = "looks like a spreadsheet's number for a date"
	}
	return time.Time{}, fmt.Errorf("%s %s: write it as 2026-03-31T14:30:00Z", value.Quote(text), cause)
}

func (r *Reader) putYearFirst(text string) (string, error) {
	if m := yearFirst().FindStringSubmatch(text); m != nil {
		return m[1] + "-" + m[2] + "-" + m[3] + " " + strings.TrimPrefix(text[len(m[0]):], ","), nil
	}
	m := numericDate().FindStringSubmatch(text)
	if m == nil {
		return text, nil
	}
	day, _ := strconv.Atoi(m[1])
	month, _ := strconv.Atoi(m[3])
	r.Dotted = r.Dotted || m[2] == "."
	switch {
	case r.Order == "" && m[2] == "." && month > 12: // 03.02.2026 in the same file is read day first
		return "", &AmbiguousError{text}
	case r.Order == MonthFirst || r.Order == "" && month > 12:
		day, month = month, day
	case r.Order == "" && m[2] != "." && day <= 12 && day != month:
		return "", &AmbiguousError{text}
	}
	return fmt.Sprintf("%s-%d-%d%s", m[4], month, day, text[len(m[0]):]), nil
}

// An AmbiguousError is a date whose day and month could be either way round.
type AmbiguousError struct{ Text string }

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("%s is ambiguous, since either the day or the month may come first: write the date as 2026-03-31", value.Quote(e.Text))
}

// Bound reads an end of a window: a time, a date, or an age such as 30d, counted back from now.
func Bound(text string, now time.Time) (time.Time, error) {
	m := age().FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		t, err := new(Reader).Read(text)
		if err != nil {
			return t, fmt.Errorf("%w, or give an age such as 30d", err)
		}
		return t, nil
	}
	n, _ := strconv.ParseInt(m[1], 10, 64)
	seconds := map[string]int64{"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}[strings.ToLower(m[2])]
	return time.Unix(max(now.Unix()-n*seconds, 0), int64(now.Nanosecond())).UTC(), nil
}
