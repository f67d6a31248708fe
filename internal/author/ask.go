package author

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A Question asks in words whether an agent may do something.
type Question struct {
	Text          string
	Agent, Action string // unless they are empty, the model does not choose them

	Agents  []string // that the workspace knows
	Actions []string // that its policies name, registered or not
	Tools   schemas.Registry
}

// Check refuses a question that no model should be asked.
func (q *Question) Check() error {
	switch {
	case strings.TrimSpace(q.Text) == "":
		return fault.Malformed.Errorf("the question is empty")
	case len(q.Text) > limit.QuestionMaxBytes:
		return fault.TooLarge.Errorf("the question is longer than the limit of %d bytes", limit.QuestionMaxBytes)
	}
	for what, name := range map[string]string{"the agent": q.Agent, "the action": q.Action} {
		if err := limit.CheckName(what, name); name != "" && err != nil {
			return err
		}
	}
	return nil
}

const askPrompt = "The user asks whether an AI agent may make a tool call. Do not answer the question. Describe the call, as one JSON object.\n"

// Call has the model turn a question into a call. It is told no policy, and is not asked for a verdict.
// notes say where the call may not be what was meant.
func Call(ctx context.Context, m *model.Client, q Question) (call *events.Call, notes []string, err error) {
	if err := q.Check(); err != nil {
		return nil, nil, err
	} else if m == nil {
		return nil, nil, model.ErrNoModel
	}
	if err := q.choose(ctx, m); err != nil {
		return nil, nil, err
	}
	if !slices.Contains(q.Agents, q.Agent) {
		notes = append(notes, fmt.Sprintf("The workspace knows no agent %s, so it is in no department.", value.Quote(q.Agent)))
	}
	arguments, doubts, err := q.arguments(ctx, m)
	if err != nil {
		return nil, nil, err
	}
	call, err = events.CallOf(new(object("agent_id", q.Agent, "action_type", q.Action, "arguments", arguments)))
	return call, append(notes, doubts...), err
}

func (q *Question) request(name, prompt string, schema model.Schema) model.Request {
	return model.Request{Name: name, Schema: schema, MaxTokens: limit.AuthorMaxTokens, Messages: []model.Message{{Role: "system", Content: askPrompt + prompt}, {Role: "user", Content: q.Text}}}
}

// choose settles the agent and the action.
func (q *Question) choose(ctx context.Context, m *model.Client) error {
	if named := slices.DeleteFunc(slices.Clone(q.Agents), func(id string) bool { return !stands(q.Text, id) }); q.Agent == "" && len(named) == 1 {
		q.Agent = named[0]
	}
	actions := q.Tools.Names()
	for _, name := range q.Actions {
		if q.Tools.Get(name) == nil {
			actions = append(actions, name)
		}
	}
	var members []model.Member
	var prompt string
	if q.Agent == "" {
		members, prompt = append(members, model.Text(100).Named("agent")), `"agent" is the agent's id, exactly as the question spells it, or "" if it names none.`+"\n"
	}
	if q.Action == "" {
		if len(actions) > limit.PromptMaxTools {
			actions = mentioned(q.Text, actions)
		}
		if len(actions) == 0 || len(actions) > limit.PromptMaxTools {
			return fault.Invalid.Errorf("a model chooses among 1 to %d tools that are registered or that a policy names: give the action yourself", limit.PromptMaxTools)
		}
		members = append(members, model.Words(append(actions, "")...).Named("tool"))
		prompt += fmt.Sprintf(`"tool" is the one of these that the agent would call, or "" if none fits: %q`, actions)
	}
	if members == nil {
		return nil
	}
	agent, action := q.Agent, q.Action
	schema := model.Object(members...)
	_, err := converse(ctx, m, q.request("subject", prompt, schema), schema, "no call", func(reply *value.Value) error {
		if q.Action == "" {
			action = reply.Get("tool").Text
		}
		if q.Agent == "" {
			if agent = strings.TrimSpace(reply.Get("agent").Text); agent != "" && !stands(q.Text, agent) {
				return fmt.Errorf("the agent %q does not stand in the question", agent)
			}
		}
		return nil
	})
	switch q.Agent, q.Action = agent, action; {
	case err != nil:
		return err
	case agent == "":
		return fault.Invalid.Errorf("the model finds no agent in the question: name one")
	case action == "":
		return fault.Invalid.Errorf("the model finds no known tool in the question: give the action yourself")
	}
	return nil
}

const argumentsPrompt = "Give only what the question states, with numbers as plain digits. Invent nothing.\n"

// arguments has the model fill in the tool's schema or, if it has none, name the arguments too.
func (q *Question) arguments(ctx context.Context, m *model.Client) (arguments value.Value, notes []string, err error) {
	pair := model.Object(model.Text(100).Named("name"), model.Either(model.Number, model.Boolean, model.Text(500)).Named("value"))
	schema, prompt := model.Object(model.List(pair, 0, 16).Named("arguments")), fmt.Sprintf("List the arguments of its call of the tool %q.\n", q.Action)
	var paths []schemas.Path
	registered := q.Tools.Get(q.Action) != nil
	if registered {
		tools, err := describeAll(q.Tools, []string{q.Action})
		if err != nil {
			return arguments, nil, err
		}
		var members []model.Member
		for _, p := range tools[0].paths {
			if kinds := scalarsOf(p); kinds != nil {
				paths, members = append(paths, p), append(members, model.Either(append(kinds, model.Null)...).Named(p.Path))
			}
		}
		if members == nil {
			return object(), nil, nil
		}
		schema, prompt = model.Object(members...), tool{q.Action, paths}.String()+"Give each argument's value, or null if the question does not state it.\n"
	} else {
		notes = append(notes, fmt.Sprintf("The tool %s is not registered, so the names of its arguments are the model's guess.", value.Quote(q.Action)))
	}
	var doubts []string
	_, err = converse(ctx, m, q.request("arguments", prompt+argumentsPrompt, schema), schema, "no call", func(reply *value.Value) (err error) {
		given := reply.Items
		if !registered {
			given = nil
			for _, item := range reply.Get("arguments").Items {
				v := *item.Get("value")
				v.Key = item.Get("name").Text
				given = append(given, v)
			}
		}
		arguments, doubts, err = q.assemble(given, paths)
		return err
	})
	return arguments, append(notes, doubts...), err
}

// assemble takes values whose keys are their paths.
func (q *Question) assemble(given []value.Value, paths []schemas.Path) (arguments value.Value, notes []string, err error) {
	arguments = object()
	for _, v := range given {
		path, bad := value.ParsePath(v.Key)
		switch {
		case bad != nil || len(path) == 0 || len(path) > limit.ModelReplyMaxLevels:
			err = errors.Join(err, fmt.Errorf("%q is no name for an argument", v.Key))
		case v.Is(value.Null):
			if slices.ContainsFunc(paths, func(p schemas.Path) bool { return p.Path == v.Key && p.Required }) {
				notes = append(notes, fmt.Sprintf("The call has no %s, which the tool requires.", v.Key))
			}
		default:
			if v.Is(value.Number) && !statesNumber(q.Text, v.Text) || v.Is(value.String) && !strings.Contains(value.Fold(q.Text), value.Fold(v.Text)) {
				notes = append(notes, fmt.Sprintf("The %s %s does not stand in the question: the model chose it.", v.Key, v.Show()))
			}
			put(&arguments, path, v)
		}
	}
	return arguments, notes, err
}

// scalarsOf leaves an enum open: a question may well be about a value outside it.
func scalarsOf(p schemas.Path) (kinds []model.Schema) {
	for _, name := range p.Type {
		if kind, ok := map[string]model.Schema{"number": model.Number, "integer": model.Integer, "boolean": model.Boolean, "string": model.Text(500)}[name]; ok {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

// put sets v at a path within to, with one element in each list on the way. It leaves alone what is in its way.
func put(to *value.Value, path value.Path, v value.Value) {
	switch {
	case len(path) == 0:
		*to = v.Clone()
	case path[0].Each:
		if to.Kind == 0 {
			to.Kind = value.List
		}
		if to.Is(value.List) {
			if len(to.Items) == 0 {
				to.Items = make([]value.Value, 1)
			}
			put(&to.Items[0], path[1:], v)
			to.Items[0].Key = ""
		}
	default:
		if to.Kind == 0 {
			to.Kind = value.Object
		}
		if to.Is(value.Object) {
			var member value.Value
			if old := to.Get(path[0].Key); old != nil {
				member = *old
			}
			put(&member, path[1:], v)
			to.Set(path[0].Key, member)
		}
	}
}

// object takes keys and values in turn.
func object(members ...any) value.Value {
	o := value.Value{Kind: value.Object}
	for i := 0; i < len(members); i += 2 {
		switch key := members[i].(string); v := members[i+1].(type) {
		case string:
			o.Set(key, value.Text(v))
		case value.Value:
			o.Set(key, v)
		}
	}
	return o
}
