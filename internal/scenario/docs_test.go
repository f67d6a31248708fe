package scenario

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Each YAML example in the reference is a file, named on its first line. The scenario among them
// must use all the others.
func TestTheReferencesExamples(t *testing.T) {
	page, err := os.ReadFile("../../docs/mandates.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := map[string]string{}
	for _, m := range regexp.MustCompile("(?s)```yaml\r?\n# (\\S+)(.*?)```").FindAllStringSubmatch(string(page), -1) {
		examples[m[1]] = m[2]
	}
	if len(examples) != strings.Count(string(page), "```yaml") {
		t.Error("an example has no file name of its own")
	}
	const name = "scenario.yaml"
	text := []byte(examples[name])
	for file := range examples {
		if file != name && !slices.Contains(References(name, text), file) {
			t.Errorf("the scenario does not use %s", file)
		}
	}
	result, err := Run(name, text, examples)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range result.Steps {
		if step.Failure != "" {
			t.Errorf("step %d: %s", step.Step, step.Failure)
		}
	}
	if len(result.Warnings) > 0 {
		t.Error(result.Warnings)
	}
}
