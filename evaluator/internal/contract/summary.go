package contract

import (
	"cmp"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/expr"
	"github.com/writ-ledger/writ/internal/value"
)

// proviso ends a constraint's summary. It spares a reader "unless not".
func proviso(n *expr.Node) string {
	if n.Op == expr.Not {
		return " if " + clause(n.Args[0], true)
	}
	return " unless " + clause(n, true)
}

// clause says in words that an expression holds, or that it does not.
func clause(n *expr.Node, holds bool) string {
	switch {
	case n.Op == expr.Not:
		return clause(n.Args[0], !holds)
	case n.Op == expr.And || n.Op == expr.Or:
		return junction(n, holds)
	case n.Compares():
		return comparison(n, holds)
	}
	if said, isFact := factWords[n.Dotted()]; isFact {
		return said.when(holds)
	}
	return term(n) + words{" is true", " is false"}.when(holds)
}

func junction(n *expr.Node, holds bool) string {
	parts := make([]string, len(n.Args))
	for i, arg := range n.Args {
		inner := arg
		for inner.Op == expr.Not {
			inner = inner.Args[0]
		}
		if parts[i] = clause(arg, holds); arg.Op != n.Op && (inner.Op == expr.And || inner.Op == expr.Or) {
			parts[i] = "(" + parts[i] + ")"
		}
	}
	return strings.Join(parts, words{" and ", " or "}.when((n.Op == expr.And) == holds))
}

func comparison(n *expr.Node, holds bool) string {
	left, right := n.Args[0], n.Args[1]
	if right.Op == expr.Null && (n.Op == expr.Equal || n.Op == expr.NotEqual) {
		return term(left) + words{" is missing", " is set"}.when((n.Op == expr.Equal) == holds)
	}
	return term(left) + " " + comparisonWords[n.Op].when(holds) + " " + term(right)
}

// term names a value.
func term(n *expr.Node) string {
	switch n.Op {
	case expr.Name:
		return noun(n)
	case expr.Null:
		return "null"
	case expr.Bool, expr.Number:
		return n.Text
	case expr.Text:
		return value.Quote(n.Text)
	case expr.List:
		items := make([]string, len(n.Args))
		for i, item := range n.Args {
			items[i] = term(item)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case expr.Negate:
		return "minus " + operand(n.Args[0])
	}
	if word, calculates := arithmeticWords[n.Op]; calculates {
		return operand(n.Args[0]) + " " + word + " " + operand(n.Args[1])
	}
	return "(whether " + clause(n, true) + ")"
}

func operand(n *expr.Node) string {
	if arithmeticWords[n.Op] != "" {
		return "(" + term(n) + ")"
	}
	return term(n)
}

func noun(n *expr.Node) string {
	name := n.Dotted()
	for _, root := range rootWords {
		if rest, found := strings.CutPrefix(name, root[0]); found {
			return root[1] + rest
		}
	}
	return cmp.Or(nounWords[name], name)
}

// words say a thing, and its opposite.
type words struct{ yes, no string }

func (w words) when(holds bool) string {
	if holds {
		return w.yes
	}
	return w.no
}

var comparisonWords = map[expr.Op]words{
	expr.Equal:          {"is", "is not"},
	expr.NotEqual:       {"is not", "is"},
	expr.Less:           {"is less than", "is at least"},
	expr.LessOrEqual:    {"is at most", "is more than"},
	expr.Greater:        {"is more than", "is at most"},
	expr.GreaterOrEqual: {"is at least", "is less than"},
	expr.In:             {"is in", "is not in"},
}

var arithmeticWords = map[expr.Op]string{expr.Add: "plus", expr.Subtract: "minus", expr.Multiply: "times", expr.Divide: "divided by", expr.Remainder: "modulo"}

var rootWords = [][2]string{{"args.", ""}, {"case.", "the case's "}, {"mandate.limits.", "the limit "}, {"mandate.ceilings.", "the ceiling "}}

var factWords = map[string]words{
	"tool.is_known":             {"the tool is known", "the tool is not known"},
	"tool.is_egress":            {"it may send data off the machine", "it sends no data off the machine"},
	"tool.reads_secret":         {"it reads a credential file", "it reads no credential file"},
	"tool.writes_secret":        {"it changes a credential file", "it changes no credential file"},
	"tool.writes_file":          {"it writes a file", "it writes no file"},
	"tool.writes_new_file":      {"it writes a file that the session has not written", "it writes no file that is new to the session"},
	"tool.is_destructive":       {"it is hard to undo", "it is not hard to undo"},
	"tool.deletes_root_or_home": {"it deletes the root or the home folder", "it deletes neither the root nor the home folder"},
	"tool.runs_download":        {"it runs a download", "it runs no download"},
	"tool.forces_push":          {"it forces a push", "it forces no push"},
	"tool.changes_writ":         {"it changes Writ", "it does not change Writ"},
	"tool.is_unparsed":          {"its command cannot be read", "it has no command that cannot be read"},
}

var nounWords = map[string]string{
	"tool.name":             "the tool",
	"tool.families":         "the tool's families",
	"tool.path":             "the file's path",
	"tool.host":             "the host",
	"tool.command":          "the command",
	"tool.new_files":        "the number of new files in the call",
	"outcome.status":        "the outcome",
	"outcome.duration_ms":   "the duration in milliseconds",
	"agent.id":              "the agent",
	"agent.departments":     "the agent's departments",
	"session.calls":         "the number of earlier calls in the session",
	"session.files_read":    "the number of files read in the session",
	"session.files_written": "the number of files written in the session",
	"session.secrets_read":  "the number of credential reads in the session",
	"session.egress_calls":  "the number of outbound calls in the session",
	"session.commands_run":  "the number of commands run in the session",
}
