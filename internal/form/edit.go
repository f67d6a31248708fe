package form

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// Edit does what a button asks, and returns the name of the rule or the condition to look at next.
//
//	add:KIND   a rule of that kind
//	rule:JSON  this very rule
//	more:NAME  a comparison in that group
//	nest:NAME  a group in that group
//	drop:NAME  without that rule or condition
func Edit(values url.Values, command string, tools schemas.Registry) (name string, err error) {
	switch verb, object, _ := strings.Cut(command, ":"); verb {
	case "add":
		if name, err = grow(values, rules); err == nil {
			values.Set(name+".kind", object)
			values.Set(name+".id", freeID(values, object))
		}
	case "rule":
		rule, cause := value.Parse([]byte(object), limit.DocumentMaxLevels)
		if cause != nil || !rule.Is(value.Object) {
			return "", fault.Malformed.Errorf("that is no rule")
		}
		return add(values, &rule, "", tools)
	case "more":
		return grow(values, object)
	case "nest":
		if level(object)+1 >= limit.FormMaxLevels {
			return "", fault.TooLarge.Errorf("a form has a limit of %d groups within each other", limit.FormMaxLevels)
		} else if name, err = grow(values, object); err == nil {
			values[name+".members"] = []string{"1", "2"}
			values.Set(name+".operator", "OR")
		}
	case "drop":
		dot := strings.LastIndexByte(object, '.')
		name = object[:max(dot, 0)]
		values[name+".members"] = slices.DeleteFunc(values[name+".members"], func(number string) bool { return number == object[dot+1:] })
	}
	return name, err
}

// grow adds a member, and returns its name.
func grow(values url.Values, parent string) (string, error) {
	numbers, last := values[parent+".members"], 0
	if len(numbers) >= limit.FormMaxRules {
		return "", errTooMany
	}
	for _, number := range numbers {
		n, _ := strconv.Atoi(number)
		last = max(last, n)
	}
	values.Add(parent+".members", strconv.Itoa(last+1))
	return parent + "." + strconv.Itoa(last+1), nil
}

func freeID(values url.Values, kind string) string {
	names := members(values, rules)
	for n := 1; ; n++ {
		if id := kind + "-" + strconv.Itoa(n); !slices.ContainsFunc(names, func(name string) bool { return values.Get(name+".id") == id }) {
			return id
		}
	}
}
