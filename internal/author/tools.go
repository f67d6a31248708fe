package author

import (
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A tool is a registered one, as a model is told of it.
type tool struct {
	name  string
	paths []schemas.Path
}

func describeAll(registry schemas.Registry, names []string) (tools []tool, err error) {
	for _, name := range names {
		t := registry.Get(name)
		paths, err := t.Paths()
		if err != nil {
			return nil, err
		}
		paths = slices.DeleteFunc(paths, func(p schemas.Path) bool { return slices.Equal(p.Type, schemas.Types{"object"}) })
		if len(paths) > limit.PromptMaxPaths {
			return nil, fault.TooLarge.Errorf("the tool %s has %d arguments, and a model is told of at most %d", value.Quote(t.Name), len(paths), limit.PromptMaxPaths)
		}
		tools = append(tools, tool{t.Name, paths})
	}
	return tools, nil
}

func withArguments(tools []tool) []tool {
	return slices.DeleteFunc(slices.Clone(tools), func(t tool) bool { return len(t.paths) == 0 })
}

const enumMaxShown = 20

// String quotes all that a schema's author chose, since an agent may register a tool.
func (t tool) String() string {
	text := fmt.Sprintf("The tool %q has these arguments:\n", t.name)
	for _, p := range t.paths {
		text += fmt.Sprintf("- %q: %s", p.Path, strings.Join(p.Type, " or "))
		if len(p.Enum) > 0 && len(p.Enum) <= enumMaxShown {
			text += fmt.Sprintf(", one of %.80s", p.Enum)
		}
		text += "\n"
	}
	return text
}

func listing(tools []tool) (text string) {
	for _, t := range tools {
		text += "\n" + t.String()
	}
	return text
}
