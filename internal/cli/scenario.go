package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/scenario"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) testCommand() *cobra.Command {
	var generate bool
	var tools, out string
	cmd := command("test FILE...", "Run scenario files, which are dry runs with a clock of their own; or write one for a policy", func(names []string) error {
		switch a.standAlone(!generate || tools != ""); {
		case generate && len(names) > 1:
			return usagef("--generate takes one policy")
		case generate:
			return a.generate(names[0], tools, out)
		case tools+out != "":
			return usagef("--tools and --out go with --generate")
		}
		worst := exitDone
		for _, name := range names {
			worst = max(worst, a.report(a.runScenario(name)))
		}
		if worst != exitDone {
			return exit(worst)
		}
		return nil
	})
	cmd.Flags().BoolVar(&generate, "generate", false, "take FILE for a policy, and print a scenario that tests each of its rules")
	cmd.Flags().StringVar(&out, "out", "", "the `file` to write, in place of standard output")
	addToolsFlag(cmd, &tools)
	return cmd
}

// scenario reads one with the files that it names.
func (a *app) scenario(name string) (request workspace.Scenario, err error) {
	document, err := a.document(name, fault.Invalid)
	if err != nil {
		return request, err
	}
	request = workspace.Scenario{Document: document, Files: map[string]string{}}
	for _, reference := range scenario.References(document.Name, []byte(document.Source)) {
		path := reference
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(name), path)
		}
		if file, err := a.document(path, fault.Invalid); err == nil {
			request.Files[reference] = file.Source
		} else if !errors.Is(err, fs.ErrNotExist) { // the run names a missing one, with its line
			return request, err
		}
	}
	for dir, mandates := range scenario.Mandates(document.Name, []byte(document.Source), request.Files) {
		at := filepath.FromSlash(dir)
		if !filepath.IsAbs(at) {
			at = filepath.Join(filepath.Dir(name), at)
		}
		packs, err := a.packs(at, mandates...)
		if err != nil {
			return request, err
		}
		bundle.AddPacks(request.Files, dir, packs)
	}
	return request, nil
}

func (a *app) runScenario(name string) error {
	request, err := a.scenario(name)
	if err != nil {
		return err
	}
	raw, result, err := fetchPost[scenario.Result](a, "test", request)
	if err != nil {
		return err
	}
	if a.show(raw, func() { a.showScenario(request.Name, result) }); result.Failed > 0 {
		return exit(exitNo)
	}
	return nil
}

func (a *app) showScenario(name string, result *scenario.Result) {
	a.warn(result.Warnings)
	for _, step := range result.Steps {
		if step.Failure == "" {
			continue
		}
		what := step.AgentID + " " + step.ActionType
		if step.Name != "" {
			what = step.Name
		}
		a.out.say("%s: %s (%s): %s\n    %s", bold(fmt.Sprintf("%s:%d", name, step.Line)), fmt.Sprint("step ", step.Step), what, red(step.Failure), step.Reasoning)
		if step.Permission != "" {
			a.out.say("    The permission %s allows it.", step.Permission)
		}
		for _, f := range step.Facts {
			if a.out.say("    %s", dim("What contracts saw, in "+phrase.Facts(f))); len(f.Unknown) > 0 {
				a.out.say("    %s", describeUnknown(f.Unknown))
			}
		}
	}
	if result.Failed > 0 {
		a.out.say("%s  %s: %s failed, %s passed", red("FAIL"), name, phrase.Count(result.Failed, "step"), result.Passed)
	} else {
		a.out.say("%s    %s: %s passed", green("ok"), name, phrase.Count(result.Passed, "step"))
	}
}
