package sqlite

import (
	"strings"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/projector"
)

// token matches a comment, a quoted string or name, a word, or any other character but a space.
var token = lazy.Regexp("(?s)--[^\n]*|/\\*.*?(?:\\*/|$)|'[^']*'|\"[^\"]*\"|`[^`]*`|\\[[^]]*]|\\w[\\w$]*|\\S")

// oneStatement returns text up to the end of its only statement. The driver would run every
// statement in it, and show the rows of the last alone.
func oneStatement(text string) (string, error) {
	end, ended := 0, false
	for _, at := range token().FindAllStringIndex(text, -1) {
		switch word := text[at[0]:at[1]]; {
		case strings.HasPrefix(word, "--") || strings.HasPrefix(word, "/*"):
		case word == ";":
			ended = true
		case ended:
			return "", &projector.QueryError{Message: "a query is one statement: remove what follows the semicolon"}
		case word == "?" || word == ":" || word == "@" || word == "$" || word == "#":
			return "", &projector.QueryError{Message: "a query takes no parameters: write the value in place of " + word}
		default:
			end = at[1]
		}
	}
	if end == 0 {
		return "", &projector.QueryError{Message: "there is no query to run: give one SELECT statement"}
	}
	return text[:end], nil
}
