// Command bench runs Writ and its peers on the same rules and calls, checks that all give the same
// verdicts, and prints how their speeds compare. Only ratios within one run mean anything.
//
// It is a module of its own, so that no peer enters Writ's go.mod.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"strings"
	"time"
)

// A bench is one run.
type bench struct {
	writ, opa string // the programs
	dir       string // scratch
	rounds    int
	spell     time.Duration // of load on a server, in one round
	calls     int           // in the larger history
	events    int           // in the longer ledger
	soak      time.Duration // of an overload

	kafka          string
	clickhouse     string // a DSN
	warehouseCalls int
}

func main() {
	log.SetFlags(0)
	if len(os.Args) > 2 && os.Args[1] == measureWord {
		if err := measureChild(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	if len(os.Args) > 2 && os.Args[1] == readWord {
		if err := readWarehouse(os.Args[2:]); err != nil {
			log.Fatal(err)
		}
		return
	}
	if len(os.Args) == 2 && os.Args[1] == toolsWord {
		if err := serveTools(); err != nil {
			log.Fatal(err)
		}
		return
	}
	if len(os.Args) == 4 && os.Args[1] == bareWord {
		log.Fatal(serveBare(os.Args[2], os.Args[3]))
	}
	var b bench
	flag.IntVar(&b.events, "events", 10_000_000, "the events in the longer ledger, for the part restart")
	flag.DurationVar(&b.soak, "soak", time.Minute, "how long the part overload lasts")
	flag.StringVar(&b.kafka, "kafka", os.Getenv("WRIT_KAFKA"), "Kafka's brokers, for the parts intake and takeover")
	flag.StringVar(&b.clickhouse, "clickhouse", os.Getenv("WRIT_CLICKHOUSE"), "the DSN of a ClickHouse server, for those and the part warehouse")
	flag.IntVar(&b.warehouseCalls, "warehouse-calls", 10_000_000, "the calls in ClickHouse")
	flag.StringVar(&b.writ, "writ", "writ", "the writ program")
	flag.StringVar(&b.opa, "opa", "opa", "the opa program")
	flag.IntVar(&b.rounds, "rounds", 5, "how often each side is measured, in turn")
	flag.DurationVar(&b.spell, "spell", 5*time.Second, "how long a server is loaded in one round")
	flag.IntVar(&b.calls, "calls", 1_000_000, "the calls in the larger history")
	only := flag.String("only", "decide,limit,serve,single,gateway,hook,scale,sweep,console,evidence,overload,restart,intake,takeover,warehouse", "the parts to run")
	flag.Parse()
	for _, entry := range os.Environ() { // each part says outright what its commands work on
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "WRIT_") {
			_ = os.Unsetenv(name)
		}
	}
	if err := b.run(strings.Split(*only, ",")); err != nil {
		log.Fatal("bench: ", err)
	}
}

func (b *bench) run(names []string) (err error) {
	if b.dir, err = os.MkdirTemp("", "writ-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	parts := map[string]func() error{
		"decide": b.decide, "limit": b.limit, "serve": b.serve, "single": b.single, "overload": b.overload, "restart": b.restart,
		"gateway": b.gateway, "hook": b.hook, "scale": b.scale, "sweep": b.sweep, "console": b.console,
		"evidence": b.evidence, "intake": b.intake, "takeover": b.takeover, "warehouse": b.warehouse,
	}
	for _, name := range names {
		if parts[name] == nil {
			return fmt.Errorf("there is no part %q", name)
		}
		if err := parts[name](); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// A series is one figure from each round.
type series []float64

func (s series) median() float64 { return slices.Sorted(slices.Values(s))[len(s)/2] }

// over divides round by round, so that a slow spell of the machine hits both sides.
func (s series) over(other series) (ratios series) {
	for i := range s {
		ratios = append(ratios, s[i]/other[i])
	}
	return ratios
}

func (s series) String() string {
	return fmt.Sprintf("%5.2f× (%.2f to %.2f)", s.median(), slices.Min(s), slices.Max(s))
}

func atLeast(what string, ratios series, target float64) {
	fmt.Printf("  %-46s %s  target ≥ %g: %s\n", what, ratios, target, outcome(ratios.median() >= target))
}

func atMost(what string, ratios series, target float64) {
	fmt.Printf("  %-46s %s  target ≤ %g: %s\n", what, ratios, target, outcome(ratios.median() <= target))
}

func aside(what string, ratios series) { fmt.Printf("  %-46s %s\n", what, ratios) }

func outcome(met bool) string {
	if met {
		return "met"
	}
	return "MISSED"
}
