package value

import (
	"slices"
	"testing"
)

func TestPathsReadAsTheyAreWritten(t *testing.T) {
	each := Step{Each: true}
	for text, want := range map[string]Path{
		"a":              {{Key: "a"}},
		"items[].amount": {{Key: "items"}, each, {Key: "amount"}},
		"grid[][]":       {{Key: "grid"}, each, each},
		`a\.b.c\[].d\\`:  {{Key: "a.b"}, {Key: "c[]"}, {Key: `d\`}},
	} {
		if got, err := ParsePath(text); err != nil || !slices.Equal(got, want) || want.String() != text {
			t.Errorf("%s: read %#v, %v; written %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", ".", "a.", ".a", "a..b", "[]", "a[0]", "a[", "a[]b"} {
		if got, err := ParsePath(text); err == nil {
			t.Errorf("%q was read as %#v", text, got)
		}
	}
}

func TestArguments(t *testing.T) {
	for call, want := range map[string]string{
		`{}`:                   `{}`,
		`{"metadata":{"a":1}}`: `{"a":1}`,
		`{"metadata":{"a":1,"arguments":{"b":2}}}`: `{"b":2}`,
		`{"metadata":{"arguments":[1]}}`:           `{"arguments":[1]}`,
	} {
		if got := Arguments(mustParse(t, call)).AppendJSON(nil); string(got) != want {
			t.Errorf("%s: got %s, want %s", call, got, want)
		}
	}
}
