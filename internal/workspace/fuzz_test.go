package workspace

import (
	"log/slog"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/folder"
	ledgersqlite "github.com/writ-ledger/writ/ledger/sqlite"
)

func FuzzCursor(f *testing.F) {
	for _, seed := range []string{"1772442000000000.17", "-1.0", "1.2.3", "01.2", " 1.2"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		filter, err := (&DecisionFilter{Cursor: cursor}).read(events.TimeOf(opening))
		if err != nil && fault.Of(err) != fault.Malformed || err == nil && cursor != "" && cursorAt(filter.After.Time, filter.After.Seq) != cursor {
			t.Fatalf("it is read as %+v, %v", filter.After, err)
		}
	})
}

// A pass is new in each run, so the input is an edit of it.
func FuzzPass(f *testing.F) {
	ctx, data := f.Context(), folder.Folder{Path: f.TempDir()}
	must(data.Create("shop"))
	shelf := data.Workspace("shop")
	w := Open(Config{
		Name: "shop", Log: must(ledgersqlite.Open(ctx, shelf.Ledger())), Signer: must(data.Signer()),
		Shelf: shelf, Clock: func() time.Time { return opening }, Logger: slog.New(slog.DiscardHandler),
	})
	f.Cleanup(func() { _ = w.Close() })
	must(w.Begin(ctx))
	secret := must(w.CreateKey(ctx, owner, KeyRequest{Role: Admin})).Secret
	pass := must(w.Pass(ctx, must(w.Authenticate(ctx, secret))))
	f.Add(uint8(0), uint8(0), "")
	f.Add(uint8(65), uint8(0), "+")
	f.Add(uint8(len(pass)-4), uint8(4), "other")
	f.Fuzz(func(t *testing.T, at, cut uint8, text string) {
		from := min(int(at), len(pass))
		edited := pass[:from] + text + pass[min(from+int(cut), len(pass)):]
		if _, err := w.Bearer(t.Context(), edited); (err == nil) != (edited == pass) || err != nil && fault.Of(err) != fault.Unauthenticated {
			t.Fatalf("%q in place of %q gives %v", edited, pass, err)
		}
	})
}
