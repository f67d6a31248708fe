package limit

// Reading how full the collective limits are.
const (
	BudgetMaxGroups = 5       // shown for one limit
	TurnMaxGroups   = 100_000 // copied in one turn of the gate's loop, unless one counter has more
)
