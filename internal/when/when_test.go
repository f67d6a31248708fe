package when

import (
	"errors"
	"testing"
	"time"
)

func TestSpellings(t *testing.T) {
	var shared Reader // a spelling that it remembers must not change how it reads the next
	for want, texts := range map[string][]string{
		"2026-03-31T14:30:00Z": {
			"2026-03-31T14:30:00Z", " 2026-03-31t14:30:00z ", "2026-03-31T14:30:00", "2026-03-31 14:30", "2026/3/31 2:30 pm",
			"2026-03-31T16:30:00+02:00", "2026-03-31 16:30:00+02", "2026-03-31T09:30:00-0500", "2026-03-31 16:30:00 +0200",
			"2026-03-31 14:30:00 UTC", "2026-03-31 14:30:00 +0000 UTC", "31/03/2026 14:30", "3/31/2026, 2:30:00 PM", "31.03.2026 14:30",
			"31 Mar 2026 14:30", "March 31, 2026 14:30", "31-MAR-2026 14:30:00", "Tue, 31 Mar 2026 14:30:00 GMT",
			"1774967400", "1774967400000", "1774967400000000", "1774967400000000000",
		},
		"2026-03-31T14:30:00.25Z": {"2026-03-31 14:30:00.25", "2026-03-31 14:30:00,250", "1774967400.25", "1774967400250"},
		"2026-02-01T00:00:00Z":    {"2026-02-01", "01.02.2026", "1 February 2026"},
		"2026-02-02T00:00:00Z":    {"02/02/2026"},
	} {
		for _, text := range texts {
			for _, r := range []*Reader{{}, &shared} {
				if got, err := r.Read(text); err != nil || got.Format(time.RFC3339Nano) != want {
					t.Errorf("%q: got %v, %v; want %s", text, got, err, want)
				}
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, text := range []string{
		"", "03.31.2026", "yesterday", "2026", "20260331", "202603311430", "20260331143000", "46112.6", "14:30", "31/03/26",
		"2026-02-30", "2026-03-31 25:00", "13/13/2026", "2026-03-31 14:30 EST", "1969-12-31", "9999-12-31T23:00:00-02:00",
	} {
		if got, err := new(Reader).Read(text); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestOrderSettlesAnAmbiguousDate(t *testing.T) {
	_, err := new(Reader).Read("01/02/2026 10:00")
	if _, ok := errors.AsType[*AmbiguousError](err); !ok {
		t.Errorf("with no order: %v", err)
	}
	for order, want := range map[Order]time.Month{DayFirst: time.February, MonthFirst: time.January} {
		if got, err := (&Reader{Order: order}).Read("01/02/2026 10:00"); err != nil || got.Month() != want {
			t.Errorf("%s: got %v, %v", order, got, err)
		}
	}
	if got, err := (&Reader{Order: DayFirst}).Read("03/31/2026"); err == nil {
		t.Errorf("a date against the given order was read as %v", got)
	}
}

func TestBound(t *testing.T) {
	now := time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"0s": "2026-03-31 12:00:00", "604800s": "2026-03-24 12:00:00", "90m": "2026-03-31 10:30:00", "12h": "2026-03-31 00:00:00",
		"30D": "2026-03-01 12:00:00", "2w": "2026-03-17 12:00:00", "999999999w": "1970-01-01 00:00:00", "2026-01-05": "2026-01-05 00:00:00",
	} {
		if got, err := Bound(text, now); err != nil || got.Format(time.DateTime) != want {
			t.Errorf("%q: got %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "30", "6M", "1y", "-1d", "1.5h", "01/02/2026"} {
		if got, err := Bound(text, now); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}
