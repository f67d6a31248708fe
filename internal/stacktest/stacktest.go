// Package stacktest finds the real servers for the tests that carry the build tag stack. Only tests
// import it.
package stacktest

import (
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/broker"
)

// Need returns a variable that deploy/local/up exports. A test without its server fails.
func Need(t testing.TB, variable string) string {
	t.Helper()
	text := os.Getenv(variable)
	if text == "" {
		t.Fatalf("%s is not set: use `make test-stack`, or run eval \"$(deploy/local/up)\" first", variable)
	}
	return text
}

// Kafka returns the cluster.
func Kafka(t testing.TB) broker.Cluster {
	t.Helper()
	return broker.Cluster{Brokers: strings.Split(Need(t, "WRIT_KAFKA"), ",")}
}

// Workspace returns a name that no other test has.
func Workspace() string { return "test-" + strings.ToLower(rand.Text()[:12]) }
