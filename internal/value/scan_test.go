package value

import (
	"slices"
	"strings"
	"testing"
)

const plainPayload = `{"a":"é ","b":{"a":[0,-1.50,true,false,null,{},[]],"":10},"c":[{"a": 1, "b":""}, 2]}`

func sameTree(a, b Value) bool {
	return a.Kind == b.Kind && a.Line == b.Line && a.Key == b.Key && a.Text == b.Text && slices.EqualFunc(a.Items, b.Items, sameTree)
}

func checkScan(t *testing.T, s *Scanner, payload []byte) (taken bool) {
	t.Helper()
	got := s.Scan(payload)
	if want, err := parse(payload, scanMaxLevels, false); got != nil && (err != nil || !sameTree(*got, want)) {
		t.Fatalf("%q is scanned as %+v, and parsed as %+v: %v", payload, *got, want, err)
	}
	return got != nil
}

func TestScanAgreesWithParseOnEveryChangeOfOneByte(t *testing.T) {
	s, payload := new(Scanner), []byte(plainPayload)
	if !checkScan(t, s, payload) {
		t.Fatal("a plain payload was not taken")
	}
	for i := range payload {
		checkScan(t, s, payload[:i])
		checkScan(t, s, slices.Concat(payload[:i], payload[i+1:]))
		for c := range 256 {
			checkScan(t, s, slices.Concat(payload[:i], []byte{byte(c)}, payload[i+1:]))
			checkScan(t, s, slices.Concat(payload[:i+1], []byte{byte(c)}, payload[i+1:]))
		}
	}
}

func FuzzScanAgreesWithParse(f *testing.F) {
	for _, seed := range []string{plainPayload, `{"a":1,"\u0061":2}`, `[1e5,01]`, strings.Repeat("[", 70) + strings.Repeat("]", 70)} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, payload []byte) { checkScan(t, new(Scanner), payload) })
}
