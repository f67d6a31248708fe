package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// The live state is the same at any length of ledger: 200 agents, and a window that is short.
const shortLimit = `  - {id: rate, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: ["tool_*"], max_count: 1000000, window_seconds: 1, scope: agent}}
`

// A deployment gives the arguments of its commands.
type deployment struct {
	client
	args          func(...string) []string
	seconds, peak series
}

// restart times a server from the start of its process to its first answer.
func (b *bench) restart() error {
	w := withRules(100)
	for _, ledger := range []string{"SQLite", "Kafka"} {
		if ledger == "Kafka" && b.kafka == "" {
			return errors.New("the other ledger needs -kafka and -clickhouse")
		}
		small, large := new(deployment), new(deployment)
		for d, events := range map[*deployment]int{small: b.events / 10, large: b.events} {
			if err := b.grow(d, w, ledger, events); err != nil {
				return err
			}
		}
		for range 2*b.rounds + 1 {
			if err := errors.Join(b.startOnce(small), b.startOnce(large)); err != nil {
				return err
			}
		}
		fmt.Printf("A start on %s, with %d events against %d\n", ledger, b.events, b.events/10)
		atMost(fmt.Sprintf("to the first answer, %.0f ms", 1000*large.seconds.median()), large.seconds.over(small.seconds), 2)
		fmt.Printf("  %-46s %6.0f MB  target ≤ 300: %s\n", "memory then", large.peak.median(), outcome(large.peak.median() <= 300))
	}
	return nil
}

func (b *bench) grow(d *deployment, w workload, ledger string, events int) (err error) {
	if data := fmt.Sprint("restart-", events); ledger == "SQLite" {
		d.args, err = func(args ...string) []string { return b.in(data, args...) }, b.register(data, w)
	} else {
		var s *site
		s, err = b.newSite(w)
		d.args = func(args ...string) []string { return s.on("first", args...) }
	}
	mandate, fileErr := b.file("restart.yaml", w.mandate()+shortLimit)
	for _, args := range [][]string{{"ratify", mandate, "--yes"}, {"keys", "create", "--role", "admin"}} {
		if err = cmp.Or(err, fileErr); err == nil {
			d.key, err = output(b.writ, d.args(args...)...)
		}
	}
	if err == nil {
		d.address, err = freeAddress()
	}
	if err != nil {
		return err
	}
	stop, err := b.start("restart.log", "http://"+d.address+"/readyz", b.writ, d.args("serve", "--listen", d.address)...)
	if err != nil {
		return err
	}
	defer stop()
	random := newRandom()
	for left := events / 2; left > 0 && err == nil; left -= 1000 {
		_, err = d.need(batchPath, batchOf(min(left, 1000), func() string { return w.next(random).fields() }))
	}
	time.Sleep(time.Second) // the window empties, and the next call sees that
	_, last := d.need(interceptPath, `{"agent":"agent-0","tool":"tool_0"}`)
	return errors.Join(err, last, d.awaitProjection())
}

func (c client) awaitProjection() (err error) {
	for deadline := time.Now().Add(20 * time.Minute); time.Now().Before(deadline); {
		if status, _, err := c.ask("/v1/enforce/decisions?limit=1", ""); err != nil || status == http.StatusOK {
			return err
		}
		time.Sleep(time.Second)
	}
	return errors.New("the projection does not catch up")
}

func (b *bench) startOnce(d *deployment) error {
	began := time.Now()
	stop, err := b.start("restart.log", "http://"+d.address+"/healthz", b.writ, d.args("serve", "--listen", d.address)...)
	if err != nil {
		return err
	}
	defer stop()
	_, err = d.need(interceptPath, `{"agent":"agent-0","tool":"tool_0"}`)
	d.seconds = append(d.seconds, time.Since(began).Seconds())
	gauges, unread := d.gauges()
	d.peak = append(d.peak, gauges[residentGauge]/1e6)
	pooled.CloseIdleConnections()
	return errors.Join(err, unread)
}
