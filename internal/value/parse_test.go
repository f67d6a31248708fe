package value

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestParseLosesNothing(t *testing.T) {
	got := mustParse(t, ` { "z" : [1.0, -0, 1E400, true, null], "a": "\u00e9\n", "": {} } `).AppendJSON(nil)
	if want := `{"z":[1.0,-0,1E400,true,null],"a":"é\n","":{}}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestParseRefusals(t *testing.T) {
	for _, c := range []struct {
		text, cause  string
		line, column int
	}{
		{"", "no JSON value", 1, 1},
		{`{"a":1,` + "\n" + ` "\u0061":2}`, `the key "a" is repeated`, 2, 2},
		{`{"a":1} x`, "more text", 1, 9},
		{"{\"a\":[1,\n", "cut short", 1, 9},
		{"\"\xff\"", "UTF-8", 1, 2},
		{`"\ud800"`, "not valid JSON", 1, 2},
		{`[1,]`, "no comma may follow", 1, 3},
		{`{1:2}`, "not valid JSON", 1, 2},
		{`[01]`, "not valid JSON", 1, 3},
		{`[[[[]]]]`, "limit of 3 levels", 1, 4},
	} {
		_, err := Parse([]byte(c.text), 3)
		got, ok := errors.AsType[*SyntaxError](err)
		if !ok || !strings.Contains(got.Cause, c.cause) || got.Line != c.line || got.Column != c.column {
			t.Errorf("%q: got %v, want %q at %d:%d", c.text, err, c.cause, c.line, c.column)
		}
	}
}

func TestParseLinesPlacesAMemberAtItsKey(t *testing.T) {
	v, err := ParseLines([]byte("\n{\"a\":\n[1,\n2],\n\n\"b\":3}"), 2)
	if err != nil {
		t.Fatal(err)
	}
	a := v.Get("a")
	if got := [...]int32{v.Line, a.Line, a.Items[0].Line, a.Items[1].Line, v.Get("b").Line}; got != [...]int32{2, 2, 3, 4, 6} {
		t.Errorf("lines %v", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a":[1,2.5e-3,"\u00e9"],"b":null}`, `[[[]]]`, `{"a":1,"a":2}`, `1e99999999999`, `"\ud83d\ude00"`, `{"a"`, `]`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		before := bytes.Clone(data)
		v, err := ParseLines(data, 16)
		if !bytes.Equal(data, before) {
			t.Fatal("the input was changed")
		}
		if err != nil {
			if _, ok := errors.AsType[*SyntaxError](err); !ok {
				t.Fatalf("an error without a place: %v", err)
			}
			return
		}
		if !stdjson.Valid(data) || v.Levels() > 16 {
			t.Fatal("accepted")
		}
		for _, text := range [][]byte{v.AppendJSON(nil), v.Canonical()} {
			if again := mustParse(t, string(text)); !bytes.Equal(again.Canonical(), v.Canonical()) || again.Fingerprint() != v.Fingerprint() {
				t.Fatalf("%s reads back as another value", text)
			}
		}
	})
}
