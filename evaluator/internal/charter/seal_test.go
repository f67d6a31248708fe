package charter

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

func TestSealChangesOnlyTheHash(t *testing.T) {
	const head, tail = "# hash: old\nmetadata:\n  ratification:", "\n  status: draft # hash:\n"
	hash := value.Hash(nil)
	cases := [][2]string{
		{`{"metadata":{"ratification":{"hash":"old"}}}`, `{"metadata":{"ratification":{"hash":"@"}}}`},
		{`{"metadata":{"ratification":{"hash":null}}}`, `{"metadata":{"ratification":{"hash":"@"}}}`},
		{`{"metadata":{"ratification":{}}}`, `{"metadata":{"ratification":{"hash": "@"}}}`},
		{`{"metadata":{"ratification":null}}`, `{"metadata":{"ratification": {"hash": "@"}}}`},
		{"{\"metadata\":{\"ratification\":{\n  \"a\": 1\n}}}", "{\"metadata\":{\"ratification\":{\n  \"hash\": \"@\",\n  \"a\": 1\n}}}"},
		{`{"a":"hash: x","metadata":{"ratification":{"hash":""}}}`, `{"a":"hash: x","metadata":{"ratification":{"hash":"@"}}}`},
	}
	for _, c := range [][2]string{
		{"\n    hash: sha256:<hex>   # later", "\n    hash: @   # later"},
		{"\n    hash: 'old'", "\n    hash: '@'"},
		{"\n    hash: \"old\"", "\n    hash: \"@\""},
		{"\n    hash: to be, or not", "\n    hash: @"},
		{"\n    hash: ~", "\n    hash: @"},
		{"\n    hash:\n    signed_at: x", "\n    hash: @\n    signed_at: x"},
		{"\n    hash: # later", "\n    hash: @ # later"},
		{"\n    hash:\n      old", "\n    hash:\n      @"},
		{"\n    hash: >-\n      old", "\n    hash: >-\n      @"},
		{" # seal\n     # when\n     signed_at: x", " # seal\n     hash: @\n     # when\n     signed_at: x"},
		{"", "\n    hash: @"},
		{" null # none", " {hash: @} # none"},
		{" {}", " {hash: @}"},
		{" {signed_at: x}", " {hash: @, signed_at: x}"},
		{" { hash: old, signed_at: x }", " { hash: @, signed_at: x }"},
	} {
		cases = append(cases, [2]string{head + c[0] + tail, head + c[1] + tail})
	}
	for name, recode := range map[string]func(string) string{
		"LF":   func(text string) string { return text },
		"CRLF": func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
		"UTF-16": func(text string) string {
			wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return wide
		},
	} {
		for _, c := range cases {
			file := "c.yaml"
			if c[0][0] == '{' {
				file = "c.json"
			}
			got, err := Seal(file, []byte(recode(c[0])), hash)
			if want := recode(strings.Replace(c[1], "@", hash, 1)); err != nil || string(got) != want {
				t.Errorf("%s: %q gives %q, %v", name, c[0], got, err)
			}
		}
	}
}

func TestSealSaysWhatItCannotDo(t *testing.T) {
	for text, want := range map[string]string{
		"metadata: {}": "no mapping metadata.ratification",
		"metadata: [":  "not valid YAML",
		"metadata:\n  ratification:\n    hash: &h old\n  authored_by: *h": "c.yaml:2: the hash cannot be written here",
	} {
		if _, err := Seal("c.yaml", []byte(text), staleHash); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v", text, err)
		}
	}
}

func TestASealedCharterIsAccepted(t *testing.T) {
	for _, old := range []string{"null", staleHash, "sha256:<hex>", "${HASH}", "..."} {
		text := fullWith(t, "status: draft", "status: accepted", "hash: null", "hash: "+old)
		sealed, err := Seal("c.yaml", []byte(text), value.Hash(readSound(t, text, Given{Sealing: true})))
		report := &source.Report{File: "c.yaml"}
		if normal, status := Read(sealed, Given{}, report); err != nil || normal == nil || status != "accepted" {
			t.Errorf("%s: %v, %v", old, err, report.Errors)
		}
	}
}
