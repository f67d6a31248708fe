package charter

import (
	"path"
	"strings"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/value"
)

// A resource is what a call acts on.
type resource struct {
	name string // cleaned, if it is an absolute path

	// It is missing, named twice, or a path from a folder that is not known. So it could be anything.
	vague bool

	// The paths that the arguments have, where the call names its resource apart from them. "" could be any path.
	arguments []string
}

func resourceOf(call *value.Value) resource {
	given := call.Get("resource")
	if given == nil {
		return pathOf(call)
	}
	r := locate(given.Text, call, strings.HasPrefix(given.Text, ".") || strings.HasPrefix(given.Text, "~"))
	for _, argument := range value.Arguments(call).Items {
		if isPathArgument(&argument) {
			beside := locate(argument.Text, call, true)
			if beside.vague && !r.resolves(beside.name) {
				r.arguments = append(r.arguments, "")
			}
			r.arguments = append(r.arguments, beside.name)
		}
	}
	return r
}

// resolves reports whether r ends in that relative path, as it does when the caller has resolved the path itself.
func (r resource) resolves(relative string) bool {
	return relative != "" && relative[0] != '~' && strings.HasSuffix(r.name, "/"+path.Clean(relative))
}

func isPathArgument(v *value.Value) bool {
	return (value.SameButForCase(v.Key, "path") || value.SameButForCase(v.Key, "file_path")) && !v.Is(value.Null)
}

func pathOf(call *value.Value) (found resource) {
	for _, argument := range value.Arguments(call).Items {
		if !isPathArgument(&argument) {
			continue
		}
		next := locate(argument.Text, call, true)
		if next.vague || !argument.Is(value.String) || argument.Key != strings.ToLower(argument.Key) || found.name != "" && found.name != next.name {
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
	case name != "" && name[0] != '~' && !rooted().MatchString(name) && cwd.Is(value.String) && path.IsAbs(cwd.Text) && call.Get("metadata").Get("arguments").Is(value.Object):
		return locate(cwd.Text+"/"+name, call, true)
	}
	return resource{name: name, vague: true}
}

// rooted matches what a tool would not take from its working folder: a URL, or a path from a drive or a share.
var rooted = lazy.Regexp(`^([A-Za-z][A-Za-z0-9+.-]*:[/\\]|\\)`)

func isFolder(name string) bool { return strings.HasPrefix(name, "/") && strings.HasSuffix(name, "/") }

// mayBe is for a deny. A name that is neither an absolute path nor a URL could be a path into any folder.
func (r resource) mayBe(name string) bool {
	for _, argument := range r.arguments {
		if (resource{name: argument}).is(name) || argument == "" && path.IsAbs(name) {
			return true
		}
	}
	return r.vague || r.is(name) || path.IsAbs(name) && !path.IsAbs(r.name) && !strings.Contains(r.name, "://")
}

// is reports whether r is certainly that resource, or lies in that folder.
func (r resource) is(name string) bool {
	return r.name != "" && (r.name == name || isFolder(name) && strings.HasPrefix(r.name+"/", name))
}
