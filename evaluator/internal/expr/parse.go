package expr

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// ErrSubset marks a rule that CEL has and contracts do not.
var ErrSubset = errors.New("a rule has only literals, names, lists, comparisons, in, arithmetic, and, or and not")

// With no macros, a comprehension is read as the call that it looks like.
var celParser = sync.OnceValues(func() (*parser.Parser, error) {
	return parser.NewParser(parser.EnableIdentEscapeSyntax(true), parser.MaxRecursionDepth(limit.ExpressionMaxLevels), parser.ErrorRecoveryLimit(1))
})

// Parse reads a rule, and refuses all that lies outside the language.
func Parse(rule string) (*Node, error) {
	if len(rule) > limit.ExpressionMaxBytes {
		return nil, fmt.Errorf("it is longer than the limit of %d bytes: split it, or move a list to the mandate's limits", limit.ExpressionMaxBytes)
	}
	r, err := respell(rule)
	if err != nil {
		return nil, err
	}
	p, err := celParser()
	if err != nil {
		return nil, err
	}
	source := common.NewTextSource(r.String())
	tree, problems := p.Parse(source)
	if found := problems.GetErrors(); len(found) > 0 {
		return nil, r.explain(source, found[0])
	}
	return r.convert(tree.Expr())
}

func (r *respelling) explain(source common.Source, problem *common.Error) error {
	offset, _ := source.LocationOffset(problem.Location)
	switch word := r.writtenAt(int(offset)); {
	case strings.Contains(problem.Message, "recursion"):
		return fmt.Errorf("it nests deeper than the limit of %d levels", limit.ExpressionMaxLevels)
	case word == "":
		return errors.New("it ends too early")
	case strings.ContainsAny(word, `"'`) && strings.Contains(word, `\`):
		return fmt.Errorf(`it cannot be read at %s: in a string, write a backslash as \\`, value.Quote(word))
	default:
		return fmt.Errorf("it cannot be read at %s", value.Quote(word))
	}
}

func refuse(what string) error { return fmt.Errorf("%s is not allowed: %w", what, ErrSubset) }

func (r *respelling) convert(e ast.Expr) (*Node, error) {
	switch e.Kind() {
	case ast.IdentKind:
		return extend(&Node{Op: Name}, e.AsIdent())
	case ast.SelectKind:
		n, err := r.convert(e.AsSelect().Operand())
		if err != nil {
			return nil, err
		}
		return extend(n, e.AsSelect().FieldName())
	case ast.LiteralKind:
		return r.literal(e)
	case ast.ListKind:
		return r.apply(List, e.AsList().Elements())
	case ast.CallKind:
		op, err := opOf(e.AsCall().FunctionName())
		if err != nil {
			return nil, err
		}
		return r.apply(op, e.AsCall().Args())
	}
	return nil, refuse("a mapping")
}

func extend(n *Node, key string) (*Node, error) {
	switch {
	case n.Op != Name:
		return nil, refuse("a dot after anything but a name")
	case strings.HasPrefix(key, "."):
		return nil, refuse("a dot before a name")
	case strings.HasPrefix(key, "_"):
		return nil, refuse("the private name " + value.Quote(key))
	}
	n.Path = append(n.Path, key)
	return n, nil
}

func (r *respelling) literal(e ast.Expr) (*Node, error) {
	switch v := e.AsLiteral().(type) {
	case types.Null:
		return &Node{Op: Null}, nil
	case types.Bool:
		return &Node{Op: Bool, Text: strconv.FormatBool(bool(v))}, nil
	case types.String:
		return &Node{Op: Text, Text: string(v)}, nil
	case types.Int:
		if v < 0 {
			return &Node{Op: Number, Text: "-" + r.numbers[-v-1]}, nil
		}
		return &Node{Op: Number, Text: r.numbers[v-1]}, nil
	}
	return nil, refuse("this kind of literal")
}

func (r *respelling) apply(op Op, args []ast.Expr) (n *Node, err error) {
	n = &Node{Op: op, Args: make([]*Node, len(args))}
	for i, arg := range args {
		if n.Args[i], err = r.convert(arg); err != nil {
			return nil, err
		}
	}
	return n, nil
}

var functions = [...]string{
	Not: operators.LogicalNot, And: operators.LogicalAnd, Or: operators.LogicalOr,
	Equal: operators.Equals, NotEqual: operators.NotEquals, In: operators.In,
	Less: operators.Less, LessOrEqual: operators.LessEquals, Greater: operators.Greater, GreaterOrEqual: operators.GreaterEquals,
	Negate: operators.Negate, Add: operators.Add, Subtract: operators.Subtract,
	Multiply: operators.Multiply, Divide: operators.Divide, Remainder: operators.Modulo,
}

func opOf(function string) (Op, error) {
	for op, name := range functions {
		if name == function {
			return Op(op), nil
		}
	}
	switch function {
	case operators.Conditional:
		return 0, refuse("a conditional")
	case operators.Index:
		return 0, refuse("an index")
	}
	return 0, refuse("the call of " + value.Quote(function))
}
