package sqlite

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/squeeze"
	"github.com/writ-ledger/writ/projector"
)

// SQLite must agree that what gets through is one statement without parameters. A second would show
// its own columns, and a parameter would fail in the driver. Under EXPLAIN, none runs for ever.
func FuzzStatement(f *testing.F) {
	for _, seed := range []string{
		"* FROM decisions WHERE agent_id = 'it''s; ?' -- why;\n;", "1 AS [a;b], 2 AS `c;d`, 3 AS \"e;f\" /* ; ",
		"1; SELECT 2", "1 /*/; SELECT 2 */", "'open; SELECT 2", ":id", "#a('); SELECT 2 --')",
	} {
		f.Add(seed)
	}
	s := open(f)
	plan, err := s.Query(f.Context(), "EXPLAIN SELECT 1")
	ledgertest.Must(f, err)
	f.Fuzz(func(t *testing.T, rest string) {
		table, err := s.Query(t.Context(), "EXPLAIN SELECT "+rest)
		if _, mistake := errors.AsType[*projector.QueryError](err); !mistake && (err != nil || !slices.Equal(table.Columns, plan.Columns)) {
			t.Fatalf("it gives %v, %v", table, err)
		}
	})
}

// A sheet that can be read has one entry for a place, so its counts are bounded and come back the same.
func FuzzSheet(f *testing.F) {
	sound, _ := (&sheet{1: {0, 0, 3}, 2: {1, 300, 0}, sheetMaxNames - 1: {callsMaxCount - 1, 0, 0}}).encode()
	for _, seed := range [][]byte{sound, sound[:len(sound)-1], slices.Concat(sound, sound), {0x80, 0x08, 1, 1, 1}} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		var read, again sheet
		total, err := read.add(stored)
		if err != nil {
			return
		}
		for place, v := range read {
			if slices.Min(v[:]) < 0 || slices.Max(v[:]) >= callsMaxCount {
				t.Fatalf("place %d counts %v", place, v)
			}
		}
		encoded, calls := read.encode()
		if _, err := again.add(encoded); err != nil || again != read || calls != sum(total) {
			t.Fatalf("%d calls come back as %x, with %d: %v", sum(total), encoded, calls, err)
		}
	})
}

// A block gives the line at a place or an error, whichever block was unpacked before it.
func FuzzBlock(f *testing.F) {
	whole := strings.Repeat("{\"seq\":0}\n{\"seq\":1}\n", blockEvents/2)
	f.Add(whole, int64(blockEvents-1))
	f.Add(whole, int64(blockEvents))
	f.Add(whole[:len(whole)-1], int64(0))
	f.Add("", int64(-1))
	other := squeeze.Pack(bytes.Repeat([]byte("other\n"), blockEvents))
	f.Fuzz(func(t *testing.T, text string, place int64) {
		if line, err := lineOf(other, 0); err != nil || string(line) != "other" {
			t.Fatalf("the other block gives %q, %v", line, err)
		}
		lines := strings.Split(text, "\n")
		there := len(lines) > blockEvents && 0 <= place && place < blockEvents
		if line, err := lineOf(squeeze.Pack([]byte(text)), place); (err == nil) != there || there && string(line) != lines[place] {
			t.Fatalf("it gives %q, %v", line, err)
		}
	})
}
