package airport

import (
	"bytes"
	"flag"
	"os"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "write the example's calls again")

func TestTheExampleHoldsTheDemosHistory(t *testing.T) {
	const path = "../../examples/airport/calls.jsonl"
	want := History(time.Date(2026, time.June, 8, 13, 0, 0, 0, time.UTC))
	if *update {
		if err := os.WriteFile(path, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("%s is out of date (%v): run this test with -update", path, err)
	}
}
