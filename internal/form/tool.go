package form

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A tool is what a schema lets a form offer. One that is not chosen yet has no path.
type tool struct{ paths []schemas.Path }

// tool asks for a registered one.
func (p part) tool() *tool {
	c := Control{Name: "tool", Label: "Tool", Suggest: "tools"}
	if len(p.names) == 0 {
		c.Hint = "No tool is registered yet. Register one in the Charter."
	}
	registered := p.tools.Get(p.pick(c, "Choose a tool", p.names).Value)
	if _, flattened := p.paths[registered]; !flattened && registered != nil {
		p.paths[registered], _ = registered.Paths() // the compiler says what is wrong with it
	}
	return &tool{p.paths[registered]}
}

type argument struct {
	schemas.Path
	kinds value.Kind
}

func kindsOf(path *schemas.Path) (kinds value.Kind) {
	for _, name := range path.Type {
		kinds |= value.KindNamed(name)
	}
	return kinds
}

// names returns the paths that can have one of these kinds.
func (t *tool) names(kinds value.Kind) (names []string) {
	for i := range t.paths {
		if kindsOf(&t.paths[i])&kinds != 0 {
			names = append(names, t.paths[i].Path)
		}
	}
	return names
}

// argument gives one of any kind for a path that the tool lacks. t may be nil.
func (t *tool) argument(path string) *argument {
	if t != nil {
		if i := slices.IndexFunc(t.paths, func(p schemas.Path) bool { return p.Path == path }); i >= 0 && kindsOf(&t.paths[i])&value.Any != 0 {
			return &argument{t.paths[i], kindsOf(&t.paths[i])}
		}
	}
	return &argument{kinds: value.Any}
}

// choices returns all the values that the argument can have, if they are few.
func (a *argument) choices() (choices []string) {
	if a.kinds == value.Bool {
		return []string{"true", "false"}
	}
	for _, raw := range a.Enum {
		if v, err := value.Parse(raw, 0); err == nil && v.Is(value.Scalar) && v.Text != "" && len(a.Enum) <= limit.FormMaxOptions {
			choices = append(choices, v.Text)
		}
	}
	return choices
}

func (a *argument) describe() string {
	if a.Path.Path == "" {
		return ""
	}
	words := []string{strings.Join(a.Type, " or ")}
	if a.Minimum != nil {
		words = append(words, "from "+a.Minimum.String())
	}
	if a.Maximum != nil {
		words = append(words, "up to "+a.Maximum.String())
	}
	if !a.Required {
		words = append(words, "optional")
	}
	return strings.Join(words, ", ")
}
