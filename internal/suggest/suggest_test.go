package suggest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

func TestWhatADraftStops(t *testing.T) {
	past := shop()
	past.add(9, "till-0", "s0", "pay", `{"amount":900,"currency":"EUR"}`)
	past[len(past)-1].Decision, past[len(past)-1].WentAhead = events.Block, false
	f := past.fit(t, Options{Margin: DefaultMargin})
	if fired := f.fired(shop()); fired != "" || len(f.Warnings) > 0 || !strings.Contains(f.YAML(nil), `Registered and never called: "close_account"`) {
		t.Fatalf("on its own history, %q fire:\n%s", fired, f.YAML(nil))
	}
	for call, want := range map[string]string{
		`pay {"amount":500,"currency":"EUR","order_id":999999,"memo":"new","speed":"FAST","share":1}`: "",

		`pay {"amount":501,"currency":"EUR"}`:                     "pay-amount-eur-max", // 397 and a quarter; the blocked 900 taught nothing
		`pay {"amount":70000,"currency":"JPY"}`:                   "",
		`pay {"amount":596000,"currency":"JPY"}`:                  "pay-amount-jpy-max",
		`pay {"amount":-1,"currency":"EUR"}`:                      "pay-amount-eur-min",
		`pay {"amount":1,"currency":"USD"}`:                       "pay-currency-values",
		`pay {"amount":1,"currency":"EUR","speed":"now"}`:         "pay-speed-values",
		`pay {"amount":1,"currency":"EUR","force":true}`:          "pay-force-values",
		`pay {"amount":1,"currency":"EUR","share":1.1}`:           "pay-share-max",
		`pay {"amount":1,"currency":"EUR","lines":[{"count":5}]}`: "pay-lines-count-max",
		`pay {"amount":1,"currency":"EUR","lines":[{},{},{},{}]}`: "pay-lines-length",
		`pay {"amount":90000}`:                                    "pay-amount-without-currency",
		`close_account {}`:                                        "tools/used",
		`Bash {"command":"ls"}`:                                   "tools/used",
		`HAND_OVER {}`:                                            "",
	} {
		var h history
		tool, arguments, _ := strings.Cut(call, " ")
		if h.add(0, "till-9", "new", tool, arguments); f.fired(h) != want {
			t.Errorf("%s fires %q, not %q", call, f.fired(h), want)
		}
	}

	var session, sessions history
	for i := range 20 {
		session.add(3000*i, "till-0", "new", "hand_over", "{}")
		sessions.add(i, "till-0", fmt.Sprint("new", i), "hand_over", "{}")
	}
	if f.fired(session) != "hand_over-per-session" || !strings.Contains(f.fired(sessions), "hand_over-per-agent-minute") {
		t.Errorf("a long session fires %q, and a burst %q", f.fired(session), f.fired(sessions))
	}
}

func TestDepartments(t *testing.T) {
	var past, swarm, astray history
	roster := map[string][]string{"clerk": {"books"}, "loner": nil}
	for i := range 200 {
		agent := fmt.Sprint("vent-", i%10)
		roster[agent] = []string{"climate"}
		past.add(1800*i, agent, "", "cool", `{"by":1}`)
		past.add(1800*i, "clerk", "", "hand_over", "{}")
	}
	for i := range 10 {
		swarm.add(i, fmt.Sprint("vent-", i), "", "cool", `{"by":1}`)
	}
	astray.add(0, "vent-1", "", "hand_over", "{}")
	f := past.fit(t, Options{Margin: DefaultMargin, Roster: roster})
	if !strings.Contains(f.fired(swarm), "cool-per-climate-10-minutes") || f.fired(astray) != "tools/used-by-climate" || f.fired(past) != "" {
		t.Errorf("a swarm fires %q, and another department's tool %q", f.fired(swarm), f.fired(astray))
	}

	for i := range 200 {
		past.add(3600*(i/20)+i%20, "loner", "", "cool", `{"by":1}`)
	}
	if f = past.fit(t, Options{Roster: roster}); f.fired(past) != "" {
		t.Errorf("a department's limit stops what an agent in none has always done: %s", f.fired(past))
	}
	if f = past.fit(t, Options{Roster: roster, Departments: []string{"books"}}); f.Learnt != 200 || f.fired(past) != "" || strings.Contains(f.YAML(nil), "cool") {
		t.Errorf("a draft for one department:\n%s", f.YAML(nil))
	}
}

// With no margin, any slip in a measure or in the YAML stops a call or fails to compile.
func TestADraftOfAnyHistoryCompilesAndStopsNoneOfIt(t *testing.T) {
	words := []string{"a", "A ", "a b", "a-b", "no", "010", "x*", "p,q", "a.b[]", `back\slash`, "#: {", "'\"", "l\nid: x", "\u2028\u202e", "ß", "\x00\x1b[0m", "%s", "<<", "currency", "amount", strings.Repeat("é", 120)}
	numbers := []string{"0", "-0", "7", "0.000000001", "-12.5", "9007199254740993", "1e30", "3.0"}
	for seed := range uint64(len(words)) {
		random := rand.New(rand.NewPCG(seed, 0))
		word := func(among int) string { return words[(int(seed)+random.IntN(among))%len(words)] }
		var argument func(key string, depth int) value.Value
		argument = func(key string, depth int) value.Value {
			switch kind := (len(key) + int(seed) + random.IntN(50)/49) % 5; {
			case kind == 0 || key == "currency":
				return value.Text(word(3))
			case kind == 1 && depth < 2:
				return value.Value{Kind: value.List, Items: []value.Value{argument("", depth+1), argument("", depth+1)}[:random.IntN(3)]}
			case kind == 2 && depth < 2 || depth == 0:
				object := value.Value{Kind: value.Object}
				for _, key := range []string{word(4), word(4), []string{"", "currency"}[random.IntN(2)]} {
					object.Set(key, argument(key, depth+1))
				}
				return object
			}
			return value.Value{Kind: value.Number, Text: numbers[random.IntN(len(numbers))]}
		}
		var h history
		roster := map[string][]string{word(1): {word(1)}, word(3): {word(1), word(3) + "2"}}
		for second, i := 0, 0; i < 300; i++ {
			second += []int{0, 1, 59, 600, 3599, 40_000}[random.IntN(6)]
			arguments := argument("xx", 0)
			h.add(second, word(4), []string{"", word(9)}[random.IntN(2)], word(3), "%s", arguments.AppendJSON(nil))
		}
		o := Options{ID: "id" + word(1) + ".", Roster: roster, KeepOutliers: true}
		f := h.fit(t, o)
		if fired := f.fired(h); fired != "" || f.policy.ID() != o.ID || len(f.policy.Rules()) != len(f.Rules) {
			t.Fatalf("seed %d: %q fire:\n%s", seed, fired, f.YAML(nil))
		}
		o.Margin, o.KeepOutliers = DefaultMargin, false
		if text := h.fit(t, o).YAML(nil); text != h.fit(t, o).YAML(nil) || strings.ContainsAny(text, "\x00\x1b\u2028\u202e") {
			t.Fatalf("seed %d: the draft changes from run to run, or has a control character:\n%s", seed, text)
		}
	}
}

func TestHeadroom(t *testing.T) {
	d := Draft{options: Options{Margin: DefaultMargin}}
	for _, c := range []struct {
		size          string
		samples, room int64
		want          string
	}{{"17867.5", 50, 0, "23000"}, {"0.013", 50, 0, "0.017"}, {"0", 50, 0, "0"}, {"1", 50, 2, "3"}, {"9", 50, 1, "12"}, {"80", 50, 1, "100"}, {"80", 5, 1, "160"}} {
		size, _ := value.ParseDecimal(c.size)
		if got := d.above(size, c.samples, c.room).String(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
