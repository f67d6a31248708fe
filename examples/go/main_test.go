package main

import (
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/writ-ledger/writ/internal/servetest"
)

// With RUN_EXAMPLE, the test binary is the example.
func TestMain(m *testing.M) {
	if os.Getenv("RUN_EXAMPLE") != "" {
		main()
		return
	}
	m.Run()
}

func TestTheExampleMakesOneRefundOfThree(t *testing.T) {
	server := servetest.Start(t)
	server.Govern("../refunds", "refunds.yaml")
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "RUN_EXAMPLE=1", "WRIT_SERVER="+server.URL, "WRIT_API_KEY="+server.Key)
	output, err := cmd.CombinedOutput()
	want := `^Refunded 19.90 USD for A-1.\nrefund did not run. It needs a person's approval: .*\nrefund did not run. It is blocked: .*5000 USD.*\n$`
	if err != nil || !regexp.MustCompile(want).Match(output) {
		t.Errorf("got %v:\n%s", err, output)
	}
}
