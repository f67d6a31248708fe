package suggest

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

func TestMemoryDoesNotGrowWithHistory(t *testing.T) {
	const early, late = 4000, 40_000
	held := map[int][]uint64{} // in each pass
	_, err := Learn(Options{ID: "p"}, func(yield func(*events.Record, error) bool) {
		for i := 1; i <= late; i++ {
			var h history
			if h.add(300*i, fmt.Sprint("a", i%7), fmt.Sprint("s", i), "pay", `{"amount":%d,"memo":"no. %[1]d"}`, i); !yield(&h[0], nil) {
				return
			}
			if i == early || i == late {
				var stats runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&stats)
				held[i] = append(held[i], stats.HeapAlloc)
			}
		}
	})
	if err != nil || len(held[late]) != 2 {
		t.Fatal(held, err)
	}
	for pass := range 2 {
		if held[late][pass] > held[early][pass]+512*limit.KiB {
			t.Errorf("in pass %d the heap grows from %d bytes to %d", pass+1, held[early][pass], held[late][pass])
		}
	}
}

func TestPastTheLimits(t *testing.T) {
	var h history
	for i := range limit.SuggestMaxTools {
		var members []string
		for j := range 21 {
			members = append(members, fmt.Sprintf(`"n%d":%d`, j, i))
		}
		h.add(i, "a", "", fmt.Sprint("tool", i), "{"+strings.Join(members, ",")+"}")
	}
	f := h.fit(t, Options{})
	if notes := strings.Join(f.Notes, " "); !strings.Contains(notes, "first 20000 arguments") || !strings.Contains(notes, "least evidence") || f.conditions("tools/used") == "" {
		t.Errorf("the notes are %s", notes)
	}
	h.add(5000, "a", "", "one more", "{}")
	if _, err := Learn(Options{}, h.calls(0, 0)); !errors.Is(err, fault.TooLarge) {
		t.Errorf("with too many tools: %v", err)
	}
	if _, err := Learn(Options{Agents: []string{"b"}}, h.calls(0, 0)); !errors.Is(err, fault.NotFound) {
		t.Errorf("with no calls: %v", err)
	}
}
