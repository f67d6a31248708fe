package expr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

var tokenPattern = lazy.Regexp(`(?s)[rR](?:""".*?"""|'''.*?'''|"[^"]*"|'[^']*')` +
	`|"""(?:\\.|.)*?"""|'''(?:\\.|.)*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|` + "`[^`]*`" +
	`|\d*\.?\d+(?:[eE][-+]?\d+)?\w*|\w+|[=!<>]=|&&|\|\||//|\S`)

// A token is in CEL's spelling, and remembers the author's.
type token struct{ cel, written string }

// A level is what stands within one pair of brackets, since the last boolean operator.
type level struct {
	start    int // of the comparison's left side, in the tokens
	nots     int // brackets that a "not" has opened
	compared bool
}

// A respelling is a rule as CEL reads it. Its words have become operators, with the brackets that make
// "not" bind loosely. Each number has become its place, from 1, in numbers: CEL would round it.
type respelling struct {
	tokens  []token
	numbers []string
	levels  []level
}

func respell(rule string) (*respelling, error) {
	r := &respelling{levels: []level{{}}}
	words := tokenPattern().FindAllString(rule, -1)
	for i, word := range words {
		var err error
		switch folded := strings.ToLower(word); {
		case i > 0 && words[i-1] == "." && slices.Contains([]string{"and", "or", "not", "in", "true", "false", "null"}, folded):
			r.add("`"+word+"`", word) // a key may be spelt like a word of the language
		case folded == "not":
			r.negate(word, i+1 < len(words) && strings.EqualFold(words[i+1], "in"))
		case isNumber(word):
			err = r.number(word)
		default:
			err = r.other(folded, word)
		}
		if err != nil {
			return nil, err
		}
	}
	r.endOperand("")
	return r, nil
}

func isNumber(word string) bool {
	digits := strings.TrimPrefix(word, ".")
	return digits != "" && '0' <= digits[0] && digits[0] <= '9'
}

func (r *respelling) top() *level { return &r.levels[len(r.levels)-1] }

func (r *respelling) add(cel, written string) { r.tokens = append(r.tokens, token{cel, written}) }

func (r *respelling) negate(word string, beforeIn bool) {
	l := r.top()
	if l.nots++; beforeIn {
		r.tokens = slices.Insert(r.tokens, l.start, token{"!(", word})
		return
	}
	r.add("!(", word)
	l.start, l.compared = len(r.tokens), false
}

// endOperand closes what the nots have opened, before a word that binds more loosely still.
func (r *respelling) endOperand(word string) {
	for range r.top().nots {
		r.add(")", word)
	}
	*r.top() = level{start: len(r.tokens) + 1}
}

func (r *respelling) number(word string) error {
	digits := word
	if word[0] == '.' {
		digits = "0" + word
	}
	parsed, err := value.Parse([]byte(digits), 1)
	if _, fits := value.ParseComparable(parsed.Text); err != nil || !fits {
		return fmt.Errorf("%s is not a number: write up to %d plain digits, with no separator, unit or leading zero", value.Quote(word), limit.NumberMaxDigits)
	}
	r.numbers = append(r.numbers, digits)
	r.add(strconv.Itoa(len(r.numbers)), word)
	return nil
}

func (r *respelling) other(folded, word string) error {
	cel := word
	switch folded {
	case "//":
		return errors.New("there is no operator //: divide with /, and put a comment outside the rule")
	case "=":
		return errors.New("compare with ==, not with =")
	case `"`, `'`:
		return errors.New("a quote is never closed")
	case "true", "false", "null":
		cel = folded
	case "==", "!=", "<", "<=", ">", ">=", "in":
		if r.top().compared {
			return fmt.Errorf("%s follows another comparison: join the two with and", value.Quote(word))
		}
		cel, r.top().compared = folded, true
	case "and", "&&":
		cel = "&&"
		r.endOperand(word)
	case "or", "||":
		cel = "||"
		r.endOperand(word)
	case ",", "?", ":":
		r.endOperand(word)
	case "(", "[", "{":
		r.levels = append(r.levels, level{start: len(r.tokens) + 1})
	case ")", "]", "}":
		if len(r.levels) == 1 {
			return fmt.Errorf("%s closes nothing", value.Quote(word))
		}
		r.endOperand(word)
		r.levels = r.levels[:len(r.levels)-1]
	}
	r.add(cel, word)
	return nil
}

func (r *respelling) String() string {
	var text strings.Builder
	for _, t := range r.tokens {
		text.WriteString(t.cel + " ")
	}
	return text.String()
}

// writtenAt returns the author's word at an offset, in characters, of String. Past the last it is empty.
func (r *respelling) writtenAt(offset int) string {
	for _, t := range r.tokens {
		if offset -= utf8.RuneCountInString(t.cel) + 1; offset < 0 {
			return t.written
		}
	}
	return ""
}
