package api

import "testing"

func TestCallsAreCountedWithoutParsing(t *testing.T) {
	for body, want := range map[string]int{
		`{"agent":"a","metadata":{"list":[{},{}],"object":{}}}`:                0,
		`{"calls":[{"a":"}]\"{","b":[{}]}, {"c":"\\"}, {}]}`:                   3,
		`{"subject":{"properties":{}},"evaluations":[{"action":{}}],"x":"[{"}`: 1,
		`]]"\`: 0,
	} {
		if got := listed([]byte(body)); got != want {
			t.Errorf("%s has %d, not %d", body, got, want)
		}
	}
}
