package airport

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"time"
)

// Live yields calls without end, each with the pause before it. Agents mostly read, so a terminal's
// budget fills slowly. Now and then a crowd has terminal A ask for more than is left.
func Live() iter.Seq2[time.Duration, string] {
	return func(yield func(time.Duration, string) bool) {
		random := rand.New(rand.NewPCG(7, 434))
		for n := 0; ; n++ {
			a, pause := Climate[random.IntN(len(Climate))], time.Duration(500+random.IntN(1500))*time.Millisecond
			tool, arguments := "hvac_read_zone", fmt.Sprintf(`{"zone":%q}`, a.Zone)
			switch crowd := n%240 >= 4 && n%240 < 18; {
			case crowd:
				a, pause = Climate[n%4], pause/4
				tool, arguments = "hvac_setpoint_lower", fmt.Sprintf(`{"zone":%q,"degrees":1}`, a.Zone)
			case n%25 == 2:
				a, tool, arguments = Climate[4+n%2], "hvac_setpoint_raise", fmt.Sprintf(`{"zone":%q,"degrees":0.5}`, Climate[4+n%2].Zone)
			case n%60 == 20:
				a, tool, arguments = Payments, "payment", fmt.Sprintf(`{"amount":%d,"currency":"EUR","supplier":"fuel"}`, 30_000+random.IntN(90_000))
			case n%9 == 1:
				a, tool = Payments, "payment"
				arguments = fmt.Sprintf(`{"amount":%d,"currency":"EUR","supplier":%q}`, 200+random.IntN(18_000), suppliers[random.IntN(len(suppliers))])
			}
			if !yield(pause, fmt.Sprintf(`{"agent":%q,"session":"shift-%d","tool":%q,"arguments":%s}`, a.ID, 1+n/240, tool, arguments)) {
				return
			}
		}
	}
}
