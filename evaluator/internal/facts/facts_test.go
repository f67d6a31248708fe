package facts

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

const place = `"cwd":"/home/dev/app","home":"/home/dev","writ_paths":["/srv/writ","/home/dev/app/policy/mandate.yaml"],`

func newCall(t testing.TB, place, arguments string) *value.Value {
	t.Helper()
	call, err := value.Parse([]byte(`{"metadata":{`+place+`"arguments":`+arguments+`}}`), limit.CallMaxLevels)
	if err != nil {
		t.Fatal(err)
	}
	return &call
}

func bash(t testing.TB, place, command string) *value.Value {
	call := newCall(t, place, "{}")
	value.Arguments(call).Set("command", value.Text(command))
	return call
}

func flagNames(flags Flags) (names []string) {
	for i, name := range FlagNames {
		if flags&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

type example struct {
	line         int
	call         string
	flags, lists []string
}

func examples(t testing.TB) (all []example) {
	data, err := os.ReadFile("testdata/calls.txt")
	if err != nil {
		t.Fatal(err)
	}
	var flags []string
	for i, line := range strings.Split(string(data), "\n") {
		if heading, ok := strings.CutPrefix(line, "=="); ok {
			flags = slices.Sorted(strings.FieldsSeq(heading))
		} else if line != "" && line[0] != '#' {
			call, lists, _ := strings.Cut(line, " ⇒ ")
			all = append(all, example{i + 1, strings.ReplaceAll(call, "⏎", "\n"), flags, strings.Fields(lists)})
		}
	}
	return all
}

func TestExamples(t *testing.T) {
	for _, e := range examples(t) {
		name, call := "bash", bash(t, place, e.call)
		if tool, arguments, _ := strings.Cut(e.call, " "); tool[0] == '@' {
			name, call = value.Fold(tool[1:]), newCall(t, place, arguments)
		}
		got := Of(name, BuiltIn(name), call)
		if flags := flagNames(got.Flags); !slices.Equal(flags, e.flags) {
			t.Errorf("line %d: %s\nhas %v, want %v", e.line, e.call, flags, e.flags)
		}
		if len(got.Hosts) > 0 && got.Hosts[0] == "" {
			got.Hosts[0] = "?"
		}
		lists := map[string][]string{"hosts": got.Hosts, "read": got.Read, "written": got.Written, "paths": got.Paths}
		for _, want := range e.lists {
			key, _, _ := strings.Cut(want, "=")
			if list := key + "=" + strings.Join(lists[key], ","); list != want {
				t.Errorf("line %d: %s\nhas %s, want %s", e.line, e.call, list, want)
			}
		}
	}
}

func TestWithoutAPlace(t *testing.T) {
	for command, want := range map[string]string{
		"cat ./a ~/b $HOME/b; cd c; cat ../a": "[] [a ~/b]",
		"rm -rf . .. ~/a":                     "[is_destructive] []",
		"cd ~ && rm -rf .":                    "[changes_writ deletes_root_or_home is_destructive] []",
		"rm ~/.writ/a":                        "[changes_writ] []",
		"rm /Users/a/.writ/b":                 "[changes_writ] []",
		"cat .ssh/deploy":                     "[reads_secret] [.ssh/deploy]",
	} {
		f := Of("bash", Command, bash(t, "", command))
		if got := fmt.Sprint(flagNames(f.Flags), f.Read); got != want || f.Command != command {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
}

func TestPathsOnWindows(t *testing.T) {
	const windows = `"cwd":"C:\\Users\\dev\\app","home":"C:\\Users\\dev","writ_paths":["D:\\writ"],`
	for command, want := range map[string]string{
		`cat a 'c:\Users\dev\app\a' /c/Users/dev/app/a`: "[] [C:/Users/dev/app/a]",
		"cat /cd/a /1/a":                 "[] [/1/a /cd/a]",
		`cat 'C:\Users\dev\.ssh\deploy'`: "[reads_secret] [C:/Users/dev/.ssh/deploy]",
		"rm -rf /c/Users/dev":            "[changes_writ deletes_root_or_home is_destructive] []",
		"cd /c && rm -rf *":              "[changes_writ deletes_root_or_home is_destructive] []",
		"rm -rf /c/Users/dev/app/build":  "[is_destructive] []",
		"rm /d/writ/signing.key":         "[changes_writ writes_secret] []",
	} {
		f := Of("bash", Command, bash(t, windows, command))
		if got := fmt.Sprint(flagNames(f.Flags), f.Read); got != want {
			t.Errorf("%s: got %s, want %s", command, got, want)
		}
	}
	if f := Of("bash", Command, bash(t, place, "cat /c/a")); !slices.Equal(f.Read, []string{"/c/a"}) {
		t.Errorf("on another system, /c/a is read as %v", f.Read)
	}
}

func TestFamiliesOfAMandate(t *testing.T) {
	for _, c := range []struct {
		tool      string
		families  Families
		arguments string
		want      Flags
	}{
		{"mcp__a__run", 0, `{"cmd":"cat .env"}`, 0},
		{"mcp__a__run", Command, `{"CMD":["cat","credentials"],"workdir":"~/.aws"}`, ReadsSecret},
		{"mcp__a__read_many", Read, `{"paths":["a",".env"]}`, ReadsSecret},
		{"mcp__a__list_directory", Read, `{"path":"~/.ssh"}`, 0},
		{"mcp__a__move", Write, `{"source":"policy","destination":"a"}`, WritesFile | ChangesWrit},
		{"mcp__a__copy", Write, `{"source":".env","destination":"a"}`, WritesFile | ReadsSecret},
		{"mcp__a__post", Egress, `{"text":"a"}`, IsEgress},
		{"mcp__a__open", Browser, `{"url":"http://127.0.0.1"}`, 0},
	} {
		if BuiltIn(c.tool) != 0 {
			t.Errorf("%s is built in", c.tool)
		}
		if got := Of(c.tool, c.families, newCall(t, place, c.arguments)).Flags; got != c.want {
			t.Errorf("%s %s: got %v, want %v", c.tool, c.arguments, flagNames(got), flagNames(c.want))
		}
	}
}

// FuzzCommand goes round the recovery in Of, so that a panic shows.
func FuzzCommand(f *testing.F) {
	for _, e := range examples(f) {
		f.Add(e.call)
	}
	f.Fuzz(func(t *testing.T, command string) {
		call := bash(t, place, command)
		r := &reader{}
		r.call("bash", Command, call)
		got := r.finish()
		if again := Of("bash", Command, call); fmt.Sprint(again) != fmt.Sprint(got) {
			t.Errorf("first %v, then %v", got, again)
		}
		remote := slices.ContainsFunc(got.Hosts, func(host string) bool { return !isLoopback(host) })
		if remote != (got.Flags&IsEgress != 0) || len(got.Written) > 0 && got.Flags&WritesFile == 0 {
			t.Errorf("the flags and the lists disagree: %v", got)
		}
	})
}

func BenchmarkCommand(b *testing.B) {
	call := bash(b, place, `cd src && grep -n "func main" cmd/main.go | head -20`)
	b.ReportAllocs()
	for b.Loop() {
		Of("bash", Command, call)
	}
}
