package vault_test

import (
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/vault"
)

// A specimen is evidence that was written once, so every build must go on verifying it. Its window has
// each kind of file, and comes after a rotation.
type specimen struct {
	key     string
	kept    vault.Kept
	window  folder
	receipt []byte
}

func readSpecimen() specimen {
	files := os.DirFS("testdata")
	read := func(name string) []byte { return must(fs.ReadFile(files, name)) }
	s := specimen{strings.TrimSpace(string(read("first.key"))), vault.Kept{Signed: read("kept.checkpoint")}, folder{}, read("receipt.json")}
	for _, entry := range must(fs.ReadDir(files, "window")) {
		s.window[entry.Name()] = string(read("window/" + entry.Name()))
	}
	return s
}

// eachChange changes every byte in turn, each in one bit. The bit moves on from byte to byte.
func eachChange(original []byte, try func(at int, changed []byte)) {
	for at := range original {
		changed := slices.Clone(original)
		changed[at] ^= 1 << (at % 8)
		try(at, changed)
	}
}

func TestNoChangedByteOfAnExportAltersWhatItVouchesFor(t *testing.T) {
	s := readSpecimen()
	if sound := must(s.window.verify(s.key, s.kept)); sound.Decisions != 1 || sound.KeyRotations != 1 || len(s.window) != 10 {
		t.Fatalf("the specimen has %d files, and gave %+v", len(s.window), sound)
	}
	for name, text := range s.window {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachChange([]byte(text), func(at int, changed []byte) {
				if at%sweepStride != 0 {
					return
				}
				if _, err := s.window.with(name, string(changed)).verify(s.key, s.kept); err == nil {
					t.Errorf("byte %d passes as %q", at, changed[at])
				}
			})
		})
	}
}

// The manifest of a whole log is not signed, since the lines give all of it.
func TestNoChangedByteOfAWholeExportsManifestAltersItsSummary(t *testing.T) {
	t.Parallel()
	w, files := exported(t)
	sound := must(files.verify(w.Head.Key))
	eachChange([]byte(files["manifest.json"]), func(at int, changed []byte) {
		if got, err := files.with("manifest.json", string(changed)).verify(w.Head.Key); err == nil && got != sound {
			t.Errorf("byte %d passes, with %+v", at, got)
		}
	})
}

func (s specimen) checkReceipt(t *testing.T, data []byte) {
	t.Helper()
	got, under, err := vault.VerifyReceipt(data, s.key)
	if err != nil {
		return
	}
	sound, checkpoint, _ := vault.VerifyReceipt(s.receipt, s.key)
	got.Provenance.Proof = sound.Provenance.Proof // a note may have other signatures, or another spelling of its own
	if !reflect.DeepEqual(got, sound) || under != checkpoint {
		t.Errorf("this passes, and vouches for something else: %s", data)
	}
}

func TestNoChangedByteOfAReceiptAltersWhatItVouchesFor(t *testing.T) {
	t.Parallel()
	s := readSpecimen()
	if r, _, err := vault.VerifyReceipt(s.receipt, s.key); err != nil || r.AgentID != "till" {
		t.Fatalf("the specimen gave %+v, %v", r, err)
	}
	eachChange(s.receipt, func(at int, changed []byte) {
		if at%sweepStride == 0 {
			s.checkReceipt(t, changed)
		}
	})
}

func FuzzReceipt(f *testing.F) {
	s := readSpecimen()
	f.Add(s.receipt)
	f.Fuzz(s.checkReceipt)
}

func FuzzExport(f *testing.F) {
	s := readSpecimen()
	names, sound := slices.Sorted(maps.Keys(s.window)), must(s.window.verify(s.key))
	for i, name := range names {
		f.Add(uint8(i), s.window[name])
	}
	f.Fuzz(func(t *testing.T, file uint8, text string) {
		name := names[int(file)%len(names)]
		if got, err := s.window.with(name, text).verify(s.key, s.kept); err == nil && got != sound {
			t.Errorf("%s passes, with %+v", name, got)
		}
	})
}
