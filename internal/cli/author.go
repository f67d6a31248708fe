package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/author"
	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) authorCommand() *cobra.Command {
	var r workspace.AuthorRequest
	var from, fixtures, tools, packs string
	cmd := command("author", "Have a model draft a policy from a document or a description", func([]string) (err error) {
		if (from == "") == (r.Describe == "") {
			return usagef("give one of these: a document with --from, or a sentence with --describe")
		}
		for _, file := range []struct {
			name string
			into **workspace.Document
		}{{from, &r.From}, {fixtures, &r.Fixtures}, {tools, &r.Tools}} {
			if file.name != "" {
				document, err := a.document(file.name, fault.Malformed)
				if err != nil {
					return err
				}
				*file.into = &document
			}
		}
		if info, err := os.Stat(a.path(packs)); err == nil && !info.IsDir() {
			return usagef("--packs names %s, which is no folder", packs)
		}
		_, draft, err := fetchPost[author.Drafted](a, "author", r)
		if err != nil {
			return err
		}
		file, err := a.keepDraft(filepath.Join(packs, bundle.DraftsFolder), draft)
		if err != nil {
			return fmt.Errorf("the draft was not written: %w", err)
		}
		return a.showOwn(&struct {
			*author.Drafted
			File string `json:"file"`
		}{draft, file}, func() { a.showDraft(draft, file) })
	})
	flags := cmd.Flags()
	flags.StringVar(&from, "from", "", "the policy document's `file`, in plain text or Markdown; each rule quotes it")
	flags.StringVar(&r.Describe, "describe", "", "the outcome, in `words`")
	flags.StringVar(&r.Action, "action", "", "the only `tool` to govern")
	flags.BoolVar(&r.Contract, "contract", false, "draft a contract, even if a registered tool is named")
	flags.StringVar(&fixtures, "fixtures", "", "a `file` of a scenario's steps, which the draft must pass")
	flags.StringVar(&tools, "tools", "", "a `file` of tools to take for registered")
	flags.StringVar(&packs, "packs", "packs", "the `folder` in whose _drafts the draft lands")
	return cmd
}

// keepDraft writes a draft under the first name that is free. A link makes it appear whole, and never replaces a file.
func (a *app) keepDraft(dir string, d *author.Drafted) (file string, err error) {
	if !author.IsID(d.ID) {
		return "", errors.New("the server's id for it is no name for a file")
	}
	if err := os.MkdirAll(a.path(dir), 0o755); err != nil {
		return "", err
	}
	part, err := os.CreateTemp(a.path(dir), ".part-*")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(part.Name()) }()
	_, err = part.WriteString(d.Source)
	if err := errors.Join(err, part.Chmod(0o644), part.Sync(), part.Close()); err != nil {
		return "", err
	}
	file = filepath.Join(dir, d.ID+".yaml")
	for n := 2; ; n++ {
		if err := os.Link(part.Name(), a.path(file)); !errors.Is(err, fs.ErrExist) {
			return file, err
		}
		file = filepath.Join(dir, fmt.Sprintf("%s-%d.yaml", d.ID, n))
	}
}

func (a *app) showDraft(d *author.Drafted, file string) {
	a.out.say("%s drafted a %s, which passed its checks at try %s: %s\n", d.Model, d.Kind, d.Tries, bold(file))
	for _, r := range d.Rules {
		if a.out.say("%s  %s", bold(r.RuleID), r.Summary); r.Quote != "" {
			a.out.say("  %s %s", dim(fmt.Sprintf("line %d:", r.Line)), r.Quote)
		}
	}
	a.out.say("")
	t := newTable("FIXTURE", "DECISION", "FIRED")
	for _, f := range d.Fixtures {
		t.add(phrase.Shorten(f.Call, 120), f.Decision, strings.Join(f.Fired, ", "))
	}
	a.out.table(t)
	a.out.notes(d.Notes)
	next := "move it out of _drafts, then backtest and ratify it"
	if d.Kind == author.Contract {
		next = "move it into a pack, then backtest and ratify a mandate that names that pack"
	}
	a.out.say("\nIt enforces nothing, and no check can tell that it says what you mean. Read it, %s.", next)
}
