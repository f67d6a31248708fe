package window

import (
	"math/rand/v2"
	"testing"

	"github.com/writ-ledger/writ/internal/value"
)

func TestAmountsAreAQueueOfAnySize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var queue amounts
	var model []value.Decimal
	for range 2000 {
		if amount, _ := value.ParseDecimal([]string{"0", "12.5", "-3", "1e30", "0.0000001"}[random.IntN(5)]); random.IntN(4) > 0 {
			queue.push(amount)
			model = append(model, amount)
		} else if len(model) > 4 {
			from, to := random.IntN(3), len(model)-random.IntN(3)
			queue.keep(from, to)
			model = model[from:to]
		}
	}
	for i, want := range model {
		if got := queue.at(i); got.Cmp(want) != 0 {
			t.Fatalf("amount %d is %s, not %s", i, got, want)
		}
	}
	if queue.keep(0, 0); len(model) < 100 || len(queue.others) > 0 {
		t.Errorf("of %d amounts, %d were not let go", len(model), len(queue.others))
	}
}
