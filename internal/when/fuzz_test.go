package when

import (
	"testing"
	"time"
)

func FuzzRead(f *testing.F) {
	seeds := []string{
		"2026-03-31T14:30:00.25+02:00", "1774967400123", "1774967400.5", "31.03.2026 14:30", "3/31/2026, 2:30 PM", "01/02/2026",
		"Tue, 31 Mar 2026 14:30:00 GMT", "March 31, 2026", "2026-03-31 14:30:00 -0700 UTC", "30d",
	}
	for i, seed := range seeds {
		f.Add(seed, seeds[(i+1)%len(seeds)])
	}
	now := time.Date(2026, 6, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, text, before string) {
		got, err := new(Reader).Read(text)
		used := new(Reader)
		_, _ = used.Read(before)
		if again, againErr := used.Read(text); (err == nil) != (againErr == nil) || err == nil && !again.Equal(got) {
			t.Fatalf("alone it is %s, %v; after %q it is %s, %v", got, err, before, again, againErr)
		}
		bound, boundErr := Bound(text, now)
		if err != nil {
			if boundErr == nil && (bound.After(now) || bound.Unix() < 0) {
				t.Fatalf("as an age it is %s", bound)
			}
			return
		}
		if again, err := new(Reader).Read(got.Format(time.RFC3339Nano)); err != nil || !again.Equal(got) || !bound.Equal(got) {
			t.Fatalf("%s reads back as %s, %v, and is the bound %s", got, again, err, bound)
		}
		// What needs no order is a time that one of the orders gives too.
		dayFirst, _ := (&Reader{Order: DayFirst}).Read(text)
		if monthFirst, _ := (&Reader{Order: MonthFirst}).Read(text); !got.Equal(dayFirst) && !got.Equal(monthFirst) {
			t.Fatalf("it is %s, but %s with the day first and %s with the month first", got, dayFirst, monthFirst)
		}
	})
}
