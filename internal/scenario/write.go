package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// Write returns a suite as a scenario file, which names the policy by path and has its schemas written in.
func Write(p *evaluator.Policy, path string, suite *evaluator.Suite) string {
	var steps, out strings.Builder
	agents, stateful, leftSomething := map[string][]string{}, evaluator.NewSet(p).Lookback() > 0, false
	for _, play := range suite.Plays {
		if len(play) > 1 && steps.Len() > 0 {
			steps.WriteString("\n")
		}
		w := playWriter{shadow: p.Shadow(), agents: agents, moved: map[string][]string{}}
		for i := range play {
			fmt.Fprintf(&steps, "  - %s\n", source.Flow(w.step(&play[i], i == 0 && leftSomething)))
		}
		leftSomething = stateful || w.now != 0 || len(w.moved) > 0 || play[0].BreakGlass != ""
	}

	out.WriteString("# Written by `writ test --generate`. Each step expects what the policy does now: read it for what you did not mean.\n")
	for _, u := range suite.Unfired {
		fmt.Fprintf(&out, "# Not tested in full: %s (%s).\n", source.FlowText(u.RuleID), u.Why)
	}
	fmt.Fprintf(&out, "policies: [%s]\n", source.FlowText(path))
	for i, name := range p.Tools().Names() {
		fmt.Fprintf(&out, "%s  - %s\n", map[int]string{0: "tools:\n"}[i], source.Flow(definition(p, name)))
	}
	for i, agent := range slices.Sorted(maps.Keys(agents)) {
		fmt.Fprintf(&out, "%s  %s: {departments: %s}\n", map[int]string{0: "agents:\n"}[i], source.FlowText(agent), source.Flow(textList(agents[agent])))
	}
	return out.String() + "steps:\n" + steps.String()
}

func definition(p *evaluator.Policy, name string) *value.Value {
	tool, v := p.Tools().Get(name), &value.Value{Kind: value.Object}
	v.Set("name", value.Text(name))
	v.Set("inputSchema", parsed(string(tool.Schema)))
	if tool.Contained {
		v.Set("annotations", parsed(`{"readOnlyHint":true,"openWorldHint":false}`))
	}
	return v
}

func parsed(json string) value.Value {
	v, _ := value.Parse([]byte(json), limit.DocumentMaxLevels) // Writ wrote it
	return v
}

func textList(words []string) *value.Value {
	list := &value.Value{Kind: value.List}
	for _, word := range words {
		list.Items = append(list.Items, value.Text(word))
	}
	return list
}

type playWriter struct {
	shadow bool
	agents map[string][]string // as the file sets them
	moved  map[string][]string // by this play
	now    float64
}

func (w *playWriter) step(s *evaluator.Step, reset bool) *value.Value {
	v, call := &value.Value{Kind: value.Object}, parsed(string(s.Call))
	if s.Name != "" {
		v.Set("name", value.Text(s.Name))
	}
	if reset {
		v.Set("reset", parsed("true"))
	}
	number := func(key string, n float64) { v.Set(key, parsed(strconv.FormatFloat(n, 'f', -1, 64))) }
	if s.At != w.now {
		number("at", s.At)
	}
	if w.now = s.At; s.Repeat > 1 {
		number("repeat", float64(s.Repeat))
	}
	if s.Every > 0 {
		number("every", s.Every)
		w.now = -1
	}
	v.Items = append(v.Items, call.Items...)
	if agent := call.Get("agent").Text; !s.Unset && w.moves(agent, s.Departments) {
		v.Set("departments", *textList(s.Departments))
	}
	if s.Case != nil {
		v.Set("case", parsed(string(s.Case)))
	}
	if s.Guards != nil {
		v.Set("guards", parsed(string(s.Guards)))
	}
	if s.BreakGlass != "" {
		v.Set("break_glass", value.Text(s.BreakGlass))
	}
	if w.shadow {
		v.Set("shadow_fired", *textList(s.Fired))
		return v
	}
	v.Set("expect", value.Text(s.Decision.String()))
	v.Set("fired", *textList(s.Fired))
	return v
}

// moves reports whether the agent is elsewhere. One that is new is set for the whole file.
func (w *playWriter) moves(agent string, departments []string) bool {
	if _, known := w.agents[agent]; !known {
		w.agents[agent] = departments
	}
	now, moved := w.moved[agent]
	if !moved {
		now = w.agents[agent]
	}
	if slices.Equal(now, departments) {
		return false
	}
	w.moved[agent] = departments
	return true
}
