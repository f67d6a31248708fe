package bundle

import (
	"slices"
	"testing"

	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/schemas"
)

func FuzzFolder(f *testing.F) {
	const mandate = `{id: cap, departments: [support], rules: [{type: argument, tool: pay, decision: block, conditions: {field: amount, operator: ">", value: 5}}]}`
	f.Add("departments.yaml", "agents: [cy]\ndepartments:\n  support: [ada, bo]\n  sales: [bo]\n  empty:\n")
	f.Add("tools/more.json", `{"tools":[{"name":"PAY","inputSchema":{"type":"object"}}]}`)
	f.Add("again.yaml", mandate)
	f.Add("tests/cap.yaml", "policies: ../cap.yaml\nsteps: []")
	f.Fuzz(func(t *testing.T, name, text string) {
		files := map[string]string{"cap.yaml": mandate, "tools/pay.json": `{"properties":{"amount":{"type":"number"}}}`}
		files[name] = text
		b, err := Read(&Folder{Files: files})
		if err != nil {
			return
		}
		tools := schemas.Registry{}
		for _, tool := range b.Tools {
			tools.Put(tool)
		}
		if _, err := b.Compile(tools); err != nil {
			if found := source.ErrorsIn(err); len(found) == 0 || slices.ContainsFunc(found, func(d source.Diagnostic) bool { return d.Line < 1 }) {
				t.Fatalf("an error has no place: %v", err)
			}
		} else if b.Roster != nil {
			for agent, departments := range b.Roster.Agents {
				for i, department := range departments {
					if !b.Roster.Departments[department] || slices.Index(departments, department) != i {
						t.Fatalf("%q is in %q, of %v", agent, departments, b.Roster.Departments)
					}
				}
			}
		}
	})
}
