package events

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A Call is an action that an agent proposes. The named fields are sealed in the clear; the
// arguments stand only in Payload. A Call is for one goroutine at a time.
type Call struct {
	AgentID    string `json:"agent_id"`
	ActionType string `json:"action_type"`
	SessionID  string `json:"session_id"`
	RequestID  string `json:"request_id,omitempty"`

	// OnEscalate is HandOver or FallBack for a caller that cannot wait for an approver, and else empty.
	OnEscalate string `json:"-"`

	// Payload is the whole call as one JSON object, with its numbers as they were written.
	Payload []byte `json:"-"`

	tree        *value.Value // Payload parsed, once something has needed it
	fingerprint *Hash        // likewise
}

// What becomes of a call that a rule escalates, in place of waiting for an approver.
const (
	HandOver = "ask"      // the caller asks its own user, so the call counts as gone ahead
	FallBack = "fallback" // nobody can be asked, so the rule's policy says whether to allow or block
)

var (
	callFields = append([]string{"agent_id", "action_type", "session_id", "request_id", "action_content", "metadata", "arguments", "on_escalate"}, CharterFields...)
	shortNames = map[string]string{"agent": "agent_id", "tool": "action_type", "session": "session_id"}
)

// ParseCall reads a call from JSON. It accepts agent, tool, session and arguments for agent_id,
// action_type, session_id and metadata.arguments, and refuses any field that it does not know.
func ParseCall(data []byte) (*Call, error) {
	if len(data) > limit.CallMaxBytes {
		return nil, errCallTooLarge
	}
	tree, err := value.Parse(data, limit.CallMaxLevels)
	if err != nil {
		return nil, fault.Malformed.Errorf("%w", err)
	}
	return newCall(tree, len(data))
}

var errCallTooLarge = fault.TooLarge.Errorf("the call is larger than the limit of %d MiB", limit.CallMaxBytes/limit.MiB)

// CallOf is ParseCall for Writ's own readers, which have parsed the JSON already. The call takes
// tree over.
func CallOf(tree *value.Value) (*Call, error) { return newCall(*tree, 256) }

func newCall(root value.Value, sizeHint int) (*Call, error) {
	both := &struct { // in one allocation, so that deciding it fetches less from memory
		Call
		root value.Value
	}{root: root}
	c, tree := &both.Call, &both.root
	if !tree.Is(value.Object) {
		return nil, fault.Malformed.Errorf("a call is a JSON object, not %s", tree.Kind)
	}
	if err := spellOut(tree); err != nil {
		return nil, fault.Malformed.Errorf("%w", err)
	}
	c.tree = tree
	for i, name := range []*string{&c.AgentID, &c.ActionType, &c.SessionID, &c.RequestID} {
		key, required := callFields[i], i < 2
		member := tree.Get(key)
		if member == nil {
			if required {
				return nil, fault.Malformed.Errorf("the call has no %s", key)
			}
			continue
		}
		if err := limit.CheckName(key, member.Text); err != nil {
			return nil, err
		}
		*name = member.Text
	}
	if err := checkCharterFields(tree); err != nil {
		return nil, err
	}
	if way := tree.Get("on_escalate"); way != nil {
		if c.OnEscalate = way.Text; way.Text != HandOver && way.Text != FallBack {
			return nil, fault.Malformed.Errorf("on_escalate must be one of %s, %s, not %s: leave it out to wait for an approver", HandOver, FallBack, way.Show())
		}
	}
	if tree.Levels() > limit.CallMaxLevels {
		return nil, fault.Malformed.Errorf("the call's nesting is deeper than the limit of %d levels", limit.CallMaxLevels)
	}
	if c.Payload = tree.AppendJSON(make([]byte, 0, sizeHint)); len(c.Payload) > limit.CallMaxBytes {
		return nil, errCallTooLarge
	}
	return c, nil
}

// spellOut checks the fields of a call, gives each its full name, and drops those with no value.
func spellOut(call *value.Value) error {
	for i := range call.Items {
		member := &call.Items[i]
		if full, short := shortNames[member.Key]; short {
			if call.Get(full) != nil {
				return fmt.Errorf("the call has both %s and %s: keep one", member.Key, full)
			}
			member.Key = full
		}
		want := value.String
		switch {
		case member.Key == "metadata" || member.Key == "arguments":
			want = value.Object
		case member.Key == "time" || member.Key == "decision":
			return fmt.Errorf("%s belongs to a past call: leave it out, or use import", member.Key)
		case !slices.Contains(callFields, member.Key):
			return fmt.Errorf("a call has no field %s%s", value.Quote(member.Key), cmp.Or(source.Suggest(member.Key, callFields), "; put your own fields in metadata"))
		}
		if !member.Is(want | value.Null) {
			return fmt.Errorf("%s must be %s, not %s", member.Key, want, member.Kind)
		}
	}
	call.Items = slices.DeleteFunc(call.Items, func(m value.Value) bool {
		return m.Kind == value.Null || m.Text == "" && (m.Key == "session_id" || m.Key == "request_id" || slices.Contains(CharterFields, m.Key))
	})

	if arguments := call.Get("arguments"); arguments != nil {
		metadata := value.Value{Kind: value.Object}
		if given := call.Get("metadata"); given.Get("arguments") != nil {
			return fmt.Errorf("the call has both arguments and metadata.arguments: keep one")
		} else if given != nil {
			metadata = *given
		}
		metadata.Set("arguments", *arguments)
		call.Delete("arguments")
		call.Set("metadata", metadata)
	}
	return nil
}

// Tree returns the parsed payload, for Writ's own packages. It must not be changed.
func (c *Call) Tree() (*value.Value, error) {
	if c.tree == nil {
		tree, err := value.Parse(c.Payload, limit.CallMaxLevels)
		if err != nil {
			return nil, fmt.Errorf("reading the call's payload: %w", err)
		}
		c.tree = &tree
	}
	return c.tree, nil
}

// Arguments returns metadata.arguments if that is an object, and metadata otherwise, as JSON.
func (c *Call) Arguments() ([]byte, error) {
	tree, err := c.Tree()
	if err != nil {
		return nil, err
	}
	return value.Arguments(tree).AppendJSON(nil), nil
}

// Fingerprint is equal for two calls that are the same: whose fields, other than request_id,
// have equal canonical forms.
func (c *Call) Fingerprint() (Hash, error) {
	if c.fingerprint != nil {
		return *c.fingerprint, nil
	}
	tree, err := c.Tree()
	if err != nil {
		return Hash{}, err
	}
	rest := value.Value{Kind: value.Object, Items: slices.Clone(tree.Items)}
	rest.Delete("request_id")
	c.fingerprint = new(Hash(rest.Fingerprint()))
	return *c.fingerprint, nil
}
