package value

import (
	"fmt"
	"strings"
)

// A Step leads from an object to one member, or from a list to each of its elements.
type Step struct {
	Key  string
	Each bool
}

// A Path leads into a call's arguments. It is written as "beneficiary.iban" or "items[].amount";
// a backslash keeps a dot, a bracket or a backslash inside a key.
type Path []Step

var keyEscaper = strings.NewReplacer(`\`, `\\`, `.`, `\.`, `[`, `\[`)

// Child returns the written path of the member key below the written path parent.
func Child(parent, key string) string {
	if parent == "" {
		return keyEscaper.Replace(key)
	}
	return parent + "." + keyEscaper.Replace(key)
}

func (p Path) String() string {
	var text strings.Builder
	for i, step := range p {
		if step.Each {
			text.WriteString("[]")
			continue
		}
		if i > 0 {
			text.WriteByte('.')
		}
		text.WriteString(keyEscaper.Replace(step.Key))
	}
	return text.String()
}

// ParsePath reads a written path.
func ParsePath(text string) (Path, error) {
	var path Path
	for rest := text; ; rest = rest[1:] {
		var key []byte
		for rest != "" && rest[0] != '.' && rest[0] != '[' {
			if rest[0] == '\\' && len(rest) > 1 {
				rest = rest[1:]
			}
			key, rest = append(key, rest[0]), rest[1:]
		}
		path = append(path, Step{Key: string(key)})
		for strings.HasPrefix(rest, "[]") {
			path, rest = append(path, Step{Each: true}), rest[2:]
		}
		switch {
		case len(key) == 0 || rest != "" && rest[0] != '.':
			return nil, fmt.Errorf("%s is not a path: write keys with dots between them, and [] for each element of a list, as in items[].amount", Quote(text))
		case rest == "":
			return path, nil
		}
	}
}

var noArguments = Value{Kind: Object}

// Arguments returns the object at which the paths of a call begin: its metadata.arguments if that
// is an object, and its metadata otherwise.
func Arguments(call *Value) *Value {
	metadata := call.Get("metadata")
	if arguments := metadata.Get("arguments"); arguments.Is(Object) {
		return arguments
	}
	if metadata == nil {
		return &noArguments
	}
	return metadata
}
