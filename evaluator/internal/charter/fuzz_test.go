package charter

import (
	"bytes"
	"testing"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

func FuzzRead(f *testing.F) {
	f.Add(fullFile)
	f.Add(string(source.Excerpt(treeOf(fullFile))))
	f.Fuzz(func(t *testing.T, text string) {
		normal, report := readText(text, Given{Sealing: true})
		if (normal == nil) != (len(report.Errors) > 0) {
			t.Fatalf("got %s with the errors %v", normal, report.Errors)
		}
		for _, d := range report.Errors {
			if d.Line < 1 || d.Line > len(text)+1 {
				t.Fatalf("the error has no place: %v", d)
			}
		}
		if normal == nil {
			return
		}
		if _, err := Load(normal, nil, contract.Trees{}); err != nil {
			t.Fatalf("its normal form does not load: %v", err)
		}
		if sealed, err := Seal("c.yaml", []byte(text), value.Hash(normal)); err == nil {
			if again, report := readText(string(sealed), Given{}); !bytes.Equal(again, normal) {
				t.Fatalf("sealed, it is another charter, with the errors %v:\n%s", report.Errors, sealed)
			}
		}
	})
}

func FuzzSeal(f *testing.F) {
	for _, seed := range []string{
		"metadata:\n  ratification:\n    hash: 'old' # kept\n", "metadata:\r\n  ratification:\r\n    by: ada\r\n", "metadata: {ratification: ~}",
		`{"metadata": {"ratification": {"hash": null}}}`, "a: &r {hash: x}\nmetadata:\n  ratification: *r\n",
	} {
		f.Add(seed)
	}
	hash := value.Hash(nil)
	f.Fuzz(func(t *testing.T, text string) {
		sealed, err := Seal("c.yaml", []byte(text), hash)
		if err != nil {
			return
		}
		before, after := treeOf(text), treeOf(string(sealed))
		was, is := before.Get("metadata").Get("ratification"), after.Get("metadata").Get("ratification")
		if got := is.Get("hash"); !got.Is(value.String) || got.Text != hash {
			t.Fatalf("it lacks the hash:\n%s", sealed)
		}
		for _, ratification := range []*value.Value{was, is} {
			ratification.Kind, ratification.Text = value.Object, ""
			ratification.Delete("hash")
		}
		if twice, err := Seal("c.yaml", sealed, hash); before.Fingerprint() != after.Fingerprint() || err != nil || !bytes.Equal(twice, sealed) {
			t.Fatalf("more than the hash has changed:\n%s", sealed)
		}
	})
}
