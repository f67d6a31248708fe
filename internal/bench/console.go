package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/cookiejar"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	siteAgents      = 1000
	siteDepartments = 50
	siteEscalations = 100
	pageRequests    = 15 // in one round
)

const siteRules = `  - {id: team, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: ["tool_*"], max_count: 100000, window_seconds: 3600, scope: department}}
  - {id: release, type: action_type, action_types: [release], decision: escalate}
`

// A consoleSite is a server with a history, and a browser that is signed in to it.
type consoleSite struct {
	calls int
	client
	decision, escalation string // the ids of the oldest escalated call
}

// A page must show its sign, so that no error or empty list is timed.
type page struct{ name, path, sign, form string }

func (s *consoleSite) pages() []page {
	draft := "id=draft&r.members=1&r.1.kind=typed&r.1.id=cap&r.1.tool=tool_0&r.1.c.members=1&r.1.c.1.field=amount&r.1.c.1.operator=%3E&r.1.c.1.value=5"
	return []page{
		{"overview, 24 hours", "", "bench/team", ""},
		{"overview, 7 days", "?last=7d", "bench/team", ""},
		{"overview, 30 days", "?last=30d", "bench/team", ""},
		{"charter", "charter", "tool_0", ""},
		{"policy", "policy?id=bench", "Verified", ""},
		{"tool", "tool?name=tool_0", "payee.country", ""},
		{"ask", "ask/call", "bench/team", "agent=agent-7&tool=tool_0&arguments=amount%3A+5"},
		{"wizard", "wizard", "team-7", ""},
		{"build, on a keystroke", "build", "Valid, with 1 rule", draft},
		{"decisions", "decisions", "Older", ""},
		{"decisions, blocked", "decisions?decision=block", "Older", ""},
		{"decisions of an agent", "decisions?agent=agent-7", "agent-7</a>", ""},
		{"decisions of an agent, escalated", "decisions?agent=agent-7&decision=escalate", "bench/release", ""},
		{"decisions of a rare tool", "decisions?action=release", "Older", ""},
		{"decisions of a rare rule", "decisions?policy=bench&rule=release", "Older", ""},
		{"decisions of last week", "decisions?to=7d", "imported", ""},
		{"decisions of no session", "decisions?session=none", "No decision matches", ""},
		{"timeline", "session?agent=agent-7&session=first", "release", ""},
		{"receipt", "decisions/" + s.decision, "Verified", ""},
		{"escalations", "escalations", "wants", ""},
		{"escalation", "escalations/" + s.escalation, "Approve", ""},
		{"agents", "agents", "of 1,000", ""},
		{"keys", "keys", "Revoke", ""},
		{"exports", "exports", "Checkpoint", ""},
	}
}

func (b *bench) console() error {
	small, large := &consoleSite{calls: max(b.calls/100, 2*siteAgents)}, &consoleSite{calls: b.calls}
	for _, s := range []*consoleSite{small, large} {
		stop, err := b.open(s)
		if err != nil {
			return err
		}
		defer stop()
	}
	fmt.Printf("Console, %d decisions against %d, with %d agents\n", large.calls, small.calls, siteAgents)
	for i, p := range small.pages() {
		seconds := map[*consoleSite]series{}
		for range b.rounds {
			for _, s := range []*consoleSite{small, large} {
				took, err := s.time(s.pages()[i])
				if err != nil {
					return fmt.Errorf("%s: %w", p.name, err)
				}
				seconds[s] = append(seconds[s], took)
			}
		}
		atMost(fmt.Sprintf("%s, %.1f ms", p.name, 1000*seconds[large].median()), seconds[large].over(seconds[small]), 3)
	}
	return nil
}

// time returns the median of a page's times.
func (s *consoleSite) time(p page) (float64, error) {
	var seconds series
	for range pageRequests {
		start := time.Now()
		body, err := s.need("/console/"+p.path, p.form)
		if seconds = append(seconds, time.Since(start).Seconds()); err != nil {
			return 0, err
		} else if !strings.Contains(body, p.sign) {
			return 0, fmt.Errorf("the page lacks %q", p.sign)
		}
	}
	return seconds.median(), nil
}

// open imports half of the calls, spread over 30 days, and has the server decide the others.
func (b *bench) open(s *consoleSite) (stop func(), err error) {
	w, data, random, n := withRules(100), fmt.Sprint("site-", s.calls), newRandom(), 0
	next := func() string {
		c := w.next(random)
		c.agent, n = fmt.Sprint("agent-", n%siteAgents), n+1
		return c.fields()
	}
	past := filepath.Join(b.dir, "past.jsonl")
	mandate, err := b.file("site.yaml", w.mandate()+limits+siteRules)
	if err = errors.Join(err, b.register(data, w), writePast(past, s.calls/2, next)); err != nil {
		return nil, err
	}
	for _, args := range [][]string{{"import", past}, {"ratify", mandate, "--yes"}, {"keys", "create", "--role", "admin"}} {
		if s.key, err = output(b.writ, b.in(data, args...)...); err != nil {
			return nil, err
		}
	}
	if s.address, err = freeAddress(); err != nil {
		return nil, err
	}
	if stop, err = b.start(data+".log", "http://"+s.address+"/readyz", b.writ, b.in(data, "serve", "--listen", s.address)...); err != nil {
		return nil, err
	}
	if err = s.fill(next); err != nil {
		stop()
	}
	return stop, err
}

func writePast(path string, calls int, next func() string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	const length = 30 * 24 * time.Hour
	out, start := bufio.NewWriter(file), time.Now().UTC().Add(-length)
	for i := range calls {
		_, _ = fmt.Fprintf(out, `{"time":%q,%s}`+"\n", start.Add(length/time.Duration(calls)*time.Duration(i)).Format(time.RFC3339), next()) // Flush has the error
	}
	return errors.Join(out.Flush(), file.Close())
}

func (s *consoleSite) fill(next func() string) error {
	for i := range siteAgents {
		if _, err := s.need("/v1/enforce/agents", fmt.Sprintf(`{"agent_id":"agent-%d","departments":["team-%d"]}`, i, i%siteDepartments)); err != nil {
			return err
		}
	}
	for i := siteEscalations - 1; i >= 0; i-- {
		var answer struct {
			Decision   string `json:"decision_id"`
			Escalation string `json:"escalation_id"`
		}
		reply, err := s.need("/v1/enforce/intercept", fmt.Sprintf(`{"agent":"agent-%d","session":"first","tool":"release"}`, i))
		if err = errors.Join(err, json.Unmarshal([]byte(reply), &answer)); err != nil {
			return err
		} else if s.decision == "" {
			s.decision, s.escalation = answer.Decision, answer.Escalation
		}
	}
	for left := s.calls - s.calls/2 - siteEscalations; left > 0; left -= 1000 {
		if _, err := s.need(batchPath, batchOf(min(left, 1000), next)); err != nil {
			return err
		}
	}
	if err := s.awaitProjection(); err != nil {
		return err
	}
	s.cookies, _ = cookiejar.New(nil)
	_, err := s.need("/console/sign-in", url.Values{"key": {s.key}}.Encode())
	return err
}
