package contract

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/expr"
	"github.com/writ-ledger/writ/evaluator/internal/facts"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/session"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

// A View is one call as one mandate sees it.
type View struct {
	*rule.Setting
	Call      *events.Call
	Arguments *value.Value
	Families  facts.Families
	Known     bool
	Facts     *facts.Facts
	Step      *session.Step

	Outcome *events.OutcomeRecorded // for a charter's post hook

	// State is nil until the call's turn has come. Till then, all that it holds is unknown.
	State *State
}

// State is what a constraint may read besides the call and the mandate.
type State struct {
	Departments []string
	Session     session.Session
	NewFiles    int // that the call writes; -1 if that is not known
	Case        *value.Value
}

// A field is a name with a fixed type.
type field struct {
	root, key string
	kind      value.Kind
	stateful  bool
	read      func(*View) expr.Value
}

var fields = append([]field{
	{"tool", "name", value.String, false, func(v *View) expr.Value { return expr.OfToolName(v.Call.ActionType) }},
	{"tool", "families", value.List, false, func(v *View) expr.Value { return expr.OfTexts(namesOf(v.Families)) }},
	{"tool", "is_known", value.Bool, false, func(v *View) expr.Value { return expr.OfBool(v.Known) }},
	{"tool", "path", value.String, false, func(v *View) expr.Value { return only(v.Facts.Paths) }},
	{"tool", "host", value.String, false, func(v *View) expr.Value { return only(v.Facts.Hosts) }},
	{"tool", "command", value.String, false, func(v *View) expr.Value {
		if v.Facts.Command == "" {
			return expr.Missing()
		}
		return expr.OfText(v.Facts.Command)
	}},
	{"tool", "new_files", value.Number, true, func(v *View) expr.Value { return count(v.State.NewFiles) }},
	{"tool", "writes_new_file", value.Bool, true, func(v *View) expr.Value {
		if v.State.NewFiles < 0 {
			return expr.Value{}
		}
		return expr.OfBool(v.State.NewFiles > 0)
	}},
	{"outcome", "status", value.String, false, func(v *View) expr.Value {
		if v.Outcome == nil {
			return expr.Missing()
		}
		return expr.OfText(v.Outcome.Status)
	}},
	{"outcome", "duration_ms", value.Number, false, func(v *View) expr.Value {
		if v.Outcome == nil || v.Outcome.DurationMS == nil {
			return expr.Missing()
		}
		return expr.OfInt(*v.Outcome.DurationMS)
	}},
	{"agent", "id", value.String, false, func(v *View) expr.Value { return expr.OfText(v.Call.AgentID) }},
	{"agent", "departments", value.List, true, func(v *View) expr.Value { return expr.OfTexts(v.State.Departments) }},
	{"session", "calls", value.Number, true, func(v *View) expr.Value { return expr.OfInt(v.State.Session.Calls) }},
	{"session", "files_read", value.Number, true, func(v *View) expr.Value { return count(v.State.Session.Read.Len()) }},
	{"session", "files_written", value.Number, true, func(v *View) expr.Value { return count(v.State.Session.Written.Len()) }},
	{"session", "secrets_read", value.Number, true, func(v *View) expr.Value { return expr.OfInt(v.secretsRead()) }},
	{"session", "egress_calls", value.Number, true, func(v *View) expr.Value { return expr.OfInt(v.State.Session.EgressCalls) }},
	{"session", "commands_run", value.Number, true, func(v *View) expr.Value { return expr.OfInt(v.State.Session.CommandsRun) }},
}, flagFields()...)

func flagFields() (all []field) {
	for i, name := range facts.FlagNames {
		all = append(all, field{"tool", name, value.Bool, false, func(v *View) expr.Value { return expr.OfBool(v.Facts.Flags&(1<<i) != 0) }})
	}
	return all
}

func fieldAt(path []string) *field {
	for i := range fields {
		if f := &fields[i]; len(path) == 2 && f.key == path[1] && f.root == path[0] {
			return f
		}
	}
	return nil
}

// secretsRead takes a call that both reads a credential and sends for the two calls that it could be.
func (v *View) secretsRead() int64 {
	if both := facts.ReadsSecret | facts.IsEgress; v.Facts.Flags&both == both {
		return v.State.Session.SecretsRead + 1
	}
	return v.State.Session.SecretsRead
}

// only is unknown for several, so that a rule on one cannot let the others by.
func only(texts []string) expr.Value {
	switch {
	case len(texts) == 0:
		return expr.Missing()
	case len(texts) > 1 || texts[0] == "":
		return expr.Value{}
	}
	return expr.OfText(texts[0])
}

func count(n int) expr.Value {
	if n < 0 {
		return expr.Value{}
	}
	return expr.OfInt(int64(n))
}

func namesOf(families facts.Families) []string { return pick(facts.FamilyNames, uint(families)) }

func pick(names []string, bits uint) (picked []string) {
	for i, name := range names {
		if bits&(1<<i) != 0 {
			picked = append(picked, name)
		}
	}
	return picked
}

// Read implements expr.Names.
func (v *View) Read(path []string) expr.Value {
	switch f := fieldAt(path); {
	case v.State == nil && (f != nil && f.stateful || path[0] == "case"):
		return expr.Value{}
	case f != nil:
		return f.read(v)
	case path[0] == "args":
		return expr.At(v.Arguments, path[1:])
	case path[0] == "mandate":
		return expr.At(&v.Mandate, path[1:])
	case path[0] == "case":
		return expr.At(v.State.Case, path[1:])
	}
	return expr.Missing()
}

// Sealed returns what the ledger keeps of a view that has its state. None of it quotes an argument.
func (v *View) Sealed(policyID string) events.Facts {
	f := events.Facts{PolicyID: policyID, Families: namesOf(v.Families), Tool: pick(facts.FlagNames, uint(v.Facts.Flags))}
	if v.Known {
		f.Tool = slices.Insert(f.Tool, 0, "is_known")
	}
	if s := &v.State.Session; v.ReadsSession {
		f.Session = &events.SessionCounts{
			Calls: s.Calls, FilesRead: s.Read.Len(), FilesWritten: s.Written.Len(), SecretsRead: v.secretsRead(), EgressCalls: s.EgressCalls, CommandsRun: s.CommandsRun,
		}
		if v.State.NewFiles > 0 {
			f.Tool = append(f.Tool, "writes_new_file")
		}
	}
	return f
}
