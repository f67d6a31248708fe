package sample

import (
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
)

const (
	matchesMaxCount = 24
	long            = 40 // repeats, where there may be any number
)

// Matches returns texts that a pattern is likely to match, with one for each of its alternatives. It takes
// no heed of anchors and boundaries.
func Matches(pattern string) []string {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil
	}
	return spell(tree)
}

// spell never returns an empty list.
func spell(re *syntax.Regexp) (texts []string) {
	switch re.Op {
	case syntax.OpLiteral:
		return []string{string(re.Rune)}
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return []string{"x"}
	case syntax.OpCharClass:
		return spellClass(re.Rune)
	case syntax.OpCapture:
		return spell(re.Sub[0])
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			texts = append(texts, spell(sub)...)
		}
	case syntax.OpConcat:
		texts = []string{""}
		for _, sub := range re.Sub {
			if len(texts[0]) <= limit.StudyMaxLength {
				texts = follow(texts, spell(sub))
			}
		}
	case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
		counts := map[syntax.Op][]int{syntax.OpStar: {0, long}, syntax.OpPlus: {1, long}, syntax.OpQuest: {0, 1}, syntax.OpRepeat: {re.Min, re.Max}}[re.Op]
		if counts[1] < 0 {
			counts[1] = re.Min + long
		}
		if op := re.Sub[0].Op; (op == syntax.OpAnyChar || op == syntax.OpAnyCharNotNL) && counts[0] <= 3 && counts[1] >= 3 {
			texts = []string{" x "} // it may stand between word boundaries
		}
		parts := spell(re.Sub[0])
		for _, n := range counts {
			for _, part := range parts {
				texts = append(texts, strings.Repeat(part, min(n, limit.StudyMaxLength/max(len(part), 1))))
			}
		}
	default:
		return []string{""}
	}
	texts = slices.Compact(texts)
	return texts[:min(len(texts), matchesMaxCount)]
}

// follow varies one side at a time.
func follow(heads, tails []string) (texts []string) {
	for _, head := range heads {
		texts = append(texts, head+tails[0])
	}
	for _, tail := range tails[1:] {
		texts = append(texts, heads[0]+tail)
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return len(text) > 2*limit.StudyMaxLength && text != heads[0]+tails[0] })
	return texts[:min(len(texts), matchesMaxCount)]
}

// spellClass takes pairs of a lowest and a highest rune. A small class may be what is left of alternatives.
func spellClass(ranges []rune) (texts []string) {
	for _, r := range "a1A -_./abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ" {
		for i := 0; i < len(ranges); i += 2 {
			if ranges[i] <= r && r <= ranges[i+1] && !slices.Contains(texts, string(r)) {
				texts = append(texts, string(r))
			}
		}
	}
	switch {
	case len(ranges) == 0:
		return []string{""}
	case len(texts) == 0:
		return []string{string(ranges[0])}
	case len(texts) > 6:
		return texts[:1]
	}
	return texts
}

// Recased returns text in another letter case, if it has one.
func Recased(text string) string {
	if upper := strings.ToUpper(text); upper != text {
		return upper
	}
	return strings.ToLower(text)
}

// Clipped returns text without its last character.
func Clipped(text string) string {
	runes := []rune(text)
	return string(runes[:max(len(runes)-1, 0)])
}

// Other returns a word that is none of these, in any letter case.
func Other(word string, taken ...string) string {
	for slices.ContainsFunc(taken, func(t string) bool { return strings.EqualFold(strings.TrimSpace(t), word) }) {
		word += "2"
	}
	return word
}
