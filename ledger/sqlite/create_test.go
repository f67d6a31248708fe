package sqlite

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
)

func TestACreatedLedgerIsOneFileThatCanGrow(t *testing.T) {
	w, path := ledgertest.NewWriter(t), filepath.Join(t.TempDir(), "ledger.db")
	const callBytes = createRunBytes / 5
	for range 7 {
		w.Seal(ledgertest.Call(t, `{"agent":"a","tool":"t","action_content":"`+strings.Repeat("x", callBytes)+`"}`, events.Allow)...)
	}
	source := ledgertest.NewLog(w.Batches...)
	ledgertest.Must(t, Create(t.Context(), path, source.Read(t.Context(), 0)))
	if files, err := os.ReadDir(filepath.Dir(path)); err != nil || len(files) != 1 {
		t.Errorf("the folder holds %v: %v", files, err)
	}
	if err := Create(t.Context(), path, source.Read(t.Context(), 0)); !errors.Is(err, fs.ErrExist) {
		t.Errorf("creating it again: %v", err)
	}

	l, err := Open(t.Context(), path)
	ledgertest.Must(t, err)
	defer l.Close()
	ledgertest.Must(t, l.Append(t.Context(), w.Calls(1)))
	var got, want [][]byte
	for b, err := range l.Read(t.Context(), 0) {
		ledgertest.Must(t, err)
		got = append(got, b.Encode())
	}
	for _, b := range w.Batches {
		want = append(want, b.Encode())
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the %d batches that came back are not the %d that went in", len(got), len(want))
	}
}
