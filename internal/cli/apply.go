package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) applyCommand() *cobra.Command {
	var request workspace.ApplyRequest
	var yes, dryRun, asMarkdown bool
	cmd := command("apply DIR", "Put a folder's tools, departments and policies in force, all or nothing", func(args []string) error {
		folder, problems, err := a.folder(args[0])
		if err != nil {
			return err
		}
		request.Folder, request.Note = *folder, strings.ToValidUTF8(request.Note, "?")
		path := "apply/preview"
		if yes && !dryRun && len(problems) == 0 {
			path = "apply"
		}
		raw, result, err := fetchPost[workspace.Application](a, path, request)
		if err = withProblems(err, problems); err != nil {
			return err
		}
		asks := result.Changed && !yes && !dryRun
		if asks {
			if err := a.confirmApply(result); err != nil {
				return err
			}
			request.Preview = result.Preview
			if raw, result, err = fetchPost[workspace.Application](a, "apply", request); err != nil {
				return err
			}
		}
		a.show(raw, func() {
			switch {
			case asMarkdown:
				a.out.markdown(func(m *markdown) { m.application(result) })
				return
			case !asks:
				a.showApplication(a.out, result)
			}
			a.out.say("%s", outcomeOf(result))
		})
		return nil
	})
	flags := cmd.Flags()
	flags.BoolVar(&dryRun, "dry-run", false, "show the changes and their impact, and stop; an auditor's key will do")
	flags.BoolVar(&request.Prune, "prune", false, "retire the policies, and empty the departments, that the folder lacks")
	flags.BoolVarP(&yes, "yes", "y", false, "do not ask")
	flags.StringVar(&request.Note, "note", "", "seal this `text`, such as a commit's id, with each ratification")
	flags.BoolVar(&request.Propose, "propose", false, proposeUsage)
	addMarkdownFlag(cmd, &asMarkdown)
	return cmd
}

func (a *app) confirmApply(preview *workspace.Application) error {
	if !isTerminal(a.Stdin) {
		return usagef("there is no terminal to ask on: see the changes with --dry-run, and apply them with --yes")
	}
	if a.showApplication(a.err, preview); !a.agrees("Apply " + phrase.Count(len(changesOf(preview).rows), "change") + "?") {
		a.err.say("Nothing was applied.")
		return exit(exitNo)
	}
	return nil
}

func outcomeOf(r *workspace.Application) string {
	switch changes := phrase.Count(len(changesOf(r).rows), "change"); {
	case r.Applied:
		return "Applied " + changes + "."
	case r.Proposed != nil:
		return "Sealed " + phrase.Count(len(r.Proposed), "proposal") + ". Nothing is applied until another admin applies the same folder."
	case r.Changed:
		return "This was a dry run of " + changes + ": nothing was applied."
	}
	return "Nothing has changed: all that the folder holds is in force."
}

// changesOf has a row for each event. Retirements come first, since a long report is cut short.
func changesOf(r *workspace.Application) *table {
	t := newTable("CHANGE", "OF", "TO")
	for _, s := range r.Retired {
		t.add(red("retire"), phrase.Title(s.PolicyID, s.Shadow), map[bool]string{true: "retired, which ends its pause", false: "retired"}[s.Paused])
	}
	for _, p := range r.Policies {
		if p.Changed {
			t.add(green("ratify"), phrase.Title(p.PolicyID, p.Shadow), fmt.Sprint("version ", p.Version))
		}
	}
	for _, tool := range r.Tools {
		if tool.Changed {
			t.add(green("register tool"), tool.Name, fmt.Sprint("version ", tool.Version))
		}
	}
	list := func(departments []string) string { return cmp.Or(strings.Join(departments, ", "), "no department") }
	for _, m := range r.Agents {
		if m.New {
			t.add(green("set agent"), m.AgentID, list(m.After))
		} else {
			t.add(yellow("move agent"), m.AgentID, list(m.Before)+" → "+list(m.After))
		}
	}
	return t
}

// notesOf says once what several of the impacts would say.
func notesOf(r *workspace.Application) (notes []string) {
	add := func(more ...string) {
		for _, note := range more {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	for _, s := range r.Kept {
		add(phrase.Title(s.PolicyID, s.Shadow) + " is in force, and not in the folder. --prune retires it.")
	}
	for _, b := range r.Breaks {
		add(b.PolicyID + " stays bound to an older schema, since the current one does not fit it: " + b.Message)
	}
	for _, p := range r.Policies {
		if p.Paused {
			add(p.PolicyID + " is paused, and blocks every call that it governs until `writ resume`.")
		}
		if p.Impact != nil {
			add(p.Impact.Notes...)
		}
	}
	if r.Impact != nil {
		add(r.Impact.Notes...)
	}
	return notes
}

func (a *app) showApplication(p *printer, r *workspace.Application) {
	a.warn(r.Warnings)
	if r.Changed {
		p.table(changesOf(r))
		for _, policy := range r.Policies {
			if policy.Changed {
				p.say("\n%s, version %s: %s stricter, %s looser.", bold(phrase.Title(policy.PolicyID, policy.Shadow)), policy.Version, changed(policy.Impact.Stricter, red), changed(policy.Impact.Looser, yellow))
				p.diff(policy.Diff)
				p.checks(policy.Tests, policy.Probes)
			}
		}
		p.say("")
		p.impact("All together, over the last 30 days", r.Impact, true)
	}
	notes := notesOf(r)
	if p.notes(notes); r.Changed || len(notes) > 0 {
		p.say("")
	}
}
