package charter

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// Seal returns the text with metadata.ratification.hash set, and every other byte as it was. It proposes
// edits by the look of the text, and takes the first that parses to the same document with the new hash.
func Seal(file string, text []byte, hash string) ([]byte, error) {
	report := &source.Report{File: file}
	document := source.Parse(file, text, report)
	if document == nil {
		return nil, report.Err(fault.Malformed)
	}
	ratification := document.Get("metadata").Get("ratification")
	if !ratification.Is(value.Object | value.Null) {
		return nil, fault.Malformed.Errorf("%s has no mapping metadata.ratification to hold the hash", file)
	}
	if old := ratification.Get("hash"); old.Is(value.String) && old.Text == hash {
		return text, nil
	}
	plain, encode := asUTF8(text)
	edits, line := hashEdits(plain, ratification, hash), ratification.Line
	ratification.Kind, ratification.Text = value.Object, ""
	ratification.Set("hash", value.Text(hash))
	want := document.Fingerprint()
	for _, e := range edits {
		sealed, err := encode(slices.Concat(plain[:e.from], []byte(e.text), plain[e.to:]))
		if got := source.Parse(file, sealed, new(source.Report)); err == nil && got != nil && got.Fingerprint() == want {
			return sealed, nil
		}
	}
	return nil, fault.Malformed.Errorf("%s:%d: the hash cannot be written here without changing something else: under ratification, type hash: %s", file, line, hash)
}

// asUTF8 also returns the way back to the file's own encoding.
func asUTF8(text []byte) (plain []byte, encode func([]byte) ([]byte, error)) {
	for mark, order := range map[string]unicode.Endianness{"\xff\xfe": unicode.LittleEndian, "\xfe\xff": unicode.BigEndian} {
		if bytes.HasPrefix(text, []byte(mark)) {
			return decodedText(text), unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes
		}
	}
	return text, func(edited []byte) ([]byte, error) { return edited, nil }
}

type textEdit struct {
	from, to int
	text     string
}

// sealMaxTries bounds the parsing where a line has many a key's look-alike.
const sealMaxTries = 8

const (
	yamlGap    = `(?:\s|#[^\r\n]*)*`
	yamlAnchor = `(?:[ \t]+&[^\s,\[\]{}]+)?`
)

var (
	yamlLineEnd     = lazy.Regexp(`\r\n?|[\n\x{85}\x{2028}\x{2029}]`)
	plainLineEnd    = lazy.Regexp(`\r\n?|\n`)
	hashKey         = lazy.Regexp(`\bhash["']?\s*:` + yamlAnchor)
	ratificationKey = lazy.Regexp(`\bratification["']?\s*:` + yamlAnchor)
	openingBrace    = lazy.Regexp(`^` + yamlGap + `\{(\s*)`)
	writtenNull     = lazy.Regexp(`^\s+(?:null|Null|NULL|~)|^null`)
	firstIndent     = lazy.Regexp(`^` + yamlGap + `[\r\n]( *)[^\s#]`)
)

func hashEdits(text []byte, ratification *value.Value, hash string) (edits []textEdit) {
	key, line, propose := ratificationKey(), ratification.Line, insertions
	if old := ratification.Get("hash"); old != nil {
		key, line, propose = hashKey(), old.Line, replacements
	}
	// YAML counts three more characters as the end of a line than JSON does.
	starts := slices.Compact([]int{lineStart(plainLineEnd().FindAllIndex(text, int(line)-1)), lineStart(yamlLineEnd().FindAllIndex(text, int(line)-1))})
	for _, start := range starts {
		for _, at := range key.FindAllIndex(text[start:], sealMaxTries) {
			edits = append(edits, propose(text, start+at[0], start+at[1], hash)...)
		}
	}
	return edits
}

func lineStart(endsBefore [][]int) int {
	if len(endsBefore) == 0 {
		return 0
	}
	return endsBefore[len(endsBefore)-1][1]
}

// The ways to write a scalar. The group is what a new hash replaces.
var (
	doubleQuoted = lazy.Regexp(`^` + yamlGap + `"((?:[^"\\]|\\.)*)"`)
	singleQuoted = lazy.Regexp(`^` + yamlGap + `'((?:[^']|'')*)'`)
	blockScalar  = lazy.Regexp(`^ +[>|]-` + yamlGap + `(\S+)`)
	plainInBlock = lazy.Regexp(`^` + yamlGap + `([^\s#](?: *[^\s#])*)`)
	plainInFlow  = lazy.Regexp(`^` + yamlGap + `([^\s#,}](?: *[^\s#,}])*)`)
)

// replacements are for a hash whose key stands from key to end.
func replacements(text []byte, key, end int, hash string) (edits []textEdit) {
	for _, at := range [][]int{doubleQuoted().FindSubmatchIndex(text[end:]), singleQuoted().FindSubmatchIndex(text[end:]), blockScalar().FindSubmatchIndex(text[end:])} {
		if at != nil {
			edits = append(edits, textEdit{end + at[2], end + at[3], hash})
		}
	}
	if quotedKey(text, key) {
		hash = `"` + hash + `"`
	}
	edits = append(edits, textEdit{end, end, " " + hash})
	for _, at := range [][]int{plainInFlow().FindSubmatchIndex(text[end:]), plainInBlock().FindSubmatchIndex(text[end:])} {
		if at != nil {
			edits = append(edits, textEdit{end + at[2], end + at[3], hash})
		}
	}
	return edits
}

// insertions are for a ratification with no hash, whose key stands from key to end.
func insertions(text []byte, key, end int, hash string) (edits []textEdit) {
	member, rest := "hash: "+hash, text[end:]
	if quotedKey(text, key) {
		member = `"hash": "` + hash + `"`
	}
	if at := openingBrace().FindSubmatchIndex(rest); at != nil {
		if space := string(rest[at[2]:at[3]]); !bytes.HasPrefix(rest[at[3]:], []byte("}")) {
			edits = append(edits, textEdit{end + at[3], end + at[3], member + "," + cmp.Or(space, " ")})
		}
		return append(edits, textEdit{end + at[2], end + at[2], member})
	}
	if at := writtenNull().FindIndex(rest); at != nil {
		return []textEdit{{end, end + at[1], " {" + member + "}"}}
	}
	// In a block, it gets a line below the key: indented as the members are, or else deeper than the key.
	lineEnd, newline := len(text), string(plainLineEnd().Find(text))
	if at := plainLineEnd().FindIndex(rest); at != nil {
		lineEnd, newline = end+at[0], string(rest[at[0]:at[1]])
	}
	if at := firstIndent().FindSubmatch(rest); at != nil {
		edits = append(edits, textEdit{lineEnd, lineEnd, newline + string(at[1]) + member})
	}
	column := key - bytes.LastIndexAny(text[:key], "\r\n") - 1
	return append(edits, textEdit{lineEnd, lineEnd, newline + strings.Repeat(" ", column+2) + member}, textEdit{end, end, " {" + member + "}"})
}

// quotedKey suggests JSON, where a value needs quotes too.
func quotedKey(text []byte, key int) bool { return key > 0 && text[key-1] == '"' }
