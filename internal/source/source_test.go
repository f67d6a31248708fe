package source

import (
	"encoding/binary"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/writ-ledger/writ/internal/value"
)

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestEncodings(t *testing.T) {
	for name, text := range map[string]string{"a.yaml": "a: é😀\r\n", "a.json": "{\"a\": \"é😀\"}\r\n"} {
		for _, data := range []string{text, "\ufeff" + text, inUTF16(text, binary.LittleEndian), inUTF16(text, binary.BigEndian)} {
			if got := mustParse(t, name, data).AppendJSON(nil); string(got) != `{"a":"é😀"}` {
				t.Errorf("Parse(%q) = %s", data, got)
			}
			if got, err := io.ReadAll(Text(strings.NewReader(data))); err != nil || string(got) != text {
				t.Errorf("Text(%q) = %q, %v", data, got, err)
			}
		}
	}
}

func TestParseRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"a.yaml", "a: 1\nb: caf\xe9", "not UTF-8"},
		{"a.yaml", "\ufeffa: 1\nb: caf\xe9", "not UTF-8"},
		{"a.JSON", "{\"a\": 1,\n b: 2}", "not valid JSON"},
		{"a.json", "{\"a\": 1,\n\"a\": 2}", "repeated"},
		{"a.yaml", "{\"a\": 1,\n\"a\": 2}", "repeated"},
	} {
		var report Report
		if v := Parse(c[0], []byte(c[1]), &report); v != nil || report.Errors[0].Line != 2 || !strings.Contains(report.Error(), c[2]) {
			t.Errorf("%s %q: got %v, want %q on line 2", c[0], c[1], report.Errors, c[2])
		}
	}
}

func linesOf(v *value.Value) []int32 {
	lines := []int32{v.Line}
	for i := range v.Items {
		lines = append(lines, linesOf(&v.Items[i])...)
	}
	return lines
}

func TestLines(t *testing.T) {
	const text = "# note\nid: a\ntext: |\n  x\n\n  y\nrules:\n  - a: 'x\n      y'\n    b: [1,\n      2]\n\n  - {c: 1}\n"
	want := []int32{2, 2, 3, 7, 8, 8, 10, 10, 11, 13, 13}
	for _, newline := range []string{"\n", "\r\n", "\r"} {
		v := mustParse(t, "", strings.ReplaceAll(text, "\n", newline))
		if got := linesOf(v); !slices.Equal(got, want) {
			t.Errorf("with %q: got %v, want %v", newline, got, want)
		}
		if got := linesOf(mustParse(t, "a.json", string(Excerpt(v.Get("rules"))))); !slices.Equal(got, want[3:]) {
			t.Errorf("in an excerpt: got %v, want %v", got, want[3:])
		}
	}
}
