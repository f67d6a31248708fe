package scenario

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/source"
)

func FuzzRun(f *testing.F) {
	for _, seed := range []string{
		setUp + "agents: {a: {departments: [d]}, c: null}\nsteps:\n  - {agent: a, tool: pay, arguments: {amount: 11}, expect: block, fired: cap}\n  - {at: 60.5, agent: c, session: 1, tool: pay}\n",
		"start: 2026-03-31T14:30:00Z\ntools: {pay: schema.json}\npolicies: [{id: p, rules: [{type: temporal, decision: block, blocked_hours: [14]}]}]" + oneStep,
		"policies: [bad.yaml, gone.yaml]" + oneStep,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		result, err := Run("s.yaml", text, files)
		if err != nil {
			if found := source.ErrorsIn(err); (len(found) == 0 || found[0].Line < 1) && !strings.HasPrefix(err.Error(), "s.yaml:") {
				t.Fatalf("the error has no place: %v", err)
			}
			return
		}
		// A command sends only the files that References names.
		named := map[string]string{}
		for _, path := range References("s.yaml", text) {
			named[path] = files[path]
		}
		if again, err := Run("s.yaml", text, named); err != nil || !reflect.DeepEqual(again.Steps, result.Steps) {
			t.Fatalf("with only %v it gives %+v, %v", slices.Sorted(maps.Keys(named)), again, err)
		}
	})
}
