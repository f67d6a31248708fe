package mandate

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/zone"
)

func (c *compiler) temporalRule(v *value.Value, r *rule.Rule) {
	conditions := c.gather(v, "a rule of type temporal", "blocked_hours", "blocked_days", "timezone")
	if conditions == nil {
		return
	}
	errors := len(c.Errors)
	s := &rule.Schedule{Zone: c.zone(conditions)}
	s.Hours = c.numbers(conditions, "blocked_hours", c.hour)
	s.Days = c.numbers(conditions, "blocked_days", c.day)
	if len(s.Hours)+len(s.Days) == 0 && len(c.Errors) == errors {
		c.Errorf(conditions, "empty_list", "a rule of type temporal needs blocked_hours or blocked_days")
	}
	r.During = s
}

// numbers reads a list whose order means nothing.
func (c *compiler) numbers(object *value.Value, key string, read func(*value.Value) int64) (numbers []int) {
	v := object.Get(key)
	if v == nil {
		return nil
	}
	if !v.Is(value.List) {
		*v = value.Value{Kind: value.List, Key: key, Line: v.Line, Items: []value.Value{*v}}
	}
	for _, item := range v.Items {
		item.Key = "an entry in " + key
		numbers = append(numbers, int(read(&item)))
	}
	numbers, v.Items = slices.Compact(slices.Sorted(slices.Values(numbers))), nil
	for _, n := range numbers {
		v.Items = append(v.Items, value.Int(int64(n)))
	}
	if len(numbers) == 0 {
		object.Delete(key)
	}
	return numbers
}

// hour also reads 08 and 08:00, which YAML gives as text.
func (c *compiler) hour(v *value.Value) int64 {
	if n, err := strconv.ParseInt(strings.TrimSuffix(v.Text, ":00"), 10, 64); err == nil && v.Is(value.String) {
		v.Kind, v.Text = value.Number, strconv.FormatInt(n, 10)
	}
	if v.Is(value.String) && strings.Contains(v.Text, "-") {
		c.Errorf(v, "bad_value", "%s is no hour: list each one that is blocked, such as [22, 23, 0, 1] for 22:00 to 02:00", v.Show())
		return 0
	}
	return c.Whole(v, 0, 23)
}

func (c *compiler) day(v *value.Value) int64 {
	for day := int64(1); day <= 7; day++ {
		name := strings.ToLower(time.Weekday(day % 7).String())
		if word := value.Fold(v.Text); word == name || word == name[:3] || word == string(rune('0'+day)) {
			return day
		}
	}
	c.Errorf(v, "bad_value", "%s is not a day: write its name, or 1 for Monday to 7 for Sunday", v.Show())
	return 0
}

func (c *compiler) zone(object *value.Value) *time.Location {
	v := object.Get("timezone")
	if !c.Expect(v, value.String, "timezone") {
		return time.UTC
	}
	found, err := zone.Load(v.Text)
	if err != nil {
		c.Errorf(v, "bad_value", "%s", err)
		return time.UTC
	}
	if v.Text = found.String(); v.Text == "UTC" {
		object.Delete("timezone")
	}
	return found
}

// window reads window_seconds, or the period that stands in its place.
func (c *compiler) window(conditions *value.Value, t *rule.Tally) {
	period, seconds := conditions.Get("period"), conditions.Get("window_seconds")
	switch timezone := conditions.Get("timezone"); {
	case period == nil && seconds == nil:
		c.Errorf(conditions, "missing_key", "a limit needs window_seconds, or a period")
	case period != nil && seconds != nil:
		c.Errorf(period, "bad_value", "a limit has a period or window_seconds, not both")
	case period != nil:
		t.Period = &rule.Period{Unit: c.Choice(period, "day", "week", "month")}
		t.Period.Zone, t.WindowSeconds = c.zone(conditions), t.Period.MaxSeconds()
	case timezone != nil:
		c.Errorf(timezone, "bad_value", "timezone needs a period: window_seconds is the same in every zone")
	default:
		t.WindowSeconds = c.Whole(seconds, 1, limit.WindowMaxSeconds)
	}
}

// terms reads how long an escalation waits, and how long its approval does.
func (c *compiler) terms(document *value.Value) (resolve, use time.Duration) {
	v := document.Get("escalation")
	read := func(key string, usual time.Duration) time.Duration {
		if v.Get(key) != nil {
			if given := time.Duration(c.Whole(v.Get(key), 1, limit.EscalationMaxSeconds)) * time.Second; given != usual {
				return given
			}
			v.Delete(key)
		}
		return usual
	}
	if c.Expect(v, value.Object, "escalation") {
		c.Keys(v, "escalation", "resolve_within_seconds", "use_within_seconds")
	}
	resolve, use = read("resolve_within_seconds", limit.EscalationResolveWait), read("use_within_seconds", limit.EscalationUseWait)
	if v.Is(value.Object) && len(v.Items) == 0 {
		document.Delete("escalation")
	}
	return resolve, use
}
