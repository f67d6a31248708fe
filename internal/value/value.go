// Package value holds JSON as a tree that loses nothing: members keep their order and numbers
// their digits. It also has exact arithmetic, argument paths and the canonical form.
package value

import (
	"slices"
	"strconv"
	"strings"
)

// A Kind is a JSON type. Kinds are bits, so a Kind may also be a set of types.
type Kind uint8

// The JSON types. Integer only ever stands in a set, for a schema that wants whole numbers.
const (
	String Kind = 1 << iota
	Number
	Integer
	Bool
	List
	Object
	Null

	Numeric = Number | Integer
	Scalar  = String | Numeric | Bool
	Any     = Scalar | List | Object
)

var kindNames = [...]string{"string", "number", "integer", "boolean", "array", "object", "null"}

// KindNamed returns the type that JSON Schema calls name, or 0.
func KindNamed(name string) Kind {
	if i := slices.Index(kindNames[:], name); i >= 0 {
		return 1 << i
	}
	return 0
}

// Names returns JSON Schema's name for each type in k.
func (k Kind) Names() []string {
	if k&Number != 0 {
		k &^= Integer
	}
	var names []string
	for i, name := range kindNames {
		if k&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// String names k for a sentence: "a number", "a string or a list".
func (k Kind) String() string {
	names := k.Names()
	for i, name := range names {
		switch name {
		case "array":
			names[i] = "a list"
		case "integer", "object":
			names[i] = "an " + name
		case "string", "number", "boolean":
			names[i] = "a " + name
		}
	}
	return strings.Join(names, " or ")
}

// A Value is one node of a document.
type Value struct {
	Kind  Kind
	Line  int32   // where it stands in its file, or 0; for a member, where its key stands
	Key   string  // its name, if it is a member of an object
	Text  string  // a string's content, or a number, boolean or null as written
	Items []Value // a list's elements or an object's members
}

// Text returns a string value.
func Text(s string) Value { return Value{Kind: String, Text: s} }

// Int returns a number value.
func Int(n int64) Value { return Value{Kind: Number, Text: strconv.FormatInt(n, 10)} }

// Is reports whether v is there and has one of the types in k.
func (v *Value) Is(k Kind) bool { return v != nil && v.Kind&k != 0 }

// Get returns the member named key, or nil if v is nil, no object, or without it.
func (v *Value) Get(key string) *Value {
	if v.Is(Object) {
		for i := range v.Items {
			if v.Items[i].Key == key {
				return &v.Items[i]
			}
		}
	}
	return nil
}

// Set adds or replaces a member of an object. Pointers to its members do not survive an addition.
func (v *Value) Set(key string, member Value) {
	member.Key = key
	if old := v.Get(key); old != nil {
		*old = member
		return
	}
	v.Items = append(v.Items, member)
}

// Delete removes a member of an object. Pointers to its members do not survive.
func (v *Value) Delete(key string) {
	v.Items = slices.DeleteFunc(v.Items, func(m Value) bool { return m.Key == key })
}

// Clone returns a copy that shares no node with v. Its nodes are one allocation.
func (v *Value) Clone() Value {
	c := *v
	c.moveTo(make([]Value, v.descendants()))
	return c
}

func (v *Value) descendants() int {
	n := len(v.Items)
	for i := range v.Items {
		if v.Items[i].Items != nil {
			n += v.Items[i].descendants()
		}
	}
	return n
}

// moveTo returns the room that is left.
func (v *Value) moveTo(room []Value) []Value {
	if v.Items != nil {
		n := copy(room, v.Items)
		v.Items, room = room[:n:n], room[n:]
		for i := range v.Items {
			room = v.Items[i].moveTo(room)
		}
	}
	return room
}

// Levels returns how deeply lists and objects nest in v. A scalar has none.
func (v *Value) Levels() int {
	if !v.Is(List | Object) {
		return 0
	}
	deepest := 0
	for i := range v.Items {
		deepest = max(deepest, v.Items[i].Levels())
	}
	return deepest + 1
}
