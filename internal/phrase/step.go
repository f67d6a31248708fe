package phrase

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

func parsed(json []byte) *value.Value {
	v, _ := value.Parse(json, limit.DocumentMaxLevels) // the reply has been read as JSON
	return &v
}

// Flow writes valid JSON on one line, as YAML.
func Flow(json []byte) string { return source.Flow(parsed(json)) }

func sessionOf(s *evaluator.Step) string {
	return cmp.Or(parsed(s.Call).Get("session"), new(value.Value)).Text
}

// Steps describes made-up calls, with their sessions if those differ.
func Steps(steps []evaluator.Step) (lines []string) {
	sessions := slices.ContainsFunc(steps, func(s evaluator.Step) bool { return sessionOf(&s) != sessionOf(&steps[0]) })
	for i := range steps {
		lines = append(lines, step(&steps[i], sessions))
	}
	return lines
}

func step(s *evaluator.Step, session bool) string {
	call := parsed(s.Call)
	var words []string
	take := func(key string) (text string) {
		if v := call.Get(key); v != nil {
			if text = v.Text; v.Is(value.Object) {
				text = source.Flow(v)
			}
		}
		call.Delete(key)
		return text
	}
	add := func(given bool, format string, args ...any) {
		if given {
			words = append(words, strings.TrimSpace(fmt.Sprintf(format, args...)))
		}
	}
	seconds := func(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) + " s" }
	add(s.At > 0, "at %s:", seconds(s.At))
	add(s.Repeat > 1, "%d ×", s.Repeat)
	add(true, "%s", take("agent"))
	add(len(s.Departments) > 0, "(%s)", strings.Join(s.Departments, ", "))
	add(s.Unset, "(not set by an admin)")
	add(true, "%s %s", take("tool"), take("arguments"))
	if !session {
		call.Delete("session")
	}
	add(len(call.Items) > 0, "with %s", source.Flow(call))
	add(s.Case != nil, "in the case %s", Flow(s.Case))
	add(s.Guards != nil, "where a model answers %s", Flow(s.Guards))
	add(s.BreakGlass != "", "under break-glass")
	add(s.Every > 0, "every %s", seconds(s.Every))
	return strings.Join(words, " ")
}
