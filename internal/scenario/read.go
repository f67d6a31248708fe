package scenario

import (
	"fmt"
	"path"
	"slices"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/when"
	"github.com/writ-ledger/writ/schemas"
)

var defaultStart = time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC) // a Monday

// References returns the paths that a scenario names, as they are written in it.
func References(name string, text []byte) (paths []string) {
	document := source.Parse(name, text, new(source.Report))
	seen := map[string]bool{}
	for _, entry := range slices.Concat(toolEntries(document.Get("tools")), entries(document.Get("policies"))) {
		if entry.Is(value.String) && !seen[entry.Text] {
			paths, seen[entry.Text] = append(paths, entry.Text), true
		}
	}
	return paths
}

// Mandates returns those of a scenario, by the folder in which their packs are looked for. files holds
// what References names.
func Mandates(name string, text []byte, files map[string]string) map[string][]*value.Value {
	mandates, seen := map[string][]*value.Value{}, map[string]bool{}
	for _, entry := range entries(source.Parse(name, text, new(source.Report)).Get("policies")) {
		mandate := &entry
		if entry.Is(value.String) && !seen[entry.Text] {
			mandate, seen[entry.Text] = source.Parse(entry.Text, []byte(files[entry.Text]), new(source.Report)), true
		}
		mandates[folderOf(&entry)] = append(mandates[folderOf(&entry)], mandate)
	}
	return mandates
}

// folderOf is the scenario's own for a policy that is written in place.
func folderOf(policy *value.Value) string { return path.Dir(policy.Text) }

// toolEntries returns schemas, which have their tools' names as keys, or else files of tools.
func toolEntries(v *value.Value) []value.Value {
	if v.Is(value.Object) {
		return v.Items
	}
	return entries(v)
}

// entries lets one entry stand for a list of one.
func entries(v *value.Value) []value.Value {
	switch {
	case v == nil || v.Is(value.Null):
		return nil
	case v.Is(value.List):
		return v.Items
	}
	return []value.Value{*v}
}

type reader struct {
	*source.Report
	scenario
	files map[string]string
	tools schemas.Registry

	fileBytes int // read so far; one file may be named many times
}

func read(name string, text []byte, files map[string]string) (*scenario, []source.Diagnostic, error) {
	if len(text) > limit.DocumentMaxBytes {
		return nil, nil, fault.TooLarge.Errorf("the scenario is larger than the limit of %d MiB", limit.DocumentMaxBytes/limit.MiB)
	}
	r := &reader{Report: &source.Report{File: name}, files: files, tools: schemas.Registry{}, scenario: scenario{agents: map[string][]string{}}}
	if document := source.Parse(name, text, r.Report); r.Expect(document, value.Object, "a scenario") {
		r.Keys(document, "a scenario", "description", "start", "tools", "agents", "policies", "steps")
		r.readTools(document.Get("tools"))
		r.readAgents(document.Get("agents"))
		before := len(r.Errors)
		r.readPolicies(r.Need(document, "a scenario", "policies"))
		r.readSteps(r.Need(document, "a scenario", "steps"), r.readStart(document.Get("start")), len(r.Errors) == before)
	}
	return &r.scenario, r.Warnings, r.Err(fault.Invalid)
}

// adopt takes over the outcome of reading the part of the scenario that stands at a node.
func (r *reader) adopt(at *value.Value, shift int, warnings []source.Diagnostic, err error) {
	found := source.ErrorsIn(err)
	if err != nil && found == nil {
		r.Errorf(at, "too_large", "%s", err)
	}
	take := func(into *[]source.Diagnostic, list []source.Diagnostic) {
		for _, d := range list[:min(len(list), max(limit.DiagnosticsMaxCount-len(*into), 0))] {
			if !at.Is(value.String) && d.File == r.File {
				d.Line += shift
			}
			*into = append(*into, d)
		}
	}
	take(&r.Errors, found)
	take(&r.Warnings, warnings)
}

// part returns the text of a file that a node names, or of what is written in its place. The lines
// of such an excerpt are shift short of the scenario's.
func (r *reader) part(entry *value.Value) (name string, text []byte, shift int, ok bool) {
	if !entry.Is(value.String) {
		moved := entry.Clone()
		shift = max(int(entry.Line)-1, 0)
		moveUp(&moved, int32(shift))
		return r.File, source.Excerpt(&moved), shift, true
	}
	content, ok := r.files[entry.Text]
	if !ok {
		r.Errorf(entry, "missing_file", "there is no file %s beside the scenario", value.Quote(entry.Text))
	} else if r.fileBytes += len(content); r.fileBytes > limit.ScenarioMaxBytes {
		r.Errorf(entry, "too_large", "the files that the scenario names pass the limit of %d MiB together", limit.ScenarioMaxBytes/limit.MiB)
		return "", nil, 0, false
	}
	return entry.Text, []byte(content), 0, ok
}

func moveUp(v *value.Value, lines int32) {
	v.Line -= lines
	for i := range v.Items {
		moveUp(&v.Items[i], lines)
	}
}

// readTools takes schemas by name, or files of tools.
func (r *reader) readTools(node *value.Value) {
	list, named := toolEntries(node), node.Is(value.Object)
	for i := range list {
		if file, text, shift, ok := r.part(&list[i]); ok && !r.Full() {
			name := ""
			if named {
				name = list[i].Key
			}
			tools, warnings, err := schemas.Read(file, text, name)
			r.adopt(&list[i], shift, warnings, err)
			for _, tool := range tools {
				if earlier := r.tools.Get(tool.Name); earlier != nil && earlier.Hash != tool.Hash {
					r.Errorf(&list[i], "duplicate_tool", "the tool %s is defined twice, with different schemas", value.Quote(tool.Name))
				}
				r.tools.Put(tool)
			}
		}
	}
}

func (r *reader) readAgents(node *value.Value) {
	if node.Is(value.Null) || !r.Expect(node, value.Object, "agents") {
		return
	}
	for i := range node.Items {
		agent := &node.Items[i]
		if !agent.Is(value.Null) && r.Expect(agent, value.Object, "the agent "+value.Quote(agent.Key)) {
			r.Keys(agent, "an agent", "departments")
		}
		r.agents[agent.Key] = r.readDepartments(agent)
	}
}

// readDepartments never returns nil.
func (r *reader) readDepartments(agent *value.Value) []string {
	departments := r.Names(agent.Get("departments"))
	if len(departments) > limit.AgentMaxDepartments {
		r.Errorf(agent, "too_large", "an agent has a limit of %d departments", limit.AgentMaxDepartments)
	}
	return append([]string{}, slices.Compact(slices.Sorted(slices.Values(departments)))...)
}

func (r *reader) readPolicies(node *value.Value) {
	ids, paths := map[string]bool{}, map[string]bool{}
	for _, entry := range entries(node) {
		if entry.Is(value.String) && paths[entry.Text] {
			r.Errorf(&entry, "duplicate_id", "the file %s is named twice", value.Quote(entry.Text))
			continue
		}
		paths[entry.Text] = true
		file, text, shift, ok := r.part(&entry)
		if !ok || r.Full() {
			continue
		}
		policy, warnings, err := bundle.PacksIn(r.files, folderOf(&entry)).Compile(file, text, r.tools)
		if r.adopt(&entry, shift, warnings, err); err != nil {
			continue
		}
		slot := fmt.Sprint(policy.Shadow(), policy.ID())
		if ids[slot] {
			r.Errorf(&entry, "duplicate_id", "two policies have the id %s", value.Quote(policy.ID()))
		}
		ids[slot], r.policies = true, append(r.policies, policy)
	}
	if err := evaluator.Clash(r.policies...); err != nil && len(r.Errors) == 0 {
		r.Errorf(node, "clash", "%s", err)
	}
}

func (r *reader) readStart(node *value.Value) events.Time {
	if !r.Expect(node, value.String, "start") {
		return events.TimeOf(defaultStart)
	}
	start, err := new(when.Reader).Read(node.Text)
	if err != nil {
		r.Errorf(node, "bad_value", "%s", err)
	}
	return events.TimeOf(start)
}
