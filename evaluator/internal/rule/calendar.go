package rule

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/writ-ledger/writ/events"
)

// A Period is a day, a week from Monday or a month, by the clocks of one zone.
type Period struct {
	Unit string
	Zone *time.Location
}

func (p *Period) String() string { return fmt.Sprintf("a calendar %s (%s)", p.Unit, p.Zone) }

// MaxSeconds is more than any such period lasts.
func (p *Period) MaxSeconds() int64 {
	return (map[string]int64{"day": 1, "week": 7, "month": 31}[p.Unit]*24 + 3) * 60 * 60
}

// Around returns the period [start, end) that holds t.
func (p *Period) Around(t events.Time) (start, end events.Time) {
	local := t.UTC().In(p.Zone)
	year, month, day := local.Date()
	days := 1
	switch p.Unit {
	case "week":
		day, days = day-Weekday(local)+1, 7
	case "month":
		return p.dawn(year, month, 1), p.dawn(year, month+1, 1)
	}
	return p.dawn(year, month, day), p.dawn(year, month, day+days)
}

// dawn returns the first instant of a date. In some zones, midnight is skipped or comes twice.
func (p *Period) dawn(year int, month time.Month, day int) events.Time {
	const reach = 24 * 60 * 60
	midnight := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix()
	first := midnight - reach + int64(sort.Search(2*reach, func(i int) bool {
		second := midnight - reach + int64(i)
		_, offset := time.Unix(second, 0).In(p.Zone).Zone()
		return second+int64(offset) >= midnight
	}))
	return events.TimeOf(time.Unix(first, 0))
}

// Weekday counts from Monday, which is 1.
func Weekday(t time.Time) int { return (int(t.Weekday())+6)%7 + 1 }

// A Schedule names the hours and the days, by the clocks of one zone, in which a rule fires.
type Schedule struct {
	Hours, Days []int
	Zone        *time.Location
}

// Holds reports whether t lies in one of the hours, or on one of the days.
func (s *Schedule) Holds(t events.Time) bool {
	local := t.UTC().In(s.Zone)
	return slices.Contains(s.Hours, local.Hour()) || slices.Contains(s.Days, Weekday(local))
}

// End returns the first time after t that the schedule does not hold, or 0 if it always does.
func (s *Schedule) End(t events.Time) events.Time {
	const step, reach = 15 * time.Minute, 15 * 24 * time.Hour // every zone's hours begin on a quarter
	for next := t.UTC().Truncate(step).Add(step); next.Sub(t.UTC()) < reach; next = next.Add(step) {
		if !s.Holds(events.TimeOf(next)) {
			return events.TimeOf(next)
		}
	}
	return 0
}

func (s *Schedule) String() string {
	var parts []string
	for i := 0; i < len(s.Hours); i++ {
		from := s.Hours[i]
		for i+1 < len(s.Hours) && s.Hours[i+1] == s.Hours[i]+1 {
			i++
		}
		parts = append(parts, fmt.Sprintf("from %02d:00 to %02d:00", from, s.Hours[i]+1))
	}
	for _, day := range s.Days {
		parts = append(parts, "on "+time.Weekday(day%7).String())
	}
	return strings.Join(parts, " or ") + " (" + s.Zone.String() + ")"
}
