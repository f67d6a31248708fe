package grammar

import (
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/scenario"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

const (
	tools = `{name: pay, schema: {properties: {amount: {type: number}, currency: {type: string}, tags: {type: array}}}}`

	// Each sample has every kind of mapping, and every key that takes one of several words.
	contractSample = `{id: c, description: d, action: a, families: [read], applies_when: "true", constraints: [{id: k, rule: "true", on_fail: block, reason: r}]}`
	mandateSample  = `{id: m, description: d, agents: [a], departments: d, status: active, mode: enforce, unknown_agent: allow, redact: [tags],
	  packs: [{name: own, contracts: [` + contractSample + `]}], limits: {a: 1}, ceilings: {a: 1}, case: {a: 1}, tools: {a: [read]}, unknown_tool: allow, escalate_fallback: deny,
	  escalation: {resolve_within_seconds: 5, use_within_seconds: 5}, rules: [
	  {id: r, type: argument, tool: pay, decision: block, reason: r, on_missing: ignore, conditions: {operator: OR, on_missing: ignore, rules: [
	    {field: amount, operator: ">", value: 1, currency: EUR, currency_field: currency}, {field: tags, operator: exists, value: true}]}},
	  {type: metadata, tool: pay, decision: block, conditions: {field: a, operator: in, value: [1, a], currency: EUR}},
	  {type: action_type, decision: block, action_types: [a]},
	  {type: content_pattern, decision: block, patterns: [a]},
	  {type: content_pattern, decision: block, conditions: {patterns: a}},
	  {id: g, type: semantic, decision: block, semantic_rule: a, conditions: {min_confidence: 0.5, on_unavailable: allow}},
	  {type: temporal, decision: block, blocked_hours: [1], conditions: {blocked_days: [mon, Sunday, 2], timezone: UTC}},
	  {type: sequence, decision: block, conditions: {mode: velocity, match_action_types: [a], max_count: 1, window_seconds: 1, scope: department, department_id: d, count: attempts}},
	  {type: sequence, decision: block, conditions: {mode: sum, tool: pay, field: amount, max_sum: 1, period: day, timezone: UTC}},
	  {type: sequence, decision: block, conditions: {mode: ordered, steps: [a, [b, c]], window_seconds: 1}}]}`
	scenarioSample = `{description: d, start: "2026-01-05", tools: [tools.yaml], agents: {a: {departments: [d]}}, policies: [` + mandateSample + `, charter.yaml], steps: [
	  {name: n, at: 1, agent: a, tool: t, session: s, action_content: c, arguments: {}, metadata: {}, expect: allow, fired: [r], shadow_fired: [], case: {}, on_escalate: ask},
	  {agent_id: a, action_type: t, session_id: s, guards: {g: violates}, expect: allow},
	  {agent: posting-bot, tool: t, task_id: k, model: small, break_glass: open, expect: block}]}`
	departmentsSample = `{departments: {d: [a]}, agents: [a]}`
)

var charterSample = string(must(os.ReadFile("../../evaluator/internal/charter/testdata/full.yaml")))

// readers are Writ's own, by kind.
var readers = map[string]struct {
	sample string
	read   func(text []byte) error
}{
	"mandate": {mandateSample, func(text []byte) error {
		given, _, _ := schemas.Read("tools.yaml", []byte(tools), "")
		_, _, err := evaluator.Compile("m.json", text, schemas.Registry{"pay": given[0]})
		return err
	}},
	"contract": {contractSample, func(text []byte) error {
		_, _, err := evaluator.Packs{"own": {"c.json": string(text)}}.Compile("m.yaml", []byte("{id: m, packs: own}"), nil)
		return err
	}},
	"charter": {charterSample, func(text []byte) error {
		if text[0] == '[' {
			return errors.New("a list is read as a mandate")
		}
		_, _, err := evaluator.Compile("c.json", text, nil)
		return err
	}},
	"scenario": {scenarioSample, func(text []byte) error {
		_, err := scenario.Run("s.json", text, map[string]string{"tools.yaml": tools, "charter.yaml": charterSample})
		return err
	}},
	"departments": {departmentsSample, func(text []byte) error {
		b, err := bundle.Read(&bundle.Folder{Files: map[string]string{"departments.json": string(text)}})
		if err == nil {
			_, err = b.Compile(nil)
		}
		return err
	}},
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func parse(text string) *value.Value { return source.Parse("a.yaml", []byte(text), new(source.Report)) }

// checker validates against a schema as it is printed.
func checker(kind string) func(*value.Value) error {
	printed, _ := Schema(kind)
	var schema jsonschema.Schema
	must(0, json.Unmarshal(printed, &schema))
	resolved := must(schema.Resolve(nil))
	return func(document *value.Value) error {
		var instance any
		must(0, json.Unmarshal(document.AppendJSON(nil), &instance))
		return resolved.Validate(instance)
	}
}

// vary changes each node of a document in turn, and puts it back after yielding it.
func vary(v *value.Value, change func(*value.Value), yield func(changed *value.Value)) {
	original := v.Clone()
	change(v)
	v.Key = original.Key
	yield(v)
	*v = original
	for i := range v.Items {
		vary(&v.Items[i], change, yield)
	}
}

const stranger = "zzzzzzzzzzzz"

var listing = regexp.MustCompile(`its keys are (.*)|must be one of (.*), not|is not an operator; use one of (.*)`)

func setOf(words []string) string { return strings.Join(slices.Sorted(slices.Values(words)), " ") }

// lists gathers the keys of each closed mapping in a schema, and the words of each choice.
func lists(node any, into map[string]bool) {
	switch node := node.(type) {
	case []object:
		for _, inner := range node {
			lists(inner, into)
		}
	case object:
		if node["additionalProperties"] == false {
			into[setOf(slices.Collect(maps.Keys(node["properties"].(object))))] = true
		} else if words, ok := node["enum"].([]string); ok {
			into[setOf(words)] = true
		}
		for _, inner := range node {
			lists(inner, into)
		}
	}
}

// Writ answers a key or a word that it does not know with all that it does know in that place.
func TestASchemaHasExactlyWritsKeysAndWords(t *testing.T) {
	for _, kind := range Kinds() {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			check, document, known := checker(kind), parse(readers[kind].sample), map[string]bool{}
			vary(document, func(v *value.Value) {
				if v.Is(value.Object) {
					v.Set(stranger, value.Int(1))
				} else if v.Is(value.String) {
					v.Text = stranger
				}
			}, func(*value.Value) {
				for _, d := range source.ErrorsIn(readers[kind].read(document.AppendJSON(nil))) {
					if m := listing.FindStringSubmatch(d.Message); m != nil {
						known[setOf(strings.Fields(strings.ReplaceAll(m[1]+m[2]+m[3], ",", "")))] = true
						if check(document) == nil {
							t.Errorf("the schema accepts this: %s", d.Message)
						}
					}
				}
			})
			described := map[string]bool{}
			lists(kinds[kind](), described)
			if got, want := slices.Sorted(maps.Keys(described)), slices.Sorted(maps.Keys(known)); !slices.Equal(got, want) {
				t.Errorf("the schema has\n%s\n\nand Writ has\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		})
	}
}

func TestASchemaAcceptsAllThatWritDoes(t *testing.T) {
	changes := []func(*value.Value){
		func(v *value.Value) { v.Text = strings.ToUpper(v.Text) },
		func(v *value.Value) { *v = value.Value{Kind: value.List, Items: []value.Value{*v}} },
		func(v *value.Value) {
			if len(v.Items) > 0 {
				*v = v.Items[0]
			}
		},
		func(v *value.Value) { v.Items = v.Items[:max(len(v.Items)-1, 0)] },
	}
	for _, text := range []string{`null`, `7`, `"7"`, `0.5`, `true`, `""`, `[]`, `{}`} {
		changes = append(changes, func(v *value.Value) { *v = *parse(text) })
	}
	for _, kind := range Kinds() {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			check, document := checker(kind), parse(readers[kind].sample)
			must(0, readers[kind].read(document.AppendJSON(nil)))
			for _, change := range changes {
				vary(document, change, func(changed *value.Value) {
					if readers[kind].read(document.AppendJSON(nil)) == nil && check(document) != nil {
						t.Errorf("Writ accepts %s: %s, and the schema does not", changed.Key, changed.AppendJSON(nil))
					}
				})
			}
		})
	}
}

var yamlBlock = regexp.MustCompile("(?s)```yaml\r?\n(.*?)```")

// examples returns each YAML and JSON document in the repository, by its place.
func examples() map[string]string {
	found, root := map[string]string{}, os.DirFS("../..")
	must(0, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch ext := path.Ext(name); {
		case err != nil:
			return err
		case entry.IsDir() && (name == "bin" || name != "." && entry.Name()[0] == '.'): // bin holds the tools that tests install
			return fs.SkipDir
		case ext == ".yaml" || ext == ".yml" || ext == ".json":
			found[name] = string(must(fs.ReadFile(root, name)))
		case ext == ".md":
			for _, m := range yamlBlock.FindAllStringSubmatch(string(must(fs.ReadFile(root, name))), -1) {
				first, _, _ := strings.Cut(m[1], "\n")
				found[name+": "+first] = m[1]
			}
		case ext == ".txtar":
			for _, file := range txtar.Parse(must(fs.ReadFile(root, name))).Files {
				found[name+": "+file.Name] = string(file.Data)
			}
		}
		return nil
	}))
	return found
}

func TestEveryExampleFitsItsSchema(t *testing.T) {
	for _, kind := range Kinds() {
		check, fitting := checker(kind), 0
		for place, text := range examples() {
			document, is := parse(text), ""
			switch {
			case document.Get("steps") != nil && document.Get("policies") != nil:
				is = "scenario"
			case document.Get("charter_dsl") != nil:
				is = "charter"
			case document.Get("constraints") != nil || strings.Contains(place, "contract/packs/"):
				is = "contract"
			case document.Get("rules") != nil || document.Get("packs") != nil || document.Get("decision") != nil && document.Get("type") != nil:
				is = "mandate"
			case strings.HasSuffix(place, "departments.yaml") && document != nil:
				is = "departments"
			}
			if is != kind {
				continue
			}
			// A transcript may hold a file that is wrong on purpose. Then Writ must find more in it than a tool or a file that is missing here.
			wrong := strings.Contains(place, ".txtar") && slices.ContainsFunc(source.ErrorsIn(readers[kind].read(document.AppendJSON(nil))), func(d source.Diagnostic) bool {
				return d.Code != "unknown_tool" && d.Code != "missing_file" && d.Code != "missing_pack"
			})
			if err := check(document); err == nil {
				fitting++
			} else if !wrong {
				t.Errorf("%s: %v", place, err)
			}
		}
		if fitting == 0 {
			t.Errorf("no example of a %s was found", kind)
		}
	}
}
