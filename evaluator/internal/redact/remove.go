package redact

import (
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

// A List is one mandate's paths. It never changes.
type List struct {
	Paths []value.Path
	root  node
}

// A node is how far some paths have come.
type node struct {
	path string // in the mandate's own words, since the call's keys may be secret too
	ends bool
	each *node
	keys map[string]*node
}

// NewList returns nil for no paths.
func NewList(paths []value.Path) *List {
	if len(paths) == 0 {
		return nil
	}
	l := &List{Paths: paths, root: node{path: arguments}}
	for _, path := range paths {
		n, written := &l.root, ""
		for _, word := range wordsOf(path) {
			if word == element {
				written += element
			} else {
				written = value.Child(written, word)
			}
			n = n.grow(value.Fold(word), written)
		}
		n.ends = true
	}
	return l
}

// Names reports whether Remove could give this among the paths that a call has lost.
func (l *List) Names(path string) bool { return l.root.names(path) }

func (n *node) names(path string) bool {
	if n.path == path || n.each != nil && n.each.names(path) {
		return true
	}
	for _, child := range n.keys {
		if child.names(path) {
			return true
		}
	}
	return false
}

func (n *node) grow(word, path string) *node {
	if word == element {
		if n.each == nil {
			n.each = &node{path: path}
		}
		return n.each
	}
	if n.keys == nil {
		n.keys = map[string]*node{}
	}
	if n.keys[word] == nil {
		n.keys[word] = &node{path: path}
	}
	return n.keys[word]
}

// A removal is one pass over a call.
type removal struct {
	paths  map[string]bool
	values []*value.Value
}

// Remove returns the call without the lists' paths, and what it has lost; or nils, if that is nothing. It
// changes nothing: the result shares what it can with the call.
func Remove(call *value.Value, lists []*List) (*value.Value, *events.Redaction) {
	metadata := call.Get("metadata")
	if metadata == nil {
		return nil, nil
	}
	roots := make([]node, 0, 4)
	for _, l := range lists {
		roots = append(roots, l.root)
	}
	var r removal
	left, changed := rebuild(metadata, func(member *value.Value) (value.Value, fate) {
		if member.Key == arguments && member.Is(value.Object) {
			return r.within(member, roots, true)
		}
		return r.member(member, roots, true, roots)
	})
	if changed == same {
		return nil, nil
	}
	kept, lost := &value.Value{Kind: value.Object, Items: slices.Clone(call.Items)}, new(events.Redaction)
	kept.Set("metadata", left)
	for path := range r.paths {
		lost.Paths = append(lost.Paths, path)
	}
	slices.Sort(lost.Paths)
	lost.Fields = dropCopies(kept, r.values)
	return kept, lost
}

type fate uint8

const (
	same fate = iota
	lessened
	gone
)

// rebuild copies a list or an object only if one of its items changes. An element leaves null behind,
// so that the others keep their places.
func rebuild(v *value.Value, prune func(*value.Value) (value.Value, fate)) (value.Value, fate) {
	left, result := *v, same
	for i := range v.Items {
		item, f := prune(&v.Items[i])
		if f != same && result == same {
			left.Items, result = append(make([]value.Value, 0, len(v.Items)), v.Items[:i]...), lessened
		}
		switch {
		case result == same:
		case f != gone:
			left.Items = append(left.Items, item)
		case v.Kind == value.List:
			left.Items = append(left.Items, value.Value{Kind: value.Null, Text: "null"})
		}
	}
	return left, result
}

func (r *removal) take(v *value.Value, path string) (value.Value, fate) {
	if r.paths == nil {
		r.paths = map[string]bool{}
	}
	r.paths[path], r.values = true, append(r.values, v)
	return value.Value{}, gone
}

// member follows the words of v's key from the nodes at its parent. Where that is metadata, again has the
// roots, since a key such as "Arguments" may hold the arguments too.
func (r *removal) member(v *value.Value, at []node, begins bool, again []node) (value.Value, fate) {
	var buffer [64]byte
	for word := range spell(v.Key, begins) {
		key := value.AppendFold(buffer[:0], word)
		for _, n := range at {
			if n.ends || n.each != nil && word != element {
				return r.take(v, n.path)
			}
		}
		if at = follow(at, key); string(key) == arguments {
			at = append(at, again...)
		}
		if again = nil; len(at) == 0 {
			return *v, same
		}
	}
	return r.within(v, at, false)
}

func follow(at []node, word []byte) (next []node) {
	for _, n := range at {
		if string(word) != element {
			if child := n.keys[string(word)]; child != nil {
				next = append(next, *child)
			}
			continue
		}
		if n.each != nil {
			next = append(next, *n.each)
		}
		if n.keys != nil {
			next = append(next, node{path: n.path, keys: n.keys})
		}
	}
	return next
}

// within prunes a value that the nodes have reached. Text or a number where they would go on may be the very secret.
func (r *removal) within(v *value.Value, at []node, begins bool) (value.Value, fate) {
	if v.Is(value.Null) {
		return *v, same
	}
	for _, n := range at {
		if n.ends || v.Is(value.String|value.Number) {
			return r.take(v, n.path)
		}
	}
	if v.Is(value.List) {
		at = follow(at, []byte(element))
		return rebuild(v, func(item *value.Value) (value.Value, fate) { return r.within(item, at, false) })
	}
	return rebuild(v, func(item *value.Value) (value.Value, fate) { return r.member(item, at, begins, nil) })
}
