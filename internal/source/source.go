// Package source reads the YAML and JSON files that people write into value trees with line
// numbers, and collects what is wrong with them.
package source

import (
	"bytes"
	"errors"
	"io"
	"path"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// Text returns r as UTF-8 without a byte-order mark.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// Parse reads one document. A file named *.json is held to strict JSON; any other is YAML, of
// which JSON is a part. The text is UTF-8, or UTF-16 with a byte-order mark. Parse returns nil after
// reporting why the document cannot be read.
func Parse(name string, data []byte, report *Report) *value.Value {
	if decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data); err == nil {
		data = decoded
	}
	if !report.CheckText(data) {
		return nil
	}
	document, err := value.ParseLines(data, limit.DocumentMaxLevels)
	if err == nil {
		return &document
	}
	if syntax, ok := errors.AsType[*value.SyntaxError](err); ok && strings.EqualFold(path.Ext(name), ".json") {
		report.ErrorAt(syntax.Line, "syntax", "%s (column %d)", syntax.Cause, syntax.Column)
		return nil
	}
	return parseYAML(data, report)
}

// CheckText reports whether data is UTF-8, and records the first line that is not.
func (r *Report) CheckText(data []byte) bool {
	line := 0
	for text := range bytes.Lines(data) {
		if line++; !utf8.Valid(text) {
			r.ErrorAt(line, "syntax", "the text is not UTF-8: save the file with that encoding")
			return false
		}
	}
	return true
}

// Excerpt writes a part of a document as JSON with each node on its original line, so that
// diagnostics about the excerpt point into the document.
func Excerpt(v *value.Value) []byte {
	var out []byte
	line := int32(1)
	var write func(v *value.Value, keyed bool)
	write = func(v *value.Value, keyed bool) {
		for ; line < v.Line; line++ {
			out = append(out, '\n')
		}
		if key := value.Text(v.Key); keyed {
			out = append(key.AppendJSON(out), ':')
		}
		if !v.Is(value.List | value.Object) {
			out = v.AppendJSON(out)
			return
		}
		brackets := "[]"
		if v.Is(value.Object) {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i := range v.Items {
			if i > 0 {
				out = append(out, ',')
			}
			write(&v.Items[i], v.Is(value.Object))
		}
		out = append(out, brackets[1])
	}
	write(v, false)
	return out
}
