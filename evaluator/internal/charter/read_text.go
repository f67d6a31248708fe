package charter

import (
	"bytes"
	"io"
	"strings"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

var (
	executableTokens = []string{"__import__", "eval(", "exec(", "lambda", "subprocess"}

	// A template's marks count anywhere. The rest count only where they cannot be part of a sentence.
	templateMark = lazy.Regexp(`\$\{[^}]*\}?|\{\{[^}]*\}{0,2}|\{%[^}]*\}?|<%[^>]*>?|\$\([^)]*\)?|%\(\w+\)s`)
	blankToFill  = lazy.Regexp(`^(?:(\.\.\.|…|<[^<>]*>|TODO|TBD|FIXME)|\S*?(<\w[^<>\s]*>)\S*|(?:\S*/)?(\$[A-Z_]+|\{\w+\})(?:/\S*)?)$`)
	bareStar     = lazy.Regexp(`(?:^|[\s\[,])(\*[^\s,\]}]*)`)
)

func decodedText(text []byte) []byte {
	if decoded, err := io.ReadAll(source.Text(bytes.NewReader(text))); err == nil {
		return decoded
	}
	return text
}

// parse refuses tabs, and names what lies behind a failure of the parser where a charter has a name for it.
func (r *fileReader) parse(text []byte) *value.Value {
	if len(text) > limit.PolicyMaxBytes {
		r.ErrorAt(1, "too_large", "the charter is larger than the limit of %d MiB", limit.PolicyMaxBytes/limit.MiB)
		return nil
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decodedText(text))), "\n")
	for i, line := range lines {
		if before, _, found := strings.Cut(line, "\t"); found && !r.Full() {
			r.ErrorAt(i+1, "tab", "column %d of %s is a tab: a charter has none, so type spaces", len([]rune(before))+1, value.Quote(line))
		}
	}
	var parser source.Report
	document := source.Parse(r.File, text, &parser)
	for _, d := range parser.Errors {
		line := lines[min(max(d.Line, 1), len(lines))-1]
		says := func(part string) bool { return strings.Contains(d.Message, part) }
		switch {
		case says("aliases expand"):
			r.ErrorAt(d.Line, "alias_bomb", "%s, at %s", d.Message, value.Quote(strings.TrimSpace(line)))
		case says("is repeated"):
			r.ErrorAt(d.Line, "repeated_key", "%s", d.Message)
		case d.Code != "syntax":
			r.ErrorAt(d.Line, d.Code, "%s", d.Message)
		case strings.Contains(line, "\t"): // which has been reported
		case templateMark().MatchString(line):
			r.placeholder(d.Line, templateMark().FindString(line))
		case says("begins with *") && bareStar().MatchString(line):
			r.ErrorAt(d.Line, "wildcard", "%s is a wildcard, or an alias that no anchor has: names match exactly, so write out each one", value.Quote(bareStar().FindStringSubmatch(line)[1]))
		default:
			r.ErrorAt(d.Line, "syntax", "%s", d.Message)
		}
	}
	return document
}

func (r *fileReader) placeholder(line int, token string) {
	r.ErrorAt(line, "placeholder", "%s is a placeholder: nothing is filled in, so write the value itself", value.Quote(token))
}

// scan refuses code and placeholders in every text but the hash, which has checks of its own.
func (r *fileReader) scan(v, hash *value.Value) {
	if v == hash || r.Full() {
		return
	}
	for i := range v.Items {
		r.scan(&v.Items[i], hash)
	}
	if !v.Is(value.String) {
		return
	}
	before := len(r.Errors)
	for _, token := range executableTokens {
		if strings.Contains(v.Text, token) {
			r.Errorf(v, "executable_token", "%s holds the executable token %q, which may stand nowhere in a charter", v.Show(), token)
		}
	}
	if token := placeholderIn(strings.TrimSpace(v.Text)); token != "" {
		r.placeholder(int(v.Line), token)
	}
	if len(r.Errors) > before {
		r.refused[v] = true
	}
}

func placeholderIn(text string) string {
	if strings.ContainsAny(text, "${<%") {
		if token := templateMark().FindString(text); token != "" {
			return token
		}
	} else if len(text) > len("FIXME") {
		return ""
	}
	if groups := blankToFill().FindStringSubmatch(text); groups != nil {
		return strings.Join(groups[1:], "")
	}
	return ""
}
