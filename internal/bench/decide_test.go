package main

import (
	"fmt"
	"testing"
)

// BenchmarkDecide is the part decide alone, for the profiler.
func BenchmarkDecide(b *testing.B) {
	for _, rules := range []int{10, 100, 10_000} {
		w := withRules(rules)
		e := &engine{calls: w.calls()}
		if err := loadWrit(w, e); err != nil {
			b.Fatal(err)
		}
		b.Run(fmt.Sprint(rules), func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i = (i + 1) % len(e.calls) {
				if e.blocks(i) != e.calls[i].blocked {
					b.Fatal("another verdict on ", e.calls[i].fields())
				}
			}
		})
	}
}
