package workspace

import (
	"context"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
)

// Budgets are the enforced limits that count or add up: by policy, then in the order of its rules.
type Budgets struct {
	Budgets []Budget `json:"budgets"`
}

// A Budget is how full one of them is, and a BudgetGroup how full for one group.
type (
	Budget      = evaluator.Budget
	BudgetGroup = evaluator.BudgetGroup
)

const budgetsMaxRestarts = 8

// Budgets copies the counters in the gate's loop, large ones in a turn each, and ranks their groups outside it.
// Like a call, it waits for a new counter to be filled.
func (w *Workspace) Budgets(ctx context.Context, c *Caller) (*Budgets, error) {
	type turn struct {
		set     *evaluator.Set
		budgets func() []Budget
		next    int
	}
	list, last := new(Budgets), turn{}
	for fills, restarts := 0, 0; restarts <= budgetsMaxRestarts; {
		from := last.next
		t, err := run(ctx, w, c, func(tx *gate.Tx) (t turn, _ error) {
			t.set = tx.State.Set()
			t.budgets, t.next = tx.State.Budgets(tx.Time, from)
			return t, nil
		})
		switch {
		case err != nil:
			return nil, err
		case from > 0 && t.set != last.set:
			list.Budgets, last, restarts = nil, turn{}, restarts+1
		case t.budgets == nil:
			if err := w.fill(ctx, fills); err != nil {
				return nil, err
			}
			fills++
		default:
			if list.Budgets, last = append(list.Budgets, t.budgets()...), t; t.next == 0 {
				return list, nil
			}
		}
	}
	return nil, fault.Overloaded.Errorf("the policies keep changing while their limits are read: try again shortly")
}
