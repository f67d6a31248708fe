package vault

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/sheaf"
	"github.com/writ-ledger/writ/internal/value"
)

// citations follow the policies and schemas that an export has shown, to tell whether it shows all
// that its decisions rest on.
type citations struct {
	policies map[string]value.Value // each one's part in the hash of the set, by slot
	set      string                 // that hash; empty until it is needed again
	schemas  map[events.SchemaRef]bool

	lacks func(events.SchemaRef) error // hears once of each schema that is cited and has not been shown
}

func newCitations(lacks func(events.SchemaRef) error) *citations {
	return &citations{policies: map[string]value.Value{}, schemas: map[events.SchemaRef]bool{}, lacks: lacks}
}

// slot sorts a shadow version after the enforced one.
func slot(id string, shadow bool) string {
	if shadow {
		return id + "\x00"
	}
	return id
}

func (c *citations) add(e *events.Event) error {
	switch body, _ := e.Body(); b := body.(type) {
	case *events.ToolRegistered:
		c.schemas[b.SchemaRef] = true
	case *events.PolicyRetired:
		delete(c.policies, slot(b.PolicyID, b.Shadow))
		c.set = ""
	case *events.PolicyRatified:
		return c.ratify(b)
	case *events.DecisionMade:
		if b.PolicySet != "" && b.PolicySet != c.hash() {
			return errors.New("it was decided under other policies than those that the export shows in force")
		} else if b.ToolSchema != nil {
			return c.need(*b.ToolSchema)
		}
	}
	return nil
}

func (c *citations) ratify(b *events.PolicyRatified) error {
	var source struct {
		Mode string `json:"mode"`
	}
	_ = json.Unmarshal(b.Source, &source) // any other form is no shadow
	identity, bound := value.Value{Kind: value.Object}, value.Value{Kind: value.List}
	for _, ref := range b.Schemas {
		if err := c.need(ref); err != nil {
			return err
		}
		bound.Items = append(bound.Items, value.Text(ref.Hash))
	}
	identity.Set("id", value.Text(b.PolicyID))
	identity.Set("hash", value.Text(b.Hash))
	identity.Set("schemas", bound)
	c.policies[slot(b.PolicyID, source.Mode == "shadow")], c.set = identity, ""
	return nil
}

func (c *citations) need(ref events.SchemaRef) error {
	if c.schemas[ref] {
		return nil
	}
	c.schemas[ref] = true
	return c.lacks(ref)
}

func (c *citations) hash() string {
	if c.set == "" {
		listing := value.Value{Kind: value.List}
		for _, key := range slices.Sorted(maps.Keys(c.policies)) {
			listing.Items = append(listing.Items, c.policies[key])
		}
		c.set = value.Hash(listing.Canonical())
	}
	return c.set
}

// eachCited checks that the cited events are those that the manifest lists, and that each is proven under
// the export's own checkpoint.
func (v *verifier) eachCited(folder fs.FS, use func(*events.Event) error) error {
	due, last := v.Cited, int64(-1)
	err := sheaf.EachCitation(folder, func(c *sheaf.Citation) error {
		l := line{Event: events.Event{Entry: events.Entry{Line: []byte(c.Line)}}}
		if l.parse(true); l.flaw != nil {
			return l.flaw
		}
		if len(due) == 0 || l.Seq != due[0] || l.Seq <= last || l.Seq >= v.Window.First {
			return fmt.Errorf("%s does not list event %d there", sheaf.Manifest, l.Seq)
		}
		due, last = due[1:], l.Seq
		path, err := v.readProof(c.Proof, l.Seq)
		if err == nil {
			err = v.checkpoint.includes(l.Seq, l.Hash, path)
		}
		if err == nil {
			err = use(&l.Event)
		}
		return err
	})
	if err == nil && len(due) > 0 {
		err = fmt.Errorf("%s lacks event %d", sheaf.Cited, due[0])
	}
	return err
}
