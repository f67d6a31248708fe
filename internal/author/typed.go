package author

import (
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A typedForm is a mandate of argument rules, which the compiler holds to the tools' schemas.
type typedForm struct {
	tools    []tool
	registry schemas.Registry
}

const typedPrompt = `You turn a policy into rules for the tool calls of AI agents. Reply with one JSON object.

A rule stops a call when its conditions match, so the conditions describe the forbidden calls.
- "id": a short name.
- "match": "all" if every condition must match, "any" if one is enough.
- A condition compares the argument "field" with "value" by "operator". in, not_in and contains_any take a list;
  between and not_between take [low, high]; exists and not_exists take null. matches takes a regular expression.
- "currency": the currency of an amount, if the policy names one and the tool has a currency argument. Otherwise null.
- "decision": "escalate" if a person may approve the call, and otherwise "block".
- "reason": one sentence for the agent.
Use only the policy's own numbers, and add no rule that it does not state.
`

func (*typedForm) kind() string     { return Mandate }
func (f *typedForm) prompt() string { return typedPrompt + listing(f.tools) }

func (f *typedForm) item(head ...model.Member) (sent, checked model.Schema) {
	var names []string
	for _, t := range f.tools {
		names = append(names, t.name)
	}
	rule := func(condition model.Schema) model.Schema {
		return model.Object(append(slices.Clone(head),
			model.Words(names...).Named("tool"), model.Words("all", "any").Named("match"), model.List(condition, 1, limit.AuthorMaxConditions).Named("conditions"),
			model.Words("block", "escalate").Named("decision"), model.Text(200).Named("reason"),
		)...)
	}
	sent, checked = f.condition()
	return rule(sent), rule(checked)
}

func (*typedForm) render(id string, reply *value.Value, comments []string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "id: %s\ndescription: %s\nrules:\n", source.FlowText(id), source.Flow(reply.Get("description")))
	for i, item := range reply.Get("rules").Items {
		writeHead(&out, &item, comments[i])
		out.WriteString("    type: argument\n")
		writeMembers(&out, &item, "tool", "decision", "reason")
		var lines []string
		for _, c := range item.Get("conditions").Items {
			c.Items = slices.DeleteFunc(slices.Clone(c.Items), func(m value.Value) bool { return m.Is(value.Null) || m.Key == "currency" && m.Text == "" })
			lines = append(lines, source.Flow(&c))
		}
		if len(lines) == 1 {
			fmt.Fprintf(&out, "    conditions: %s\n", lines[0])
			continue
		}
		operator := map[string]string{"all": "AND", "any": "OR"}[item.Get("match").Text]
		fmt.Fprintf(&out, "    conditions:\n      operator: %s\n      rules:\n        - %s\n", operator, strings.Join(lines, "\n        - "))
	}
	return out.String()
}

func writeHead(out *strings.Builder, item *value.Value, comment string) {
	if comment != "" {
		fmt.Fprintf(out, "  # %s\n", comment)
	}
	fmt.Fprintf(out, "  - id: %s\n", source.Flow(item.Get("id")))
}

func writeMembers(out *strings.Builder, item *value.Value, keys ...string) {
	for _, key := range keys {
		fmt.Fprintf(out, "    %s: %s\n", key, source.Flow(item.Get(key)))
	}
}

func (f *typedForm) compile(text string) (*evaluator.Policy, error) {
	return compileStrictly(nil, text, f.registry)
}

func (*typedForm) terms(item *value.Value) (tool string, numbers []string) {
	for _, c := range item.Get("conditions").Items {
		given := c.Get("value")
		for _, v := range append([]value.Value{*given}, given.Items...) {
			if v.Is(value.Number) {
				numbers = append(numbers, v.Text)
			}
		}
	}
	return item.Get("tool").Text, numbers
}
