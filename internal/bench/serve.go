package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// A side is a server and its figures.
type side struct {
	target
	rate, p99 series
}

func (b *bench) serve() error {
	w := withRules(100)
	writ, logged, silent := &side{}, &side{}, &side{}
	writ.name, logged.name, silent.name = "Writ, durable", "OPA with its decision log", "OPA with no record"
	sides := []*side{writ, logged, silent}
	for _, s := range sides {
		var err error
		if s.address, err = freeAddress(); err != nil {
			return err
		}
		s.calls = w.calls()
	}
	caughtUp, stop, err := b.startWrit("served", w, &writ.target)
	if err != nil {
		return err
	}
	defer stop()
	for s, log := range map[*side]bool{logged: true, silent: false} {
		stop, err := b.startOPA(w, &s.target, log)
		if err != nil {
			return err
		}
		defer stop()
	}

	for round := -1; round < b.rounds; round++ { // the first checks the verdicts, and warms up
		for _, s := range sides {
			spell, err := s.load(b.spell * time.Duration(min(round+1, 1)))
			ended := time.Now()
			if err == nil && s == writ {
				err = caughtUp() // so that the projector takes no time from the next side
			}
			if err != nil {
				return err
			}
			if round < 0 {
				continue
			}
			// Writ's time runs on until its projection shows every call.
			s.rate, s.p99 = append(s.rate, float64(spell.answers)/(spell.took+time.Since(ended)).Seconds()), append(s.p99, spell.p99.Seconds()*1000)
		}
	}
	if err := b.checkRecords(writ.answered, logged.answered); err != nil {
		return err
	}

	fmt.Printf("Served on loopback, %d connections, 100 rules (every verdict checked; both records are complete)\n", connections)
	for _, s := range sides {
		fmt.Printf("  %-46s %6.0f a second, 99th percentile %.1f ms\n", s.name, s.rate.median(), s.p99.median())
	}
	atLeast("Writ over OPA with its decision log", writ.rate.over(logged.rate), 2)
	atLeast("Writ over OPA with no record", writ.rate.over(silent.rate), 1.2)
	atMost("Writ's 99th percentile over OPA's with its log", writ.p99.over(logged.p99), 1)
	atMost("The same, with no record", writ.p99.over(silent.p99), 1)
	return nil
}

// ratify makes a data folder with the workload's tools and rules.
func (b *bench) ratify(data string, w workload) error {
	mandate, err := b.file("bench.yaml", w.mandate())
	if err == nil {
		err = b.register(data, w)
	}
	if err == nil {
		_, err = output(b.writ, b.in(data, "ratify", mandate, "--yes")...)
	}
	return err
}

func (b *bench) startWrit(data string, w workload, t *target) (caughtUp func() error, stop func(), err error) {
	err = b.ratify(data, w)
	keys := map[string]string{"agent": "", "auditor": ""}
	for role := range keys {
		if err == nil {
			keys[role], err = output(b.writ, b.in(data, "keys", "create", "--role", role)...)
		}
	}
	if err != nil {
		return nil, nil, err
	}
	t.prepare("/v1/enforce/intercept", "X-API-Key: "+keys["agent"]+"\r\n", func(c call) string { return "{" + c.fields() + "}" })
	stop, err = b.start("writ.log", "http://"+t.address+"/readyz", b.writ, b.in(data, "serve", "--listen", t.address)...)
	return func() error { return fetch("http://"+t.address+"/v1/enforce/decisions?limit=1", keys["auditor"]) }, stop, err
}

// startOPA turns off its log of requests, which would only slow it.
func (b *bench) startOPA(w workload, t *target, log bool) (stop func(), err error) {
	policy, err := b.file("gate.rego", w.rego())
	if err != nil {
		return nil, err
	}
	t.prepare("/v1/data/gate/answer", "", func(c call) string { return `{"input":{` + c.fields() + "}}" })
	return b.start(fmt.Sprintf("opa-%t.log", log), "http://"+t.address+"/health", b.opa,
		"run", "--server", "--addr", t.address, "--skip-version-check", "--log-level", "error", fmt.Sprintf("--set=decision_logs.console=%t", log), policy)
}

// checkRecords fails unless each server has recorded every call that it answered.
func (b *bench) checkRecords(writ, opa int) error {
	counted, err := output(b.writ, b.in("served", "query", "SELECT count(*) FROM decisions", "--json")...)
	if err != nil {
		return err
	}
	if !strings.Contains(counted, fmt.Sprintf("[[%d]]", writ)) {
		return fmt.Errorf("%d calls were answered, but the projection says %s", writ, counted)
	}
	file, err := os.Open(filepath.Join(b.dir, "opa-true.log"))
	if err != nil {
		return err
	}
	defer file.Close()
	lines, logged := bufio.NewScanner(file), 0
	for lines.Scan() {
		if bytes.Contains(lines.Bytes(), []byte(`"decision_id"`)) {
			logged++
		}
	}
	if lines.Err() == nil && logged != opa {
		return fmt.Errorf("OPA answered %d calls, and logged %d", opa, logged)
	}
	return lines.Err()
}
