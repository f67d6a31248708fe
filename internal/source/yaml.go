package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

var errTooDeep = fmt.Errorf("nesting is deeper than the limit of %d levels", limit.DocumentMaxLevels)

func checkDepth(levels int, _ *yaml.DepthContext) error {
	if levels > limit.DocumentMaxLevels {
		return errTooDeep
	}
	return nil
}

// parseYAML returns the one document in data that is not empty, or reports the first mistake.
func parseYAML(data []byte, report *Report) *value.Value {
	if len(data) > limit.YAMLMaxBytes {
		report.ErrorAt(1, "too_large", "the file is not valid JSON, and is larger than the limit of %d MiB for YAML", limit.YAMLMaxBytes/limit.MiB)
		return nil
	}
	// The library holds all that stands within brackets at once, at about a kilobyte for each entry.
	if bytes.Count(data, []byte(","))+bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > limit.YAMLMaxMarks {
		report.ErrorAt(1, "too_large", "the file is not valid JSON, and has more than the limit of %d commas and brackets for YAML", limit.YAMLMaxMarks)
		return nil
	}
	if at := tagDirective().FindIndex(data); at != nil {
		report.ErrorAt(lineAt(data, at[1]), "syntax", "YAML tags are not read: remove the %%TAG line")
		return nil
	}
	loader, err := yaml.NewLoader(bytes.NewReader(data), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthFunc(checkDepth))))
	var root *yaml.Node
	for err == nil {
		var document yaml.Node
		if err = loader.Load(&document); err != nil || isBlank(document.Content[0]) {
			continue
		}
		if root != nil {
			report.ErrorAt(document.Content[0].Line, "syntax", "a second YAML document begins here: keep one to a file")
			return nil
		}
		root = document.Content[0]
	}
	switch {
	case !errors.Is(err, io.EOF):
		reportSyntax(err, data, report)
	case root == nil:
		report.ErrorAt(1, "syntax", "the file is empty")
	default:
		c := converter{report: report}
		if document := c.convert(root, 0); !c.failed {
			return &document
		}
	}
	return nil
}

func reportSyntax(err error, data []byte, report *Report) {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		report.ErrorAt(1, "syntax", "not valid YAML: %s", err)
		return
	}
	line := syntax.Mark.Line
	switch {
	case syntax.Stage == yaml.ReaderStage: // which knows only the offset
		line = lineAt(data, min(syntax.Mark.Index, len(data)))
	case unfinished().MatchString(syntax.Message) && syntax.ContextMark.Line > 0:
		line = syntax.ContextMark.Line
	case syntax.Message == errTooDeep.Error():
		report.ErrorAt(line, "too_deep", "%s", errTooDeep)
		return
	}
	lines := lineEnd().Split(string(data), line+1)
	line = max(min(line, len(lines)), 1)
	if line > 1 && strings.HasPrefix(syntax.Message, "mapping values") && strings.Contains(lines[line-2], ":\u00a0") {
		line-- // whose key was read as text, and ran on
	}
	cause := syntax.Message
	for _, s := range slips {
		if strings.Contains(syntax.Message, s.message) && s.line().MatchString(lines[line-1]) {
			cause = strings.ReplaceAll(s.hint, "{line}", fmt.Sprint(syntax.ContextMark.Line))
			break
		}
	}
	report.ErrorAt(line, "syntax", "not valid YAML: %s", cause)
}

func lineAt(data []byte, offset int) int { return len(lineEnd().FindAllIndex(data[:offset], -1)) + 1 }

var (
	lineEnd = lazy.Regexp(`\r\n?|\n`)
	anyLine = lazy.Regexp(``)

	// The library's time grows with the square of the number of these directives.
	tagDirective = lazy.Regexp(`(^|[\r\n\x{85}\x{2028}\x{2029}])%TAG`)

	// These mistakes show only below the line on which they were made.
	unfinished = lazy.Regexp(`could not find expected ':'|unexpected end of stream|unexpected document indicator`)
)

// slips put the commonest mistakes in their author's terms. The first whose message is part of the
// library's, and whose pattern matches the line, gives the hint.
var slips = []struct {
	message string
	line    func() *regexp.Regexp
	hint    string
}{
	{"control characters", anyLine, "the text holds a control character: remove it, and save the file as UTF-8"},
	{"", lazy.Regexp("^\\s*```"), "this is a Markdown code fence: remove the fence lines"},
	{"", lazy.Regexp(`^%YAML`), "remove the %YAML line"},
	{"", lazy.Regexp(`^ *\t`), "a tab cannot indent a line: use spaces"},
	{"", lazy.Regexp(`^\s*\x{a0}|[:-]\x{a0}`), "the line holds a no-break space: type an ordinary space"},
	{"escape", anyLine, badEscape},
	{"hexadecimal", anyLine, badEscape},
	{"unknown anchor", anyLine, "text that begins with * reads as an alias, and no anchor has that name: put it in quotes"},
	{"alphabetic or numeric", anyLine, `text that begins with * or & needs quotes, as in "*"`},
	{"comment or line break", anyLine, bareOperator},
	{"cannot start any token", lazy.Regexp(`[:,\[]\s*[>|]`), bareOperator},
	{"cannot start any token", anyLine, "text that begins with @, % or ` needs quotes"},
	{"expected ','", lazy.Regexp(`[:,\[]\s*[^\s"',{\[]+\[\]`), `within brackets, a path with [] needs quotes, as in "items[].amount"`},
	{"expected ','", anyLine, "the bracket on line {line} lacks a comma or is never closed; within brackets, text that holds any of ,:[]{} needs quotes"},
	{"unexpected end of stream", anyLine, "this quote is never closed"},
	{"expected ':'", anyLine, "the line has no colon with a space after it, and no dash"},
	{"not allowed in this context", anyLine, "a colon or a dash cannot stand here: check the indentation of this line and the one above, or put the text in quotes"},
	{"expected key", anyLine, misplaced},
	{"expected '-'", anyLine, misplaced},
	{"expected <document start>", anyLine, misplaced},
}

const (
	badEscape    = "in double quotes a backslash begins an escape, and this is none: use single quotes"
	bareOperator = `an unquoted > or | begins a block of text: put it in quotes, as in ">="`
	misplaced    = "the line does not fit those above it: check its indentation, and that quotes go around the whole value"
)
