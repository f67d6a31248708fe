// Package author has a model put words into Writ's forms: a policy document into a draft, and a question
// into a call. The model only proposes. All that it writes is checked here, by no model, and nothing here
// decides a live call or writes a file.
package author

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A File is text, with its name for diagnostics.
type File struct{ Name, Text string }

// A Brief is what to draft.
type Brief struct {
	From     *File  // a policy document, which each rule must quote
	Describe string // in its place, the outcome in words
	Action   string // the only tool to govern, or empty
	Contract bool   // a contract, even for a registered tool
	Fixtures *File  // a scenario with no policies, which the draft must pass

	Tools schemas.Registry
	Taken func(id string) bool // by a policy, which a mandate with that id would replace
}

// Drafted is a policy that has passed every check, and enforces nothing.
type Drafted struct {
	Kind     string    `json:"kind" jsonschema:"mandate, of typed rules, or contract"`
	ID       string    `json:"id"`
	Source   string    `json:"source" jsonschema:"The draft, in YAML"`
	Rules    []Rule    `json:"rules"`
	Fixtures []Fixture `json:"fixtures"`
	Model    string    `json:"model"`
	Tries    int       `json:"tries" jsonschema:"How many replies it took"`
	Notes    []string  `json:"notes" jsonschema:"What its reader should look at first"`
}

// The kinds of draft.
const (
	Mandate  = "mandate"
	Contract = "contract"
)

// A Rule is one check of a draft, with the words that it stands for.
type Rule struct {
	RuleID  string `json:"rule_id"`
	Summary string `json:"summary"`
	Quote   string `json:"quote,omitempty" jsonschema:"Whole sentences of the document"`
	Line    int    `json:"line,omitzero" jsonschema:"On which they begin"`
}

// A form is one of the two kinds of draft.
type form interface {
	kind() string
	prompt() string
	item(head ...model.Member) (sent, checked model.Schema) // of one rule

	// These take a reply that fits the schema.
	render(id string, reply *value.Value, comments []string) string
	compile(text string) (*evaluator.Policy, error)
	terms(item *value.Value) (tool string, numbers []string) // that one rule judges, or "" for all; and compares with
}

// Write asks for a draft until one passes the checks, a bounded number of times.
func Write(ctx context.Context, m *model.Client, b Brief) (*Drafted, error) {
	f, err := b.form()
	if err != nil {
		return nil, err
	}
	head, prompt, task := []model.Member{model.Text(40).Named("id")}, f.prompt(), "The outcome:\n"+b.Describe
	if b.From != nil {
		head, prompt, task = append(head, model.Text(600).Named("quote")), prompt+"\n"+quotePrompt, b.From.Text
	}
	whole := func(item model.Schema, most int) model.Schema {
		return model.Object(model.Text(300).Named("description"), model.List(item, 1, most).Named("rules"))
	}
	sent, checked := f.item(head...)
	request := model.Request{
		Name: "draft", MaxTokens: limit.AuthorMaxTokens,
		Schema:   whole(sent, min(2*countSentences(b.text())+1, limit.AuthorMaxRules)), // a small model repeats itself for as long as it may
		Messages: []model.Message{{Role: "system", Content: prompt}, {Role: "user", Content: task}},
	}
	var draft *Drafted
	tries, err := converse(ctx, m, request, whole(checked, limit.AuthorMaxRules), "no draft", func(reply *value.Value) (err error) {
		draft, err = b.check(f, reply, m.Name())
		return err
	})
	if err != nil {
		return nil, err
	}
	draft.Tries = tries
	return draft, nil
}

// form refuses a bad brief before any model is asked.
func (b *Brief) form() (form, error) {
	switch text := b.text(); {
	case (b.From == nil) == (b.Describe == ""):
		return nil, fault.Malformed.Errorf("give one of a document to draft from and a description")
	case strings.TrimSpace(text) == "":
		return nil, fault.Malformed.Errorf("there is no text to draft from")
	case len(text) > limit.AuthorSourceMaxBytes:
		return nil, fault.TooLarge.Errorf("the text is larger than the limit of %d KiB: draft from one section at a time", limit.AuthorSourceMaxBytes/limit.KiB)
	}
	if err := b.checkFixtures(); err != nil {
		return nil, err
	}
	names := mentioned(b.text(), b.Tools.Names())
	if b.Action != "" {
		if err := limit.CheckName("the action", b.Action); err != nil {
			return nil, err
		} else if strings.Contains(b.Action, "*") {
			return nil, fault.Malformed.Errorf("the action is one tool's name, with no wildcard")
		}
		if names = nil; b.Tools.Get(b.Action) != nil {
			names = []string{b.Action}
		}
	}
	if len(names) > limit.AuthorMaxTools {
		return nil, fault.TooLarge.Errorf("the text names %d registered tools, and a draft has a limit of %d: name one as the action", len(names), limit.AuthorMaxTools)
	}
	tools, err := describeAll(b.Tools, names)
	if typed := withArguments(tools); len(typed) > 0 && !b.Contract {
		return &typedForm{typed, b.Tools}, err
	}
	return &contractForm{b.Action, tools}, err
}

func (b *Brief) text() string {
	if b.From != nil {
		return b.From.Text
	}
	return b.Describe
}

// converse returns once accept takes a reply that fits checked. The model hears what was wrong with each other one.
func converse(ctx context.Context, m *model.Client, r model.Request, checked model.Schema, lacking string, accept func(*value.Value) error) (tries int, err error) {
	opening := r.Messages[:len(r.Messages):len(r.Messages)]
	for tries = 1; ; tries++ {
		reply, err := m.Complete(ctx, r)
		if cause := model.CauseOf(err); err != nil && cause != model.Malformed && cause != model.Truncated {
			return tries, err
		}
		// Only the last reply is kept, so the conversation does not outgrow a small model's context.
		if r.Messages = opening; err == nil {
			r.Messages = append(r.Messages, model.Message{Role: "assistant", Content: string(reply.AppendJSON(nil))})
			if err = checked.Check(reply); err == nil {
				err = accept(reply)
			}
		}
		switch {
		case err == nil:
			return tries, nil
		case tries == limit.AuthorMaxTries:
			return tries, fault.Invalid.Errorf("the model gave %s that passes the checks, in %d tries. In the last: %s", lacking, tries, explain(err, "; "))
		case reply == nil: // some chat templates refuse two turns of the user's in a row
			r.Messages = append(r.Messages, model.Message{Role: "assistant", Content: "{}"})
		}
		r.Messages = append(r.Messages, model.Message{Role: "user", Content: "That reply was refused:\n- " + explain(err, "\n- ") + "\nReply again with the whole object, corrected and short."})
	}
}

const problemsMaxShown = 8

// explain leaves out the lines of diagnostics, which are those of a file that nobody has seen.
func explain(err error, between string) string {
	var problems []string
	for _, d := range source.ErrorsIn(err) {
		problems = append(problems, d.Message)
	}
	if problems == nil {
		problems = strings.Split(err.Error(), "\n")
	}
	seen := map[string]bool{}
	problems = slices.DeleteFunc(problems, func(text string) (repeated bool) {
		repeated, seen[text] = seen[text], true
		return repeated
	})
	if more := len(problems) - problemsMaxShown; more > 0 {
		problems = append(problems[:problemsMaxShown], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(problems, between)
}

// compileStrictly takes a warning for an error: in a model's draft, it is a name that was made up.
func compileStrictly(packs evaluator.Packs, text string, tools schemas.Registry) (*evaluator.Policy, error) {
	policy, warnings, err := packs.Compile("draft.yaml", []byte(text), tools)
	for i := 0; i < len(warnings) && policy != nil; i++ {
		err = errors.Join(err, errors.New(warnings[i].Message))
	}
	return policy, err
}
