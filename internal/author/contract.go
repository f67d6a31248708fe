package author

import (
	"fmt"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A contractForm is one contract.
type contractForm struct {
	action string // the only tool that it governs, or empty
	tools  []tool
}

const contractPrompt = `You turn a policy into constraints on the tool calls of AI agents. Reply with one JSON object.

Each of "rules" is a constraint.
- "id": a short name.
- "rule": an expression that is true when the call may go ahead, such as: args.rows <= 500 or case.officer != null
- "on_fail": "ESCALATE" if a person may approve the call, and otherwise "BLOCK".
- "reason": one sentence for the agent.

An expression has numbers, 'text', true, false, null, lists, == != < <= > >= in, + - * /, and, or, not, and brackets.
It has no function calls. These are its names:
- args.NAME: an argument of the call
- case.NAME: a fact that the company's own systems have established, such as case.identity_checked
- agent.id, agent.departments
- tool.name, tool.host, tool.path, tool.command, tool.is_egress, tool.reads_secret, tool.writes_file, tool.is_destructive
- session.calls, session.files_read, session.files_written, session.secrets_read, session.egress_calls, session.commands_run
Use only the policy's own numbers, and add no constraint that it does not state.
`

func (*contractForm) kind() string { return Contract }

func (f *contractForm) prompt() string {
	scope := "The constraints judge the calls of every tool. One that is about a single tool begins: tool.name != 'its_name' or\n"
	if f.action != "" {
		scope = fmt.Sprintf("The constraints judge only the calls of the tool %q.\n", f.action)
	}
	return contractPrompt + scope + listing(f.tools)
}

func (*contractForm) item(head ...model.Member) (sent, checked model.Schema) {
	sent = model.Object(append(head, model.Text(400).Named("rule"), model.Words("BLOCK", "ESCALATE").Named("on_fail"), model.Text(200).Named("reason"))...)
	return sent, sent
}

func (f *contractForm) render(id string, reply *value.Value, comments []string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "id: %s\ndescription: %s\n", source.FlowText(id), source.Flow(reply.Get("description")))
	if f.action != "" {
		name := "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(f.action) + "'"
		fmt.Fprintf(&out, "action: %s\napplies_when: %s\n", source.FlowText(f.action), source.FlowText("tool.name == "+name))
	}
	out.WriteString("constraints:\n")
	for i, item := range reply.Get("rules").Items {
		writeHead(&out, &item, comments[i])
		writeMembers(&out, &item, "rule", "on_fail", "reason")
	}
	return out.String()
}

// compile gives the contract a mandate that sets nothing, as it will be run against the fixtures.
func (*contractForm) compile(text string) (*evaluator.Policy, error) {
	return compileStrictly(evaluator.Packs{"draft": {"draft.yaml": text}}, "{id: draft, packs: [draft]}", nil)
}

// token finds the texts, names and numbers of an expression that the compiler has accepted.
var token = lazy.Regexp(`'[^']*'|"[^"]*"|[A-Za-z_][\w.]*|(\d+(?:\.\d+)?)`)

func (f *contractForm) terms(item *value.Value) (tool string, numbers []string) {
	for _, found := range token().FindAllStringSubmatch(item.Get("rule").Text, -1) {
		if found[1] != "" {
			numbers = append(numbers, found[1])
		}
	}
	return f.action, numbers
}
