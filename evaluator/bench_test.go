package evaluator_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/schemas"
)

// busyDesk has five typed rules for each of its tools, and one rule for all calls. A tenth of the
// calls break a rule.
func busyDesk(b *testing.B, toolCount int) (*desk, []*events.Call) {
	pay, tools := registry(b, paySchema).Get("pay"), schemas.Registry{}
	var text strings.Builder
	text.WriteString("- {type: metadata, decision: block, conditions: {field: forbidden, operator: exists}}\n")
	for i := range toolCount {
		tool := *pay
		tool.Name = fmt.Sprint("tool", i)
		tools.Put(&tool)
		for _, condition := range []string{
			`field: amount, operator: ">=", value: 900, currency: SAR`, `field: currency, operator: not_in, value: [SAR, AED]`,
			`field: payee.iban, operator: starts_with, value: XX`, `field: tags, operator: contains_any, value: [a, b]`, `field: urgent, operator: "==", value: true`,
		} {
			fmt.Fprintf(&text, "- {type: argument, tool: %s, decision: block, conditions: {%s}}\n", tool.Name, condition)
		}
	}
	calls := make([]*events.Call, 1000)
	for i := range calls {
		calls[i] = newCall(b, "a", "", fmt.Sprint("tool", i%toolCount),
			fmt.Sprintf(`{"arguments":{"amount":%d.25,"currency":"SAR","payee":{"iban":"SA03%d"},"tags":["x"],"urgent":false}}`, i, i))
	}
	return newDesk(compileWith(b, tools, text.String())), calls
}

func BenchmarkDecide(b *testing.B) {
	for _, c := range []struct {
		name         string
		tools, calls int
	}{{"10 rules", 2, 1000}, {"100 rules", 20, 1000}, {"100 rules, all allowed", 20, 900}} {
		b.Run(c.name, func(b *testing.B) {
			d, calls := busyDesk(b, c.tools)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				d.judge(calls[i%c.calls])
			}
		})
	}
}

func BenchmarkDecideAndCountADepartment(b *testing.B) {
	d := newDesk(compile(b, `{type: sequence, decision: block,
		conditions: {mode: sum, tool: pay, field: amount, max_sum: 1e9, window_seconds: 60, scope: department}}`))
	calls := make([]*events.Call, 1000)
	for i := range calls {
		calls[i] = newCall(b, fmt.Sprint("agent", i), "", "pay", `{"amount":12.5}`)
		d.at.Roster.Set(calls[i].AgentID, []string{fmt.Sprint("department", i%10)})
	}
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		d.at.Time = d.at.Time.Add(time.Millisecond)
		if d.decide(calls[i%len(calls)]); i%len(calls) == 0 {
			d.memory.Forget(d.at.Time)
		}
	}
}
