//go:build stack

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/servetest"
	"github.com/writ-ledger/writ/internal/stacktest"
)

func TestTheProducerHearsTheAnswersToItsOwnCalls(t *testing.T) {
	brokers, workspace := stacktest.Need(t, "WRIT_KAFKA"), stacktest.Workspace()
	server := servetest.Start(t, "WRIT_KAFKA="+brokers, "WRIT_WORKSPACE="+workspace)
	server.Govern("../refunds", "refunds.yaml")
	expect := func(want string) {
		t.Helper()
		var output strings.Builder
		if err := run(strings.Split(brokers, ","), workspace, &output); err != nil || !regexp.MustCompile(want).MatchString(output.String()) {
			t.Fatalf("got %v:\n%s", err, output.String())
		}
	}
	expect(`^A-1: go ahead\nA-2: stop. Escalated by refunds/review.*\nA-3: stop. Blocked by refunds/cap.*\n$`)
	server.Run("", "pause", "refunds")
	expect(`^(A-\d: stop. Blocked by refunds/paused.*\n){3}$`)
}
