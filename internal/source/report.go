package source

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A Diagnostic is one thing that is wrong, or doubtful, in a file.
type Diagnostic struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Line    int    `json:"line"`
	File    string `json:"file,omitempty"`
}

func (d Diagnostic) String() string {
	if d.File == "" {
		return fmt.Sprintf("line %d: %s", d.Line, d.Message)
	}
	return fmt.Sprintf("%s:%d: %s", d.File, d.Line, d.Message)
}

// A Report collects the diagnostics of one file, so that its author sees them all at once.
type Report struct {
	File     string       `json:"-"`
	Errors   []Diagnostic `json:"errors"`
	Warnings []Diagnostic `json:"warnings"`
}

// ErrorAt records an error on a line.
func (r *Report) ErrorAt(line int, code, format string, args ...any) {
	r.Errors = r.add(r.Errors, line, code, format, args)
}

// Errorf records an error at a node.
func (r *Report) Errorf(at *value.Value, code, format string, args ...any) {
	r.ErrorAt(int(at.Line), code, format, args...)
}

// Warnf records a warning at a node.
func (r *Report) Warnf(at *value.Value, code, format string, args ...any) {
	r.Warnings = r.add(r.Warnings, int(at.Line), code, format, args)
}

// add keeps list in the order of the lines.
func (r *Report) add(list []Diagnostic, line int, code, format string, args []any) []Diagnostic {
	if len(list) >= limit.DiagnosticsMaxCount {
		return list
	}
	at, _ := slices.BinarySearchFunc(list, line, func(d Diagnostic, line int) int { return cmp.Or(cmp.Compare(d.Line, line), -1) })
	return slices.Insert(list, at, Diagnostic{code, fmt.Sprintf(format, args...), line, r.File})
}

// Full reports whether further errors would be dropped, so that looking for them can stop.
func (r *Report) Full() bool { return len(r.Errors) >= limit.DiagnosticsMaxCount }

// Err returns nil if there are no errors. Otherwise the error has the given code and wraps r.
func (r *Report) Err(code fault.Code) error {
	if len(r.Errors) == 0 {
		return nil
	}
	return code.Errorf("%w", r)
}

func (r *Report) Error() string {
	if len(r.Errors) == 1 {
		return r.Errors[0].String()
	}
	return fmt.Sprintf("%d errors; the first is %s", len(r.Errors), r.Errors[0])
}

// ErrorsIn returns the errors of the report that err wraps, if it wraps one.
func ErrorsIn(err error) []Diagnostic {
	if report, ok := errors.AsType[*Report](err); ok {
		return report.Errors
	}
	return nil
}

const suggestMaxBytes = 100

// Suggest returns `; did you mean "x"?` for the known name nearest to word, or "" if none is near.
func Suggest(word string, known []string) string {
	if len(word) > suggestMaxBytes {
		return ""
	}
	word = value.Fold(word)
	best, bound := "", min(len(word)/3+1, 3)+1
	for _, name := range known {
		folded := value.Fold(name)
		distance := bound
		if strings.HasSuffix(folded, "."+word) || strings.HasSuffix(folded, "/"+word) {
			distance = 1
		} else if max(len(folded)-len(word), len(word)-len(folded)) < bound {
			distance = levenshtein.ComputeDistance(word, folded)
		}
		if distance < bound && distance < len(word) {
			best, bound = name, distance
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean " + value.Quote(best) + "?"
}

// Adopt adds the diagnostics of another file after r's own.
func (r *Report) Adopt(other *Report) {
	take := func(to, from []Diagnostic) []Diagnostic {
		return append(to, from[:min(len(from), max(limit.DiagnosticsMaxCount-len(to), 0))]...)
	}
	r.Errors, r.Warnings = take(r.Errors, other.Errors), take(r.Warnings, other.Warnings)
}
