package events

import (
	"reflect"
	"strings"
	"testing"
)

func TestOnlyWritWritesARedaction(t *testing.T) {
	member := `"redacted":{"paths":["a"],"tag":"` + strings.Repeat("ab", 32) + `"}`
	if _, err := ParseCall([]byte(`{"agent":"a","tool":"t",` + member + `}`)); err == nil {
		t.Error("a caller gave the member")
	}
	for _, metadata := range []string{`{"x":1,` + member + `}`, `{"x":1,` + member + `,"tag":"` + strings.Repeat("ab", 32) + `"}`} {
		call, err := ParseCall([]byte(`{"agent":"a","tool":"t","metadata":` + metadata + `}`))
		if err != nil || call.Redaction() != nil {
			t.Fatalf("%s passes for redacted: %v", metadata, err)
		}
		want := &Redaction{Paths: []string{`,"redacted":`, "é"}, Fields: []string{"url"}, EscalationID: "e", Tag: Hash{7}}
		stored := call.Redacted(call.tree, want)
		if tree, err := stored.Tree(); err != nil || tree.Get("redacted") == nil || !reflect.DeepEqual(stored.Redaction(), want) {
			t.Errorf("%s has %+v: %v", stored.Payload, stored.Redaction(), err)
		}
	}
}
