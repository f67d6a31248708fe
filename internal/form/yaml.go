package form

import (
	"slices"
	"strings"
	"unicode"

	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A writer puts each key on a line of its own.
type writer struct {
	strings.Builder
	notes  map[*value.Value]string // comments, for elements of lists
	owners []int32                 // the Line of what stands on each line
}

func (b *builder) write(mandate *value.Value, notes map[*value.Value]string) {
	w := writer{notes: notes}
	w.object(mandate, "", "")
	b.YAML = w.String()
	for _, number := range w.owners {
		var owner *Control
		if number > 0 && b.controls[number-1].Type != Hidden {
			owner = b.controls[number-1]
		}
		b.owners = append(b.owners, owner)
	}
}

func block(object *value.Value) string {
	var w writer
	w.object(object, "", "")
	return w.String()
}

func (w *writer) line(v *value.Value, text string) {
	w.WriteString(text + "\n")
	w.owners = append(w.owners, v.Line)
}

// printable keeps a comment on its line.
func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}

func isBlock(v value.Value) bool { return v.Is(value.Object) && len(v.Items) > 0 }

// object begins its first line with first, and the others with indent.
func (w *writer) object(v *value.Value, first, indent string) {
	for i := range v.Items {
		member := &v.Items[i]
		key := first + source.FlowText(member.Key) + ":"
		switch first = indent; {
		case isBlock(*member):
			w.line(member, key)
			w.object(member, indent+"  ", indent+"  ")
		case member.Is(value.List) && slices.ContainsFunc(member.Items, isBlock):
			w.line(member, key)
			w.list(member, indent+"  ")
		default:
			w.line(member, key+" "+source.Flow(member))
		}
	}
}

func (w *writer) list(v *value.Value, indent string) {
	for i := range v.Items {
		item := &v.Items[i]
		if note := w.notes[item]; note != "" {
			w.line(item, indent+"# "+strings.Map(printable, note))
		}
		if isBlock(*item) {
			w.object(item, indent+"- ", indent+"  ")
		} else {
			w.line(item, indent+"- "+source.Flow(item))
		}
	}
}
