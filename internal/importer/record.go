package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/when"
)

// fields maps each accepted name, without its case, spaces and underscores, to the field it means.
var fields = map[string]string{
	"time": "time", "decision": "decision", "agent": "agent_id", "agentid": "agent_id",
	"tool": "action_type", "actiontype": "action_type", "session": "session_id", "sessionid": "session_id",
	"requestid": "request_id", "actioncontent": "action_content", "metadata": "metadata",
	"arguments": "arguments", "metadata.arguments": "arguments",
}

var withoutGaps = strings.NewReplacer("_", "", " ", "", "-", "", "\u00a0", "")

// fieldNamed returns "" for a name that is no field's.
func fieldNamed(name string) string {
	if field, ok := fields[name]; ok {
		return field
	}
	name = withoutGaps.Replace(value.Fold(name))
	return cmp.Or(fields[name], charterFieldNamed(name))
}

// ignore passes over a name that is no field's. It refuses one that looks like a slip for a field
// which is absent, since what is imported can never be taken out again.
func (c *checker) ignore(name string, has func(field string) bool) error {
	if slices.Contains(c.ignored, name) {
		return nil
	}
	for _, spelling := range []string{"arguments", "decision", "session"} {
		if !has(fields[spelling]) && len(name) < 2*len(spelling) && levenshtein.ComputeDistance(value.Fold(name), spelling) <= (len(spelling)-1)/4 {
			return fmt.Errorf("a call has no field %s; did you mean %q?", value.Quote(name), spelling)
		}
	}
	c.ignored.add(name)
	return nil
}

// row reads a record whose members all have the names of fields, and takes it over.
func (c *checker) row(record *value.Value) (*Row, error) {
	row := &Row{Decision: events.Allow}
	at := record.Get("time")
	if !at.Is(value.String | value.Number) {
		return nil, errors.New("the call has no time: a past call needs one, such as 2026-03-31T14:30:00Z")
	}
	t, err := c.times.Read(at.Text)
	if _, ambiguous := errors.AsType[*when.AmbiguousError](err); ambiguous {
		return nil, fmt.Errorf("%w, or give the date order as dmy or mdy (--date-order)", err)
	} else if err != nil && c.DateOrder != "" {
		return nil, fmt.Errorf("%w, or check that --date-order %s is right", err, c.DateOrder)
	} else if err != nil {
		return nil, err
	}
	row.Time = events.TimeOf(t)
	if verdict := record.Get("decision"); verdict != nil && !verdict.Is(value.Null) && (!verdict.Is(value.String) || verdict.Text != "") {
		if err := row.Decision.UnmarshalText([]byte(verdict.Text)); err != nil {
			return nil, err
		}
	}
	record.Delete("time")
	record.Delete("decision")
	c.siftCharterFields(record)

	for i := range record.Items {
		switch member := &record.Items[i]; {
		case member.Is(value.Number) && strings.HasSuffix(member.Key, "_id"):
			member.Kind = value.String
		case member.Is(value.String) && (member.Key == "arguments" || member.Key == "metadata"):
			if err := unwrap(member); err != nil {
				return nil, err
			}
		}
	}
	// Anything else there may be an argument that happens to be called "arguments".
	if nested := record.Get("metadata").Get("arguments"); nested.Is(value.String) && strings.HasPrefix(strings.TrimSpace(nested.Text), "{") {
		if err := unwrap(nested); err != nil {
			return nil, err
		}
	}
	call, err := events.CallOf(record)
	if err == nil && call.RequestID != "" {
		row.Fingerprint, err = call.Fingerprint()
	}
	if err != nil {
		return nil, err
	}
	row.Call = *call
	return row, nil
}

// unwrap parses JSON that is held in a string, as in a CSV cell and in the logs of model APIs.
func unwrap(member *value.Value) error {
	parsed := value.Value{Kind: value.Null}
	if strings.TrimSpace(member.Text) != "" {
		var err error
		if parsed, err = value.Parse([]byte(member.Text), limit.CallMaxLevels); err != nil {
			return fmt.Errorf("%s is not JSON: %w", member.Key, withoutLine(err))
		}
	}
	parsed.Key = member.Key
	*member = parsed
	return nil
}

// withoutLine drops the line number of a syntax error, which counts within one line of the file.
func withoutLine(err error) error {
	if syntax, ok := errors.AsType[*value.SyntaxError](err); ok {
		return fmt.Errorf("%s (character %d)", syntax.Cause, syntax.Column)
	}
	return err
}

func quoteAll(names []string) string {
	var quoted []string
	for _, name := range names[:min(len(names), noteMaxNames)] {
		quoted = append(quoted, value.Quote(name))
	}
	if len(names) > noteMaxNames {
		quoted = append(quoted, "and more")
	}
	return strings.Join(quoted, ", ")
}
