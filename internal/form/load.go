package form

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// Load returns the fields for a mandate's normal form. notes are about its rules, by their ids.
// What the fields would not write again exactly is kept as YAML.
func Load(normal []byte, notes map[string]string, tools schemas.Registry) (url.Values, error) {
	mandate, err := value.Parse(normal, limit.DocumentMaxLevels)
	if err != nil {
		return nil, err
	}
	values, rest := url.Values{}, value.Value{Kind: value.Object}
	for _, member := range mandate.Items {
		switch {
		case member.Key == "rules":
			for i := range member.Items {
				if _, err := add(values, &member.Items[i], notes[member.Items[i].Get("id").Text], tools); err != nil {
					return nil, err
				}
			}
		case slices.Contains([]string{"id", "description", "departments", "agents", "mode"}, member.Key) && oneLine(&member):
			flatten(values, "", &member)
		default:
			rest.Items = append(rest.Items, member)
		}
	}
	values.Set("rest", block(&rest))
	return values, nil
}

// oneLine reports whether a browser would give back each text in v as it is.
func oneLine(v *value.Value) bool {
	return !strings.ContainsFunc(v.Text, unicode.IsControl) && !slices.ContainsFunc(v.Items, func(item value.Value) bool { return !oneLine(&item) })
}

// add returns the name of the new rule.
func add(values url.Values, rule *value.Value, note string, tools schemas.Registry) (string, error) {
	name, err := grow(values, rules)
	if err != nil {
		return "", err
	}
	fields := fieldsOf(name, rule)
	if len(values)+len(fields) > limit.FormMaxFields {
		return "", errTooMany
	}
	if _, again := newBuilder(fields, tools).card(name); again.Fingerprint() != rule.Fingerprint() || !oneLine(rule) {
		fields = url.Values{name + ".kind": {raw.Name}, name + ".yaml": {block(rule)}}
	}
	maps.Copy(values, fields)
	values.Set(name+".note", note)
	return name, nil
}

func fieldsOf(name string, rule *value.Value) url.Values {
	values, prefix, conditions := url.Values{}, name+".", rule.Get("conditions")
	for i := range rule.Items {
		flatten(values, prefix, &rule.Items[i])
	}
	kind := raw
	if i := slices.IndexFunc(Kinds, func(k *Kind) bool { return k.ruleType == values.Get(prefix+"type") }); conditions.Get("steps") != nil {
		kind = kindNamed("sequence")
	} else if i >= 0 {
		kind = Kinds[i]
	}
	values.Set(prefix+"kind", kind.Name)

	switch {
	case conditions == nil:
	case conditions.Get("rules") != nil:
		flattenCondition(values, name+firstGroup, conditions)
	case conditions.Get("operator") != nil:
		values.Set(name+firstGroup+".members", "1")
		flattenCondition(values, name+firstGroup+".1", conditions)
	default:
		for i := range conditions.Items {
			flatten(values, prefix, &conditions.Items[i])
		}
		if seconds, err := strconv.ParseInt(values.Get(prefix+"window_seconds"), 10, 64); err == nil {
			u := units[slices.IndexFunc(units, func(u unit) bool { return seconds%u.seconds == 0 })]
			values.Set(prefix+"window", strconv.FormatInt(seconds/u.seconds, 10))
			values.Set(prefix+"period", u.name)
		}
	}
	return values
}

func flattenCondition(values url.Values, name string, condition *value.Value) {
	operator := condition.Get("operator")
	for _, member := range condition.Items {
		switch {
		case member.Key == "rules":
			for i := range member.Items {
				values.Add(name+".members", strconv.Itoa(i+1))
				flattenCondition(values, name+"."+strconv.Itoa(i+1), &member.Items[i])
			}
		case member.Key == "value" && len(member.Items) == 2 && operator != nil && strings.HasSuffix(operator.Text, "between"):
			values.Set(name+".value", member.Items[0].Text)
			values.Set(name+".high", member.Items[1].Text)
		default:
			flatten(values, name+".", &member)
		}
	}
}

func flatten(values url.Values, prefix string, member *value.Value) {
	if member.Is(value.Scalar) {
		values.Set(prefix+member.Key, member.Text)
	} else if member.Is(value.List) {
		values[prefix+member.Key+several] = texts(member)
	}
}

func texts(list *value.Value) (items []string) {
	for i := range list.Items {
		if item := &list.Items[i]; item.Is(value.List) {
			items = append(items, Join(texts(item)))
		} else {
			items = append(items, item.Text)
		}
	}
	return items
}

var errTooMany = fault.TooLarge.Errorf("a form has a limit of %d rules, of as many conditions in a group, and of %d fields: keep a larger mandate in a file, and ratify it with `writ ratify`", limit.FormMaxRules, limit.FormMaxFields)
