//go:build stack

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/stacktest"
)

func TestAHookKeepsItsBackendsAndTheirSecrets(t *testing.T) {
	d, password := newDeveloper(t), stacktest.Need(t, "STACK_KAFKA_PASSWORD")
	env := []string{
		"WRIT_WORKSPACE=" + stacktest.Workspace(), "WRIT_SIGNING_KEY=" + filepath.Join(d.home, "key"), "WRIT_CLICKHOUSE=" + stacktest.Need(t, "WRIT_CLICKHOUSE"),
		"WRIT_KAFKA=" + stacktest.Need(t, "STACK_KAFKA_TLS"), "WRIT_KAFKA_CA=" + stacktest.Need(t, "STACK_KAFKA_CA"),
		"WRIT_KAFKA_SASL=plain", "WRIT_KAFKA_USER=" + stacktest.Need(t, "STACK_KAFKA_USER"), "WRIT_KAFKA_PASSWORD=" + password,
	}
	withEnv := func(args ...string) string { return fmt.Sprint(d.exec(nil, env, "writ", args...)) }
	d.expect(withEnv("hook", "install", "--mandate", d.mandate), "0")
	if settings := d.read(d.settings); strings.Contains(settings, password) || strings.Contains(settings, "clickhouse") {
		t.Errorf("the settings hold a secret: %s", settings)
	}
	// Twenty at once, each with its own handshakes, could pass a hook's deadline on a busy machine.
	d.expect(d.crowdIn(3, func(int) fields { return event("WebFetch", nil) }), "map[deny:8 run:12]")
	read := event("Read", nil)
	d.expect(d.hook(read), "run")
	d.expect(d.hook(event("", nil, read, fields{"hook_event_name": "PostToolUse"})), "run")
	d.writ(0, "hook", "status")
	d.setStatus("paused")
	d.expect(d.hook(read), "deny")
	d.expect(withEnv("query", "--json", "SELECT count(*) FROM events WHERE type IN ('outcome.recorded', 'policy.paused')"), "0", "[[2]]")
}
