package facts

import (
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/limit"
)

// fill repeats a text to the size of a call.
func fill(text string) string { return strings.Repeat(text, limit.CallMaxBytes/len(text)) }

func half(text string) string { return strings.Repeat(text, limit.CallMaxBytes/2/len(text)) }

func TestLargeCommands(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(64 * limit.MiB))
	check := func(command string, unparsed bool) {
		call := bash(t, place, "cat .env\n"+command)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := Of("bash", Command, call).Flags
		runtime.ReadMemStats(&after)
		allocated := (after.TotalAlloc - before.TotalAlloc) / limit.MiB
		if got&ReadsSecret == 0 || unparsed != (got&IsUnparsed != 0) || allocated > 512 {
			t.Errorf("%.40q: %v, after %d MiB", command, flagNames(got), allocated)
		}
	}
	for _, command := range []string{
		fill("a b;"), fill("a && ") + "a", fill("a | ") + "a", "cat " + fill("ab "), "rm -" + half("r") + half("f"),
		"rm " + half("-a ") + half("b "), "rm -r " + fill("/*"), "read " + half("a ") + "<<<" + half("b"),
		"echo " + half("{") + "," + half("}"),
		"cat > a <<EOF\n" + fill("(((( $a {\n") + "EOF", "echo '" + fill("(") + "'",
	} {
		check(command, false)
	}
	for _, command := range []string{
		fill("("), fill("$("), fill("{ "), fill(`"${a:-`), fill("if "), fill("a() "), fill("time "), fill("`\\"),
		half("( ") + "a" + half(" )"), "((" + fill("!"), "((" + fill("a="), "((" + fill("1+") + "1))", "[[ " + fill("a && "),
		fill("sudo "), fill("eval "), fill("cd a;"), fill("a <<b "), fill(")\n"),
		"echo " + fill("{a,b}"), "echo " + half("{") + half("}") + "{,}", "a=b;" + fill("a=$a$a;"),
		strings.Repeat("for a in 1 2 3 4; do ", 40) + "b" + strings.Repeat("; done", 40),
		`a='eval "$a"; eval "$a"'; eval "$a"`, "find " + half("a ") + half("-name a "), "cp " + half("a ") + half("b"), "cp " + half("-b ") + half("b "),
		"http_proxy=" + half("a") + ";" + half("curl a;"), "f() { " + half("${@#a};") + "}; f " + half("a"),
		"f() { " + half("a;") + "};" + half("f;"),
	} {
		check(command, true)
	}
}
