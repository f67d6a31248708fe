package evaluator_test

import (
	"encoding/json"
	"math/big"
	"regexp"
	"slices"
	"strings"
)

// This file is a model of typed rules that shares no code with the evaluator. It works on the
// standard library's JSON values and is written to be read, not to be quick.

type condition struct {
	Operator      string      `json:"operator"`
	Rules         []condition `json:"rules,omitempty"`
	Field         string      `json:"field,omitempty"`
	Value         any         `json:"value,omitzero"`
	Currency      string      `json:"currency,omitempty"`
	CurrencyField string      `json:"currency_field,omitempty"`
	OnMissing     string      `json:"on_missing,omitempty"`
}

type object = map[string]any

var fieldTypes = map[string]string{
	"amount": "number", "count": "integer", "name": "string", "urgent": "boolean", "mixed": "mixed",
	"tags": "[]string", "codes": "[]integer", "tags[]": "string", "payee.iban": "string", "items[].amount": "number",
}

// A place is one end of a path: what stands there, and the object that holds it.
type place struct {
	value            any
	holder           object
	broken, miscased bool
}

func places(at place, path []string) (all []place) {
	if len(path) == 0 || at.value == nil {
		return []place{at}
	}
	list, isList := at.value.([]any)
	holder, isObject := at.value.(object)
	switch {
	case path[0] == "[]" && isList:
		for _, element := range list {
			all = append(all, places(place{value: element, holder: at.holder, miscased: at.miscased}, path[1:])...)
		}
		if len(list) == 0 && at.miscased {
			return []place{at}
		}
		return all
	case path[0] != "[]" && isObject:
		for key := range holder {
			at.miscased = at.miscased || key != path[0] && strings.EqualFold(key, path[0])
		}
		return places(place{value: holder[path[0]], holder: holder, miscased: at.miscased}, path[1:])
	}
	return []place{{broken: true, miscased: at.miscased}}
}

func (c condition) matches(arguments object, ignore bool) bool {
	if c.OnMissing != "" {
		ignore = c.OnMissing == "ignore"
	}
	switch c.Operator {
	case "OR":
		return slices.ContainsFunc(c.Rules, func(m condition) bool { return m.matches(arguments, ignore) })
	case "AND":
		return !slices.ContainsFunc(c.Rules, func(m condition) bool { return !m.matches(arguments, ignore) })
	}
	path := strings.Split(strings.ReplaceAll(c.Field, "[]", ".[]"), ".")
	return slices.ContainsFunc(places(place{value: arguments}, path), func(at place) bool {
		switch {
		case at.miscased:
			return true
		case c.Operator == "exists" || c.Operator == "not_exists":
			return (at.value != nil) == (c.Operator == "exists")
		case at.value == nil:
			return at.broken || !ignore
		case !hasType(at.value, fieldTypes[c.Field]):
			return true
		}
		if c.CurrencyField != "" {
			at.holder = arguments
		}
		currency := places(place{value: at.holder}, []string{"currency"})[0]
		return c.Currency != "" && (currency.miscased || !same(currency.value, c.Currency)) || c.compare(at.value)
	})
}

func number(v any) *big.Rat {
	text, _ := v.(json.Number)
	r, _ := new(big.Rat).SetString(string(text))
	return r // nil unless v is a number
}

func hasType(v any, name string) bool {
	switch v := v.(type) {
	case string:
		return name == "string" || name == "mixed"
	case json.Number:
		return name == "number" || name == "mixed" || name == "integer" && number(v).IsInt()
	case bool:
		return name == "boolean"
	case []any:
		element, isList := strings.CutPrefix(name, "[]")
		return isList && !slices.ContainsFunc(v, func(e any) bool { return !hasType(e, element) })
	}
	return false
}

func folded(v any) string {
	text, _ := v.(string)
	return strings.ToLower(strings.TrimSpace(text))
}

func same(a, b any) bool {
	switch {
	case hasType(a, "number") && hasType(b, "number"):
		return number(a).Cmp(number(b)) == 0
	case hasType(a, "string") && hasType(b, "string"):
		return folded(a) == folded(b)
	}
	return hasType(a, "boolean") && a == b
}

func among(list []any, v any) bool {
	return slices.ContainsFunc(list, func(e any) bool { return same(e, v) })
}

func allAmong(list, wanted []any) bool {
	return !slices.ContainsFunc(wanted, func(w any) bool { return !among(list, w) })
}

func (c condition) compare(v any) bool {
	values, _ := c.Value.([]any)
	list, isList := v.([]any)
	text, isText := v.(string)
	length := big.NewRat(int64(len(list)+len([]rune(text))), 1)
	switch c.Operator {
	case "==", "!=":
		return same(v, c.Value) == (c.Operator == "==")
	case "in", "not_in":
		return among(values, v) == (c.Operator == "in")
	case ">", ">=", "<", "<=":
		return number(v) == nil || strings.Contains(c.Operator, []string{"<", "=", ">"}[number(v).Cmp(number(c.Value))+1])
	case "between", "not_between":
		return number(v) == nil || (number(v).Cmp(number(values[0])) >= 0 && number(v).Cmp(number(values[1])) <= 0) == (c.Operator == "between")
	case "contains_any":
		return slices.ContainsFunc(values, func(w any) bool { return among(list, w) })
	case "contains_all":
		return allAmong(list, values)
	case "subset_of":
		return allAmong(values, list)
	}
	if !isList && !isText {
		return true
	}
	switch c.Operator {
	case "matches":
		return regexp.MustCompile(folded(c.Value)).MatchString(folded(v))
	case "starts_with":
		return strings.HasPrefix(folded(v), folded(c.Value))
	case "ends_with":
		return strings.HasSuffix(folded(v), folded(c.Value))
	case "length_gt":
		return length.Cmp(number(c.Value)) > 0
	case "length_lt":
		return length.Cmp(number(c.Value)) < 0
	}
	return (among(list, c.Value) || isText && strings.Contains(folded(v), folded(c.Value))) == (c.Operator == "contains")
}
