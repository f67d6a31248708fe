package charter

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A costing counts how often a validator could hold a part of a schema against a part of the arguments.
// Alternatives that refer to themselves make that grow exponentially with the depth of a small call.
type costing struct {
	root  *value.Value
	steps int
}

// affordable errs on the side of more steps.
func affordable(schema, arguments *value.Value) bool {
	return (&costing{root: schema}).visit(schema, arguments, 0)
}

func (c *costing) visit(schema, v *value.Value, level int) bool {
	if c.steps++; c.steps > limit.ValidationMaxSteps || level > 8*limit.CallMaxLevels {
		return false
	}
	each := func(schemas, values []value.Value) bool {
		for i := range schemas {
			for j := range values {
				if !c.visit(&schemas[i], &values[j], level+1) {
					return false
				}
			}
		}
		return true
	}
	self, ok := []value.Value{*v}, true
	for i := 0; ok && schema.Is(value.Object) && i < len(schema.Items); i++ {
		switch part, alone := &schema.Items[i], schema.Items[i:i+1]; part.Key {
		case "$ref", "$dynamicRef":
			ok = each(c.targets(part.Text), self)
		case "not", "if", "then", "else":
			ok = each(alone, self)
		case "allOf", "anyOf", "oneOf", "dependentSchemas", "dependencies":
			ok = each(part.Items, self)
		case "items", "additionalItems", "contains", "unevaluatedItems", "additionalProperties", "unevaluatedProperties", "prefixItems", "patternProperties":
			if part.Is(value.List) || part.Key == "patternProperties" {
				alone = part.Items
			}
			ok = each(alone, v.Items)
		case "properties":
			for j := 0; ok && j < len(part.Items); j++ {
				if member := v.Get(part.Items[j].Key); member != nil {
					ok = c.visit(&part.Items[j], member, level+1)
				}
			}
			c.steps += len(part.Items) * len(v.Items) / 1024 // for finding them
		}
	}
	return ok
}

// targets returns what a reference leads to. For one that is no pointer from the root, that is every definition.
func (c *costing) targets(ref string) []value.Value {
	ref, _ = url.PathUnescape(ref)
	keys, at := strings.Split(ref, "/"), c.root
	for _, key := range keys[1:] {
		if i, err := strconv.Atoi(key); err == nil && at.Is(value.List) && 0 <= i && i < len(at.Items) {
			at = &at.Items[i]
		} else {
			at = at.Get(strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~"))
		}
	}
	if keys[0] == "#" && at != nil {
		return []value.Value{*at}
	}
	var all []value.Value
	for _, key := range []string{"$defs", "definitions"} {
		if defined := c.root.Get(key); defined != nil {
			all = append(all, defined.Items...)
		}
	}
	if all == nil {
		return []value.Value{*c.root}
	}
	return all
}
