package cli

import (
	"strconv"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/projector"
)

func (a *app) queryCommand() *cobra.Command {
	cmd := command("query SQL", "Run a SELECT on the views events, decisions, findings, receipts and outcomes", func(args []string) error {
		name, err := a.openHere("query")
		if err != nil {
			return err
		}
		w, err := a.node.Open(a.ctx, name)
		if err != nil {
			return err
		}
		result, err := w.Query(a.ctx, workspace.SystemUser(userName()), args[0])
		if a.bar.clear(); err != nil {
			return err
		}
		return a.showOwn(result, func() { a.showQuery(result) })
	})
	cmd.Long = cmd.Short + `.

"SELECT * FROM decisions LIMIT 1" shows a view's columns. The arguments are JSON. On SQLite:

  writ query "SELECT agent_id, sum(arguments ->> 'amount') FROM decisions GROUP BY 1"`
	return cmd
}

func (a *app) showQuery(result *projector.Table) {
	t := newTable(result.Columns...)
	for _, row := range result.Rows {
		for i, cell := range row {
			switch cell := cell.(type) {
			case nil:
				row[i] = dim("NULL")
			case int64:
				row[i] = styled{text: strconv.FormatInt(cell, 10), number: true}
			case float64:
				row[i] = styled{text: strconv.FormatFloat(cell, 'f', -1, 64), number: true}
			}
		}
		t.add(row...)
	}
	a.out.table(t)
}
