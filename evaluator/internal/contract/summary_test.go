package contract

import (
	"testing"

	"github.com/writ-ledger/writ/evaluator/internal/expr"
	"github.com/writ-ledger/writ/internal/value"
)

func TestAnExpressionIsSaidInWords(t *testing.T) {
	for text, want := range map[string]string{
		`not tool.forces_push`:                                   " if it forces a push",
		`case.identity.verified`:                                 " unless the case's identity.verified is true",
		`args.a != null and null == args.b`:                      " unless a is set and null is b",
		`args.a == null or not args.b > 1`:                       " unless a is missing or b is at most 1",
		`agent.id not in ['a', 'b']`:                             ` if the agent is in ["a", "b"]`,
		`args.a and args.b and (args.c or not tool.writes_file)`: " unless a is true and b is true and (c is true or it writes no file)",
		`args.a and not (args.b and args.c < 2)`:                 " unless a is true and (b is false or c is at least 2)",
		`(args.a + 1) * -args.b <= mandate.ceilings.pay`:         " unless (a plus 1) times minus b is at most the ceiling pay",
		`(args.a > 1) == args.b`:                                 " unless (whether a is more than 1) is b",
	} {
		tree, err := expr.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := proviso(tree); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestEveryNameHasWords(t *testing.T) {
	for _, f := range fields {
		name := f.root + "." + f.key
		if _, isFact := factWords[name]; isFact != (f.kind == value.Bool) || isFact == (nounWords[name] != "") {
			t.Errorf("%s needs words in factWords if it is true or false, and else in nounWords", name)
		}
	}
}
