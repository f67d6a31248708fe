package clickhouse

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	ledgertest.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestNoErrorHoldsThePassword(t *testing.T) {
	listener := listen(t)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	address := listener.Addr().String()
	for dsn, want := range map[string]string{
		"clickhouse://writ:hunter2@" + address + "/db":                      "ClickHouse at " + address,
		"clickhouse://" + address + "/db?password=hunter2":                  "ClickHouse at " + address,
		"clickhouse://writ:hunter2@" + address + "/db?dial_timeout=hunter2": "must be of the form",
		"clickhouse://writ:hunter2%zz@" + address:                           "must be of the form",
		"clickhouse://writ:12/hunter2@" + address:                           "must be of the form",
		"http://writ:hunter2@" + address:                                    "native protocol",
		"writ:hunter2@" + address:                                           "must be of the form",
	} {
		if _, err := Open(t.Context(), dsn, "default"); err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", dsn, err)
		}
	}
}

func TestAServerThatNeverGreetsIsGivenUp(t *testing.T) {
	s, err := connect("clickhouse://"+listen(t).Addr().String()+"?dial_timeout=200ms", "default")
	ledgertest.Must(t, err)
	defer s.Close()
	s.silence = 20 * time.Millisecond
	if _, err := s.Watermark(t.Context()); err == nil || !strings.Contains(err.Error(), "ClickHouse at") {
		t.Errorf("reading the watermark: %v", err)
	}
}
