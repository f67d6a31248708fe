package window

import (
	"math"

	"github.com/writ-ledger/writ/internal/value"
)

// amounts is a queue that holds an everyday amount in 8 bytes, with no pointer for the collector to follow.
type amounts struct {
	millionths []int64
	others     map[int64]value.Decimal // by place, counted from the first that was ever in the queue
	gone       int64
}

const elsewhere = math.MinInt64 // no everyday amount is so low

func (a *amounts) at(i int) value.Decimal {
	if n := a.millionths[i]; n != elsewhere {
		return value.FromMillionths(n)
	}
	return a.others[a.gone+int64(i)]
}

func (a *amounts) push(amount value.Decimal) {
	n, everyday := value.Millionths(amount)
	if !everyday {
		if a.others == nil {
			a.others = map[int64]value.Decimal{}
		}
		n, a.others[a.gone+int64(len(a.millionths))] = elsewhere, amount
	}
	a.millionths = append(a.millionths, n)
}

func (a *amounts) keep(from, to int) {
	for _, dropped := range [...][2]int{{0, from}, {to, len(a.millionths)}} {
		for i := dropped[0]; i < dropped[1] && len(a.others) > 0; i++ {
			delete(a.others, a.gone+int64(i))
		}
	}
	a.millionths, a.gone = a.millionths[from:to], a.gone+int64(from)
}
