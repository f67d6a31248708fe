package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) caseCommand() *cobra.Command {
	var request workspace.CaseRequest
	var file string
	send := func(patch value.Value) error {
		request.Case = patch.AppendJSON(nil)
		if err := request.Check(); err != nil {
			return err
		}
		return post(a, "case", request, a.showCase)
	}
	set := command("set [NAME=VALUE...]", "Put values for an agent session, beside those that it has", func(args []string) error {
		patch, err := a.casePatch(file, args)
		if err != nil {
			return err
		}
		return send(patch)
	})
	set.Long = set.Short + ".\n\nA NAME may have dots, as in identity.verified=true. A VALUE is JSON if it reads as that, and text otherwise.\nnull takes a name out."
	set.Flags().StringVar(&file, "file", "", "a `file` of values, in YAML or JSON")
	set.Flags().BoolVar(&request.Replace, "replace", false, "first take out all that has been put")
	show := command("show", "Show what has been put for an agent session", func([]string) error { return get(a, "case", request.AgentSession, a.showCase) })
	empty := command("clear", "Take out all that has been put for an agent session", func([]string) error {
		request.Replace = true
		return send(value.Value{Kind: value.Object})
	})
	for _, cmd := range []*cobra.Command{set, show, empty} {
		cmd.Flags().StringVar(&request.AgentID, "agent", "", "the agent's `id`")
		cmd.Flags().StringVar(&request.SessionID, "session", "", "the session's `id`; without it, the agent's calls that name none")
		_ = cmd.MarkFlagRequired("agent") // it has just been defined
	}
	return parent("case", "Tell contracts what is known about one agent session", set, show, empty)
}

func (a *app) casePatch(file string, pairs []string) (value.Value, error) {
	patch := value.Value{Kind: value.Object}
	if (file == "") == (len(pairs) == 0) {
		return patch, usagef("give NAME=VALUE pairs or --file, and not both")
	}
	if file != "" {
		document, err := a.document(file, fault.Malformed)
		if err != nil {
			return patch, err
		}
		report := &source.Report{File: document.Name}
		if tree := source.Parse(file, []byte(document.Source), report); report.Expect(tree, value.Object, "a case") {
			patch = *tree
		}
		return patch, report.Err(fault.Malformed)
	}
	for _, pair := range pairs {
		name, text, found := strings.Cut(pair, "=")
		keys := strings.Split(strings.TrimPrefix(name, "case."), ".")
		if !found || slices.Contains(keys, "") {
			return patch, usagef("%s is not NAME=VALUE", value.Quote(pair))
		}
		member, err := value.Parse([]byte(text), limit.CallMaxLevels)
		if err != nil {
			member = value.Text(text)
		}
		at := &patch
		for _, key := range keys[:len(keys)-1] {
			if !at.Get(key).Is(value.Object) {
				at.Set(key, value.Value{Kind: value.Object})
			}
			at = at.Get(key)
		}
		at.Set(keys[len(keys)-1], member)
	}
	return patch, nil
}

func (a *app) showCase(c *workspace.Case) {
	t := newTable("NAME", "VALUE")
	var add func(name string, v *value.Value)
	add = func(name string, v *value.Value) {
		if !v.Is(value.Object) {
			t.add(name, string(v.AppendJSON(nil)))
			return
		}
		for i := range v.Items {
			add(name+"."+v.Items[i].Key, &v.Items[i])
		}
	}
	values, _ := value.Parse(c.Case, limit.CallMaxLevels) // the reply was JSON
	add("case", &values)
	a.out.list(t, "Nothing is put for this agent session, so contracts read the mandate's own case.")
	a.out.notes(c.Notes)
}
