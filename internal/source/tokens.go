package source

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"
)

// The lexer's time grows with the square of a run of "<", or of blank lines.
const runMaxLength = 128

var (
	newlines  = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	hexEscape = regexp.MustCompile(`\\(x[[:xdigit:]]{2}|u[[:xdigit:]]{4}|U00(0[[:xdigit:]]|10)[[:xdigit:]]{4}|[xuU])`)
)

// tokenize returns the tokens of the one document in text, without comments and markers. It returns
// nil after reporting what the lexer refuses, or would misread.
func tokenize(text string, report *Report) token.Tokens {
	if text = newlines.Replace(text); !strings.HasSuffix(text, "\n") {
		text += "\n" // or the lexer would drop a last word such as !=
	}
	if at, cause := misfit(text); at >= 0 {
		report.ErrorAt(strings.Count(text[:at], "\n")+1, "syntax", "%s", cause)
		return nil
	}
	tokens := lexer.Tokenize(text)
	invalid := tokens.InvalidToken()
	// The lexer takes any characters for hex digits, and so garbles "C:\Users". Respelt as an
	// escape that does not exist, those that stand in double quotes are refused.
	if respelt := hexEscape.ReplaceAllStringFunc(text, respellBroken); respelt != text && invalid == nil {
		invalid = lexer.Tokenize(respelt).InvalidToken()
	}
	if invalid != nil {
		report.ErrorAt(invalid.Position.Line, "syntax", "not valid YAML: %s", explainInvalid(invalid))
		return nil
	}
	return content(tokens, report)
}

// misfit returns the offset of text that is not shown to the lexer, or -1.
func misfit(text string) (at int, cause string) {
	if strings.HasPrefix(strings.TrimLeft(text, " \n"), "```") {
		return 0, "the file begins with a Markdown code fence (```): remove the fence lines"
	}
	if at := strings.IndexFunc(text, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' }); at >= 0 {
		return at, "the text holds a control character: remove it, and save the file as UTF-8"
	}
	const tooLong = "more than the limit of %d %s stand in a row: remove some, or write the file as JSON"
	blank := 0
	for line := range strings.Lines(text) {
		if blank++; strings.TrimSpace(line) != "" {
			blank = 0
		} else if blank > runMaxLength {
			return at, fmt.Sprintf(tooLong, runMaxLength, "blank lines")
		}
		at += len(line)
	}
	return strings.Index(text, strings.Repeat("<", runMaxLength+1)), fmt.Sprintf(tooLong, runMaxLength, `"<"`)
}

func respellBroken(escape string) string {
	if len(escape) == len(`\x`) {
		return `\q`
	}
	return escape
}

func explainInvalid(t *token.Token) string {
	switch {
	case strings.Contains(t.Error, "escape"):
		return "in double quotes a backslash begins an escape, and this is none: use single quotes"
	case strings.Contains(t.Error, "header option"):
		return `an unquoted > or | begins a block of text: put it in quotes, as in ">="`
	case strings.Contains(t.Error, "\t") || strings.Contains(t.Error, "tab character"):
		return "a tab cannot indent a line: use spaces"
	}
	return t.Error
}

func content(tokens token.Tokens, report *Report) token.Tokens {
	kept, ended, directiveLine := tokens[:0], false, 0
	for _, t := range tokens {
		switch {
		case t.Type == token.CommentType || t.Position.Line == directiveLine && directiveLine > 0:
		case t.Type == token.DirectiveType && len(kept) == 0:
			directiveLine = t.Position.Line
		case t.Type == token.DocumentHeaderType || t.Type == token.DocumentEndType:
			ended = len(kept) > 0
		case ended:
			report.ErrorAt(t.Position.Line, "syntax", "a second YAML document begins here: keep one to a file")
			return nil
		default:
			kept = append(kept, t)
		}
	}
	if len(kept) == 0 {
		report.ErrorAt(1, "syntax", "the file is empty")
		return nil
	}
	return kept
}
