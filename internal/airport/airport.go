// Package airport makes up the traffic of the example airport.
package airport

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

// An Agent is one of the airport's.
type Agent struct{ ID, Department, Zone string }

// Climate are the agents that each keep one zone comfortable. The first four share a terminal.
var Climate = []Agent{
	{"hvac-a1", "terminal-a", "check-in"}, {"hvac-a2", "terminal-a", "security"}, {"hvac-a3", "terminal-a", "gates"}, {"hvac-a4", "terminal-a", "baggage"},
	{"hvac-b1", "terminal-b", "check-in"}, {"hvac-b2", "terminal-b", "gates"},
}

// Payments pays the suppliers.
var Payments = Agent{ID: "payments", Department: "finance"}

var suppliers = []string{"catering", "cleaning", "de-icing", "fuel"}

// Days is the length of the history.
const Days = 7

const day = 24 * time.Hour

type call struct {
	at                     time.Duration
	agent, tool, arguments string
}

// History returns, as JSON Lines, the calls of the days before the UTC date of end. It is the same
// for every end, but for the dates.
func History(end time.Time) []byte {
	random := rand.New(rand.NewPCG(7, 433))
	within := func(d time.Duration) time.Duration {
		return time.Duration(random.Int64N(int64(d/time.Second))) * time.Second
	}
	var calls []call
	adjust := func(at time.Duration, a Agent, way string) {
		calls = append(calls, call{at, a.ID, "hvac_setpoint_" + way, fmt.Sprintf(`{"zone":%q,"degrees":%g}`, a.Zone, float64(1+random.IntN(3))/2)})
	}
	pay := func(at time.Duration, amount float64, currency, supplier string) {
		calls = append(calls, call{at, Payments.ID, "payment", fmt.Sprintf(`{"amount":%.2f,"currency":%q,"supplier":%q}`, amount, currency, supplier)})
	}

	for midnight := time.Duration(0); midnight < Days*day; midnight += day {
		for _, a := range Climate {
			for range 6 {
				at := midnight + 5*time.Hour + within(18*time.Hour)
				calls = append(calls, call{at, a.ID, "hvac_read_zone", fmt.Sprintf(`{"zone":%q}`, a.Zone)})
				adjust(at+4*time.Second, a, []string{"raise", "lower"}[random.IntN(2)])
			}
		}
		for range 5 {
			pay(midnight+8*time.Hour+within(9*time.Hour), float64(20_000+random.IntN(1_800_000))/100, "EUR", suppliers[random.IntN(len(suppliers))])
		}
	}
	// On two afternoons a crowd fills one terminal, and its agents all answer it at once.
	for _, afternoon := range []time.Duration{2*day + 14*time.Hour, 5*day + 16*time.Hour} {
		for range 6 {
			for _, a := range Climate[:4] {
				adjust(afternoon+within(8*time.Minute), a, "lower")
			}
		}
	}
	pay(3*day+11*time.Hour+7*time.Minute, 184_500, "EUR", "fuel")
	pay(6*day+9*time.Hour+42*time.Minute, 24_000, "GBP", "de-icing")

	slices.SortStableFunc(calls, func(a, b call) int { return int((a.at - b.at) / time.Second) })
	start := end.UTC().Truncate(day).Add(-Days * day)
	var lines []byte
	for _, c := range calls {
		lines = fmt.Appendf(lines, `{"time":%q,"agent":%q,"tool":%q,"arguments":%s}`+"\n", start.Add(c.at).Format(time.RFC3339), c.agent, c.tool, c.arguments)
	}
	return lines
}
