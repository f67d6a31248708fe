//go:build stack

package main

import (
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/writ-ledger/writ/internal/stacktest"
)

func TestACommandOutwaitsABrokerThatIsSlowWithItsFirstMetadata(t *testing.T) {
	t.Parallel()
	address := stacktest.Kafka(t).Brokers[0]
	var held atomic.Bool
	slow := startRelay(t, address, func(client io.Reader, server net.Conn) {
		const metadataKey = 3
		for buffer := make([]byte, 64<<10); ; {
			n, err := client.Read(buffer)
			if err != nil {
				return
			}
			// A request begins with its size in four bytes, and its key in two.
			if n < 6 || buffer[5] != metadataKey || held.Swap(true) {
				_, _ = server.Write(buffer[:n])
			}
		}
	})
	newHost(t, "WRIT_KAFKA="+slow).limit(1)
	if !held.Load() {
		t.Error("no request was held back")
	}
}

// startRelay returns an address that leads to another. pass decides what the server gets.
func startRelay(t *testing.T, address string, pass func(client io.Reader, server net.Conn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer server.Close()
		go func() {
			_, _ = io.Copy(client, server)
			_ = client.Close()
		}()
		pass(client, server)
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String()
}
