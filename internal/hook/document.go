package hook

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A document is valid JSON that is edited in place, so that every byte outside an edit stays.
// An edit makes the nodes that were found before it stale.
type document struct {
	text string
	root *node
}

// A node is a value and its place in the text.
type node struct {
	kind        jsontext.Kind
	key, text   string // its name as a member; a string's content
	first       int    // where its name begins, or else it does
	begin, end  int
	parent      *node
	children    []*node
	index, rank int // among its parent's children; how many parents it has
}

const (
	byteOrderMark = "\ufeff"
	spaces        = " \t\r\n"
)

func (d *document) set(text string) {
	body := strings.TrimPrefix(text, byteOrderMark)
	decoder := jsontext.NewDecoder(strings.NewReader(body))
	offset := func() int { return len(text) - len(body) + int(decoder.InputOffset()) }
	next := func() int { return len(text) - len(strings.TrimLeft(text[offset():], spaces+",:")) }
	token := func() jsontext.Token { t, _ := decoder.ReadToken(); return t } // the text is valid
	var read func(n *node) *node
	read = func(n *node) *node {
		if n.first = next(); n.parent != nil && n.parent.kind == '{' {
			n.key = token().String()
		}
		n.begin = next()
		t := token()
		if n.kind = t.Kind(); n.kind == '{' || n.kind == '[' {
			for kind := decoder.PeekKind(); kind != '}' && kind != ']' && kind != 0; kind = decoder.PeekKind() {
				n.children = append(n.children, read(&node{parent: n, index: len(n.children), rank: n.rank + 1}))
			}
			token()
		} else if n.kind == '"' {
			n.text = t.String()
		}
		n.end = offset()
		return n
	}
	d.text, d.root = text, read(new(node))
}

// get returns a member of n, or nil.
func (n *node) get(key string) *node {
	for _, child := range n.items() {
		if n.kind == '{' && child.key == key {
			return child
		}
	}
	return nil
}

func (n *node) items() []*node {
	if n == nil {
		return nil
	}
	return n.children
}

func (d *document) line(n *node) int { return 1 + strings.Count(d.text[:n.first], "\n") }

func (d *document) splice(from, to int, text string) { d.set(d.text[:from] + text + d.text[to:]) }

// gap returns the space before n.
func (d *document) gap(n *node) string {
	return d.text[len(strings.TrimRight(d.text[:n.first], spaces)):n.first]
}

// style returns the document's line ending and its step of indentation, or neither if it is on one line.
func (d *document) style() (newline, step string) {
	gap := "\n  "
	if len(d.root.children) > 0 {
		gap = d.gap(d.root.children[0])
	}
	i := strings.LastIndexByte(gap, '\n')
	if i < 0 {
		return "", ""
	} else if strings.Contains(gap, "\r") {
		return "\r\n", gap[i+1:]
	}
	return "\n", gap[i+1:]
}

// render writes v to stand after gap.
func (d *document) render(v any, gap string) string {
	var options []json.Options
	newline, step := d.style()
	if i := strings.LastIndexByte(gap, '\n'); i >= 0 {
		options = append(options, jsontext.WithIndent(strings.Trim(step, "\r")), jsontext.WithIndentPrefix(strings.Trim(gap[i+1:], "\r")))
	}
	data, _ := json.Marshal(v, options...) // of strings that were saved as JSON before
	return strings.ReplaceAll(string(data), "\n", cmp.Or(newline, "\n"))
}

// append adds an element to a list, or a member to an object.
func (d *document) append(to *node, key string, v any) {
	if to.kind == '{' {
		key = `"` + key + `": `
	}
	if len(to.children) > 0 {
		last := to.children[len(to.children)-1]
		d.splice(last.end, last.end, ","+d.gap(last)+key+d.render(v, d.gap(last)))
		return
	}
	newline, step := d.style()
	outer := newline + strings.Repeat(step, to.rank)
	d.splice(to.begin+1, to.end-1, outer+step+key+d.render(v, outer+step)+outer)
}

// cut undoes append, for a node that has a sibling.
func (d *document) cut(n *node) {
	if siblings := n.parent.children; n.index > 0 {
		d.splice(siblings[n.index-1].end, n.end, "")
	} else {
		d.splice(n.first, siblings[1].first, "")
	}
}
