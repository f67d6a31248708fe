package charter

import (
	"path"
	"strings"

	"github.com/writ-ledger/writ/internal/value"
)

// A resource is what a call acts on.
type resource struct {
	name string // cleaned, if it is an absolute path

	// It is missing, named twice, or a path from a folder that is not known. So it could be anything.
	vague bool
}

func resourceOf(call *value.Value) resource {
	if given := call.Get("resource"); given != nil {
		return locate(given.Text, call, strings.HasPrefix(given.Text, ".") || strings.HasPrefix(given.Text, "~"))
	}
	var found resource
	for _, argument := range value.Arguments(call).Items {
		if !value.SameButForCase(argument.Key, "path") && !value.SameButForCase(argument.Key, "file_path") || argument.Is(value.Null) {
			continue
		}
		next := locate(argument.Text, call, true)
		if next.vague || !argument.Is(value.String) || argument.Key != strings.ToLower(argument.Key) || found.name != "" && found != next {
			return resource{vague: true}
		}
		found = next
	}
	found.vague = found.name == ""
	return found
}

func locate(name string, call *value.Value, isPath bool) resource {
	cwd := call.Get("metadata").Get("cwd")
	switch {
	case strings.ContainsRune(name, 0) || path.IsAbs(name) && strings.Contains(name, `\..`): // the tool might end it there, or climb out
		return resource{vague: true}
	case path.IsAbs(name):
		return resource{name: path.Clean(name)}
	case !isPath:
		return resource{name: name}
	case name != "" && name[0] != '~' && cwd.Is(value.String) && path.IsAbs(cwd.Text) && call.Get("metadata").Get("arguments").Is(value.Object):
		return locate(cwd.Text+"/"+name, call, true)
	}
	return resource{name: name, vague: true}
}

func isFolder(name string) bool { return strings.HasPrefix(name, "/") && strings.HasSuffix(name, "/") }

// is reports whether r is certainly that resource, or lies in that folder.
func (r resource) is(name string) bool {
	return r.name != "" && (r.name == name || isFolder(name) && strings.HasPrefix(r.name+"/", name))
}
