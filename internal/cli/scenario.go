package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/scenario"
)

func (a *app) testCommand() *cobra.Command {
	return command("test FILE...", "Run scenario files: dry runs with a clock of their own", func(names []string) error {
		worst := exitDone
		for _, name := range names {
			worst = max(worst, a.report(a.runScenario(name)))
		}
		if worst != exitDone {
			return exit(worst)
		}
		return nil
	})
}

func (a *app) runScenario(name string) error {
	document, err := a.document(name, fault.Invalid)
	if err != nil {
		return err
	}
	request := api.TestRequest{Document: document, Files: map[string]string{}}
	for _, reference := range scenario.References(document.Name, []byte(document.Source)) {
		path := reference
		if !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(name), path)
		}
		if file, err := a.document(path, fault.Invalid); err == nil {
			request.Files[reference] = file.Source
		} else if !errors.Is(err, fs.ErrNotExist) { // the run names a missing one, with its line
			return err
		}
	}
	for dir, mandates := range scenario.Mandates(document.Name, []byte(document.Source), request.Files) {
		at := filepath.FromSlash(dir)
		if !filepath.IsAbs(at) {
			at = filepath.Join(filepath.Dir(name), at)
		}
		packs, err := a.packs(at, mandates...)
		if err != nil {
			return err
		}
		bundle.AddPacks(request.Files, dir, packs)
	}
	raw, result, err := fetch(a, func(c *client.Client, reply *scenario.Result) ([]byte, error) {
		return c.Post(a.ctx, "test", request, reply)
	})
	if err != nil {
		return err
	}
	if a.show(raw, func() { a.showScenario(document.Name, result) }); result.Failed > 0 {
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
			if a.out.say("    %s", dim("What contracts saw, in "+describeFacts(f))); len(f.Unknown) > 0 {
				a.out.say("    %s", describeUnknown(f.Unknown))
			}
		}
	}
	if result.Failed > 0 {
		a.out.say("%s  %s: %s failed, %s passed", red("FAIL"), name, count(result.Failed, "step"), result.Passed)
	} else {
		a.out.say("%s    %s: %s passed", green("ok"), name, count(result.Passed, "step"))
	}
}
