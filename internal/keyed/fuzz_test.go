package keyed

import (
	"bytes"
	"slices"
	"testing"
)

// Pages lie in a file that nobody vouches for: a table finds what was saved, or knows that it is damaged.
func FuzzPages(f *testing.F) {
	f.Add(uint8(40), uint16(0), []byte{}, uint16(0))
	f.Add(uint8(40), uint16(17), []byte{0xff, 0xff}, uint16(0))
	f.Add(uint8(1), uint16(0), []byte{}, uint16(1))
	f.Fuzz(func(t *testing.T, entries uint8, at uint16, damage []byte, cut uint16) {
		saved, pages := new(Table[stamp]), new(Writer)
		for i := range int(entries) {
			saved.Put(key(i), stamp(i))
		}
		root, sound := saved.Save(true, nil, pages.Put), slices.Clone(pages.Pages)
		copy(pages.Pages[int(at)%(len(sound)+1):], damage)
		pages.Pages = pages.Pages[:max(len(sound)-int(cut), 0)]
		table, reader := restored(root, pages)
		for i := range int(entries) + 1 {
			if got, found := table.Get(key(i)); found && got != stamp(i) || reader.Err == nil && found != (i < int(entries)) {
				t.Fatalf("entry %d of %d is %d, %t", i, entries, got, found)
			}
		}
		if (reader.Err == nil) != bytes.Equal(pages.Pages, sound) {
			t.Fatalf("the reader says %v", reader.Err)
		}
	})
}
