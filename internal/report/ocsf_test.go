package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
)

// ocsfFacts is testdata/ocsf-schema.json, which names its source.
type ocsfFacts struct {
	Version string
	Objects map[string]struct {
		Required   []string
		AtLeastOne []string `json:"at_least_one"`
		Types      map[string]string
		Enums      map[string]struct {
			Sibling  string
			Captions map[string]string
		}
	}
}

func (s *ocsfFacts) check(path, typeName string, v any) (faults []string) {
	fault := func(format string, args ...any) { faults = append(faults, path+": "+fmt.Sprintf(format, args...)) }
	if element, isList := strings.CutSuffix(typeName, "[]"); isList {
		items, _ := v.([]any)
		if len(items) == 0 {
			fault("no list")
		}
		for _, item := range items {
			faults = append(faults, s.check(path, element, item)...)
		}
		return faults
	}
	members, isObject := v.(map[string]any)
	number, isNumber := v.(float64)
	_, isText := v.(string)
	switch typeName {
	case "string_t":
		if !isText {
			fault("no string")
		}
	case "integer_t", "long_t", "timestamp_t":
		if !isNumber || number != math.Trunc(number) {
			fault("no integer")
		}
	default:
		if !isObject {
			fault("no %q", typeName)
		}
	}
	object, known := s.Objects[typeName]
	if !known {
		return faults
	}
	for _, name := range object.Required {
		if members[name] == nil {
			fault("%s is missing", name)
		}
	}
	if object.AtLeastOne != nil && !slices.ContainsFunc(object.AtLeastOne, func(name string) bool { return members[name] != nil }) {
		fault("none of %v", object.AtLeastOne)
	}
	for name, member := range members {
		if object.Types[name] == "" {
			fault("%s is unknown", name)
		}
		faults = append(faults, s.check(path+"."+name, object.Types[name], member)...)
		if enum, ok := object.Enums[name]; ok {
			// With 99, Other, the caption is the producer's own.
			if caption := enum.Captions[fmt.Sprint(member)]; caption == "" || member != 99.0 && members[enum.Sibling] != caption {
				fault("%s is %v, %v", name, member, members[enum.Sibling])
			}
		}
	}
	return faults
}

func ocsfOf(t *testing.T, r *rig) (all []map[string]any) {
	t.Helper()
	for line := range bytes.Lines(r.ocsf) {
		var event map[string]any
		if err := json.Unmarshal(line, &event); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		all = append(all, event)
	}
	return all
}

func TestEveryKindOfCallMeetsTheOCSFSchema(t *testing.T) {
	var schema ocsfFacts
	text, err := os.ReadFile("testdata/ocsf-schema.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &schema); err != nil {
		t.Fatal(err)
	}
	bare := newRig(t, "")
	bare.call("", "", `"policies_triggered":[{}],"approval":{}`)
	seen := map[string]bool{}
	for _, e := range slices.Concat(ocsfOf(t, story(t, "", nil)), ocsfOf(t, hostile(t)), ocsfOf(t, bare)) {
		if faults := schema.check("event", "api_activity", e); faults != nil {
			t.Errorf("%q in %v", faults, e)
		}
		if e["type_uid"] != e["class_uid"].(float64)*100+e["activity_id"].(float64) || e["metadata"].(map[string]any)["version"] != schema.Version {
			t.Errorf("the type or the version is wrong in %v", e)
		}
		seen[fmt.Sprint(e["unmapped"].(map[string]any)["decision"], " ", e["action"], " ", e["disposition"], " ", e["severity"])] = true

		delete(e["api"].(map[string]any), "operation")
		if e["severity_id"] = 7.0; len(schema.check("event", "api_activity", e)) != 2 {
			t.Fatal("the check misses a fault")
		}
	}
	for _, kind := range []string{
		"allow Allowed Allowed Informational", "allow Allowed Approved Informational", "allow Allowed Allowed High", "block Denied Blocked Medium",
		"escalate Denied Escalated Low", "escalate Allowed Handed to the user Low", "allow Observed Logged Informational", "block Observed Logged Informational",
	} {
		if !seen[kind] {
			t.Errorf("no event is %q: %v", kind, seen)
		}
	}
}

func TestOCSFKeepsTextAndTimes(t *testing.T) {
	for _, text := range append(hostileTexts(), `\`) {
		r := newRig(t, "")
		r.call(text, "t", allowed, importedOn)
		e := ocsfOf(t, r)[0]
		if e["actor"].(map[string]any)["app_name"] != text || e["time"] != float64(at("2026-03-31 14:45")/1000) || e["metadata"].(map[string]any)["logged_time"] != float64(r.now/1000) {
			t.Errorf("%q gives %s", text, r.ocsf)
		}
	}
}
