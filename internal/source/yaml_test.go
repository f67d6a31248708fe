package source

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

func mustParse(t *testing.T, name, text string) *value.Value {
	t.Helper()
	var report Report
	v := Parse(name, []byte(text), &report)
	if v == nil {
		t.Fatalf("%.200q: %v", text, report.Errors)
	}
	return v
}

func TestYAMLAsJSON(t *testing.T) {
	for _, c := range [][2]string{
		{"a:\n  b: 1\n  c:\n  - x\n  - y: 2\n    z: 3\nd: e f # note", `{"a":{"b":1,"c":["x",{"y":2,"z":3}]},"d":"e f"}`},
		{"- - 1\n  - 2\n-\n  a: 1\n-\n- []", `[[1,2],{"a":1},null,[]]`},
		{"a:\n- x\n-\nb:\nc: ~", `{"a":["x",null],"b":null,"c":null}`},
		{"a: {b: [1, x y,], # note\n  'c': ~, \"e\":{}}", `{"a":{"b":[1,"x y"],"c":null,"e":{}}}`},
		{"[9007199254740993, 0.10, 1e400, 123456789012345678901234567890, -5]", `[9007199254740993,0.10,1e400,123456789012345678901234567890,-5]`},
		{"[010, 0x10, 1_000, +1, .5, .inf, no, on, 2026-01-05, '1', True, NULL]", `["010","0x10","1_000","+1",".5",".inf","no","on","2026-01-05","1",true,null]`},
		{"1: a\ntrue: b", `{"1":"a","true":"b"}`},
		{"a: |\n  x\n   y\nb: >- # note\n  x\n  y\nc: >\nd: x\n  y", `{"a":"x\n y\n","b":"x y","c":"","d":"x y"}`},
		{`a: "\u00e9\x41\\Users\t"` + "\nb: 'C:\\Users\\x''s'\nc: \\d\\x", `{"a":"éA\\Users\t","b":"C:\\Users\\x's","c":"\\d\\x"}`},
		{"a: x#y\nb: http://x/y\nc: ==\nd: <=\ne: hvac_*\nf: items[].n\ng: 1\t# note", `{"a":"x#y","b":"http://x/y","c":"==","d":"<=","e":"hvac_*","f":"items[].n","g":1}`},
		{"a: &x [1, &y 2]\nb: *x\nc: [*y]\nd: &z\n  k: v\ne: *z", `{"a":[1,2],"b":[1,2],"c":[2],"d":{"k":"v"},"e":{"k":"v"}}`},
		{"- &x {a: 1, b: 1}\n- &y {b: 2, c: 2}\n- <<: [*x, *y]\n  a: 3\n- {'<<': 1}", `[{"a":1,"b":1},{"b":2,"c":2},{"a":3,"b":1,"c":2},{"<<":1}]`},
		{"---\n---\na: 1\n...\n---\n", `{"a":1}`},
		{"a:\tx\ty\n\t\nb: “x” or “y”", `{"a":"x\ty","b":"“x” or “y”"}`},
		{"  a: 1\r\n  b: |\r\n    x\r\n", `{"a":1,"b":"x\n"}`},
	} {
		if got := mustParse(t, "", c[0]).AppendJSON(nil); string(got) != c[1] {
			t.Errorf("%q:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestYAMLRefusals(t *testing.T) {
	laughs := "a0: &a0 [" + strings.Repeat("x", 100) + "]\n"
	for i := 1; i < 9; i++ {
		laughs += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 10))
	}
	nest := func(n int, inner string) string { return strings.Repeat("[", n) + inner + strings.Repeat("]", n) }
	for _, c := range []struct {
		text string
		line int
		want string
	}{
		{"# nothing\n", 1, "empty"},
		{"a: 1\nb: 2\na: 3", 3, `"a" is repeated`},
		{"a: {b: 1,\n  'b': 2}", 2, `"b" is repeated`},
		{"a: 1\n---\nb: 2", 3, "second YAML document"},
		{"a: 1\n---\n---\nb: 2", 4, "second YAML document"},
		{"a:\n\tb: 1", 2, "tab"},
		{"a:\n  b: 1\n\tc: 2", 3, "tab"},
		{"a:\n    b: 1\n  c: 2", 3, "indentation"},
		{"a: 1\n- b", 2, "indentation"},
		{"a: 1\nb\nc: 2", 2, "colon"},
		{"description: x\n  - type: y", 2, "indentation"},
		{"a: {b: x c: y}", 1, "lacks a comma"},
		{"a: b: c", 1, "quotes"},
		{"a: 'x' y", 1, "quotes"},
		{"a: 1\nb: [1, 2", 2, "never closed"},
		{"a: 1\nb: [1, 2\nc: 3", 3, "bracket on line 2"},
		{"a: 1\nb: {n:500}", 2, `"n:500" reads as a key`},
		{"a: 1\nb: {n: 1,000}", 2, `"000" reads as a key`},
		{"a: 1\nb: “EUR”", 2, "curly quotes"},
		{"%YAML 1.2\n---\na: 1", 1, "remove the %YAML line"},
		{"a: 1\nb: 'x\nc: 1\n", 2, "never closed"},
		{"a: {field: items[].n}", 1, `"items[].amount"`},
		{"a: 1\nb: !=", 2, `"!=" reads as a YAML tag`},
		{"a: {b: !=, c: 1}", 1, "tag"},
		{"a: ! =", 1, "tag"},
		{"a: !!set {b: 1}", 1, "tag"},
		{"!=", 1, "tag"},
		{"a: 1\r\nb: {c: >=, d: 1}", 2, `">="`},
		{"a: @x", 1, "needs quotes"},
		{"a: 1\nb: >=", 2, "quotes"},
		{"a: [*]", 1, "quotes"},
		{"a: *_refund", 1, "no anchor"},
		{"a: &x [*x, *x]", 1, "limit of 128 levels"},
		{"a: &x {<<: *x}", 1, "limit of 128 levels"},
		{"a: 1\n<<: 2", 2, "merges mappings"},
		{"a: 1\nb: {{name}: 1}", 2, "no value"},
		{"[a]: b", 1, "a key cannot be a list"},
		{"a: 1\n" + `b: "C:\Users\admin"`, 2, "single quotes"},
		{`a: "\d+"`, 1, "single quotes"},
		{"a: 1\nb:\u00a02", 2, "no-break space"},
		{"a: 1\nb: \x00", 2, "control character"},
		{"```yaml\na: 1\n```", 1, "code fence"},
		{"# note\n%TAG ! x\n---\na: 1", 2, "remove the %TAG line"},
		{"a: " + strings.Repeat("x", limit.YAMLMaxBytes), 1, "limit of 2 MiB for YAML"},
		{"a:\u00a01\nb: 2", 1, "no-break space"},
		{laughs, 6, "limit of 2 MiB"},
		{"[" + strings.Repeat("a,", limit.YAMLMaxMarks) + "]", 1, "limit of 200000 commas"},
		{nest(129, "a"), 1, "limit of 128 levels"},
		{strings.Repeat("- ", 129) + "a", 1, "limit of 128 levels"},
		{"- &x " + nest(100, "a") + "\n- " + nest(100, "*x"), 2, "limit of 128 levels"},
	} {
		var report Report
		v := Parse("a.yaml", []byte(c.text), &report)
		if v != nil || len(report.Errors) != 1 || report.Errors[0].Line != c.line || !strings.Contains(report.Errors[0].Message, c.want) {
			t.Errorf("%.60q: got %v, want %q on line %d", c.text, report.Errors, c.want, c.line)
		}
	}
	if got := mustParse(t, "", nest(128, "a")).Levels(); got != limit.DocumentMaxLevels {
		t.Errorf("%d levels", got)
	}
}

func TestAliasesShareNoNodes(t *testing.T) {
	v := mustParse(t, "", "a: &x {k: 1}\nb: *x\nc: {<<: *x}")
	v.Get("a").Get("k").Text = "2"
	if got := string(v.AppendJSON(nil)); got != `{"a":{"k":2},"b":{"k":1},"c":{"k":1}}` {
		t.Error(got)
	}
}

func FuzzYAML(f *testing.F) {
	for _, seed := range []string{
		"a:\n  - b: &x {c: [1, 'd']}\n    <<: *x\n", "a: |\n  x\nb: >-\n  y\n", "---\n- \"\\u00e9\"\n...\n", "? a\n: !b c", "\xff\xfea\x00",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var report Report
		v := Parse("a.yaml", data, &report)
		if (v == nil) != (len(report.Errors) > 0) {
			t.Fatalf("got %v with the errors %v", v, report.Errors)
		}
		if v != nil && !bytes.Equal(mustParse(t, "a.json", string(Excerpt(v))).AppendJSON(nil), v.AppendJSON(nil)) {
			t.Fatal("the excerpt reads back as another document")
		}
	})
}
