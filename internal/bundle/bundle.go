// Package bundle reads a folder of tools, departments and mandates, as it is kept in git.
//
//	tools.json, tools.yaml, tools/…   files of tools
//	departments.yaml                  who is in which department
//	packs/NAME/…                      contracts, for the mandates beside packs that name them
//	any other YAML or JSON            a scenario if it has steps, and a mandate or a charter otherwise
//
// A file that fits nothing is an error, since a policy that is passed over stops nothing.
package bundle

import (
	"cmp"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A Folder is the text of a folder's files.
type Folder struct {
	Name  string            `json:"name,omitempty" jsonschema:"The folder's path, for diagnostics"`
	Files map[string]string `json:"files" jsonschema:"The text of each YAML or JSON file, by its path within the folder, with slashes"`
}

// A Bundle is what a folder holds. It means nothing until Compile has succeeded.
type Bundle struct {
	Tools     []*schemas.Tool
	Roster    *Roster // nil without a file of departments
	Scenarios []string
	source.Report

	folder      *Folder
	mandates    []file
	toolFiles   map[string]string // by the folded name of each tool
	toolsBroken bool
}

type file struct {
	name string // as diagnostics give it
	dir  string // within the folder
	text []byte
	tree *value.Value
}

// UnroutableID is the one id that the router cannot take from a path, however it is escaped.
const UnroutableID = "/"

// ErrUnroutable refuses a policy with that id.
var ErrUnroutable = errors.New(`a policy with the id "/" could not be paused or retired: give it another`)

// Read sorts the files, and reads all but the mandates. What is wrong in a file is left for Compile
// to return, with the rest.
func Read(f *Folder) (*Bundle, error) {
	if err := f.checkSize(); err != nil {
		return nil, err
	}
	b, expanded := &Bundle{folder: f, toolFiles: map[string]string{}}, 0
	for _, name := range slices.Sorted(maps.Keys(f.Files)) {
		report := &source.Report{File: path.Join(f.Name, name)}
		doc := file{name: report.File, dir: path.Dir(name), text: []byte(f.Files[name])}
		if doc.tree = source.Parse(name, doc.text, report); doc.tree != nil {
			if expanded += len(doc.tree.AppendJSON(nil)); expanded > limit.FolderMaxBytes {
				return nil, fault.TooLarge.Errorf("with their YAML aliases written out, the files pass the limit of %d MiB for a folder", limit.FolderMaxBytes/limit.MiB)
			}
		}
		top, _, nested := strings.Cut(strings.ToLower(name), "/")
		if !nested {
			top = stem(top)
		}
		switch {
		case inPack(name):
			report = misplacedInPack(doc)
		case top == "tools":
			b.readTools(doc, nested, report)
		case evaluator.IsCharter(name, doc.text):
			b.mandates, report.Errors = append(b.mandates, doc), nil // its compiler has more to say of bad YAML
		case doc.tree == nil:
		case top == "departments" && !nested && b.Roster != nil:
			report.ErrorAt(1, "misplaced", "the folder has two files of departments: keep one")
		case top == "departments" && !nested:
			b.Roster = readRoster(doc.tree, report)
		case doc.tree.Is(value.List) || hasAny(doc.tree, "id", "rules", "type"):
			b.mandates = append(b.mandates, doc)
		case hasAny(doc.tree, "steps"):
			b.Scenarios = append(b.Scenarios, doc.name)
		default:
			report.Errorf(doc.tree, "misplaced", "this is neither a mandate, with id and rules, nor a scenario, with steps: tools go in tools/, departments in departments.yaml, and other YAML or JSON in a dot-folder")
		}
		b.add(report.Errors, report.Warnings)
	}
	if len(b.Errors)+len(b.Tools)+len(b.mandates) == 0 && b.Roster == nil {
		return nil, fault.Invalid.Errorf("the folder %s holds no tools, departments or mandates: check its path", value.Quote(f.Name))
	}
	return b, nil
}

func (f *Folder) checkSize() error {
	bytes := 0
	for _, text := range f.Files {
		bytes += len(text)
	}
	if len(f.Files) > limit.FolderMaxFiles || bytes > limit.FolderMaxBytes {
		return fault.TooLarge.Errorf("a folder has a limit of %d files of YAML or JSON, and of %d MiB for them together", limit.FolderMaxFiles, limit.FolderMaxBytes/limit.MiB)
	}
	return nil
}

func stem(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }

func hasAny(v *value.Value, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return v.Get(key) != nil })
}

func (b *Bundle) add(errors, warnings []source.Diagnostic) {
	b.Errors, b.Warnings = Merge(b.Errors, errors), Merge(b.Warnings, warnings)
}

// Merge joins diagnostics, in the order of files and lines.
func Merge(list, more []source.Diagnostic) []source.Diagnostic {
	list = append(list, more...)
	slices.SortStableFunc(list, func(a, b source.Diagnostic) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
	return list[:min(len(list), limit.DiagnosticsMaxCount)]
}

// located gives a place to an error that has none, such as a file that is too large.
func located(f file, err error) []source.Diagnostic {
	if found := source.ErrorsIn(err); found != nil || err == nil {
		return found
	}
	return []source.Diagnostic{{Code: string(fault.Of(err)), Message: err.Error(), Line: 1, File: f.name}}
}

// ToolName returns the name of a file that holds a bare schema, as the name of that tool, and "" for
// any other file.
func ToolName(file string, document *value.Value) string {
	if kind := document.Get("type"); !hasAny(document, "name") && (hasAny(document, "properties") || kind != nil && kind.Text == "object") {
		return stem(file)
	}
	return ""
}

func (b *Bundle) readTools(f file, nested bool, report *source.Report) {
	if f.tree == nil {
		b.toolsBroken = true
		return
	}
	name := ""
	if nested {
		name = ToolName(f.name, f.tree)
	}
	tools, warnings, err := schemas.Read(f.name, f.text, name)
	report.Errors, report.Warnings, b.toolsBroken = located(f, err), warnings, b.toolsBroken || err != nil
	for _, tool := range tools {
		key := value.Fold(tool.Name)
		if first, taken := b.toolFiles[key]; !taken {
			b.Tools, b.toolFiles[key] = append(b.Tools, tool), f.name
		} else if !slices.ContainsFunc(b.Tools, func(t *schemas.Tool) bool { return t.Hash == tool.Hash && value.Fold(t.Name) == key }) {
			report.ErrorAt(cmp.Or(lineOfTool(f.tree, tool.Name), 1), "duplicate_tool", "the tool %s has another schema in %s", value.Quote(tool.Name), first)
		}
	}
}

func lineOfTool(v *value.Value, name string) int {
	if given := v.Get("name"); given != nil && given.Text == name {
		return int(given.Line)
	}
	for i := range v.Items {
		if line := lineOfTool(&v.Items[i], name); line > 0 {
			return line
		}
	}
	return 0
}

// Compile checks the mandates against a registry, which should hold the bundle's tools. Its error
// wraps every error of every file.
func (b *Bundle) Compile(tools schemas.Registry) (policies []*evaluator.Policy, err error) {
	type slot struct {
		id     string
		shadow bool
	}
	taken := map[slot]string{}
	for _, f := range b.mandates {
		policy, warnings, err := PacksIn(b.folder.Files, f.dir).Compile(f.name, f.text, tools)
		report := source.Report{File: f.name, Errors: slices.DeleteFunc(located(f, err), func(d source.Diagnostic) bool {
			return b.toolsBroken && d.Code == "unknown_tool" // it may well be in the file that could not be read
		})}
		if at := cmp.Or(f.tree.Get("id"), f.tree.Get("metadata").Get("charter_id"), f.tree); err == nil {
			switch s := (slot{policy.ID(), policy.Shadow()}); {
			case s.id == UnroutableID:
				report.Errorf(at, "bad_name", "%s", ErrUnroutable)
			case taken[s] != "":
				report.Errorf(at, "duplicate_id", "the id %s is taken by %s", value.Quote(s.id), taken[s])
			default:
				policies, taken[s] = append(policies, policy), f.name
			}
		}
		b.add(report.Errors, warnings)
	}
	return policies, b.Err(fault.Invalid)
}
