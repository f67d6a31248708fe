package importer

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// The fields that charters read have common names, such as model and url, by which a file may mean
// something else. So none of them keeps a file from being imported, and a note says what became of each.

func isCharterField(field string) bool { return slices.Contains(events.CharterFields, field) }

// charterFieldNamed takes a name that is folded and has no gaps, and returns "" if it is none of theirs.
func charterFieldNamed(name string) string {
	for _, field := range events.CharterFields {
		if before, after, _ := strings.Cut(field, "_"); strings.HasPrefix(name, before) && name[len(before):] == after {
			return field
		}
	}
	return ""
}

// siftCharterFields leaves out those that a call could not have.
func (c *checker) siftCharterFields(record *value.Value) {
	for i := range record.Items {
		member := &record.Items[i]
		if !isCharterField(member.Key) || member.Is(value.Null) || member.Is(value.String) && member.Text == "" {
			continue
		}
		anyText := member.Key == "resource" || member.Key == "url" || member.Key == "mcp_endpoint"
		if member.Is(value.String|value.Number) && (anyText || limit.CheckName(member.Key, member.Text) == nil) {
			member.Kind = value.String
			c.chartered.add(member.Key)
		} else {
			c.unfit.add(member.Key)
			*member = value.Value{Kind: value.Null, Key: member.Key}
		}
	}
}

func (c *checker) charterNotes() []string {
	return slices.Concat(
		c.chartered.note("Kept as fields of the call, which only charters read: %s. An argument goes in arguments or arguments.<path>."),
		c.unfit.note("Left out where the value is not text, or could not be a name: %s."))
}
