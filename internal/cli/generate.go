package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) generate(name, tools, out string) error {
	if name == "-" {
		return usagef("a scenario names its policy by a path, so that cannot come from standard input")
	} else if err := a.checkOut(out, name, tools); err != nil {
		return err
	}
	if strings.EqualFold(filepath.Ext(out), ".json") {
		return usagef("the scenario is YAML, with comments: give --out a name that ends in .yaml")
	}
	drafts, toolFile, err := a.drafts([]string{name}, tools)
	if err != nil {
		return err
	}
	request := workspace.GenerateRequest{ValidateRequest: workspace.ValidateRequest{Draft: drafts[0], Tools: toolFile}, Path: label(a.seenFrom(out, name))}
	raw, g, err := fetchPost[workspace.Generated](a, "test/generate", request)
	if err != nil {
		return err
	}
	if out != "" {
		if err := os.WriteFile(a.path(out), []byte(g.Scenario), 0o666); err != nil {
			return fmt.Errorf("writing the scenario: %w", err)
		}
	}
	a.show(raw, func() {
		if a.warn(g.Warnings); out == "" {
			_, _ = a.out.Write([]byte(g.Scenario)) // Write keeps the error
			a.err.checks(&g.Tests, nil)
		} else {
			a.out.say("Wrote %s.", out)
			a.out.checks(&g.Tests, nil)
		}
	})
	return nil
}

// seenFrom returns the path of name from the folder of another file. With no such file, it is as it was given.
func (a *app) seenFrom(file, name string) string {
	from, _ := filepath.Abs(a.path(filepath.Dir(file))) // Rel fails if these have
	to, _ := filepath.Abs(a.path(name))
	if relative, err := filepath.Rel(from, to); err == nil && file != "" {
		return relative
	}
	return name
}
