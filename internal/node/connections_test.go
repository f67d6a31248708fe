package node

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestANewConnectionTakesThePlaceOfOneThatWaits(t *testing.T) {
	entered, leave := make(chan struct{}), make(chan struct{})
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		entered <- struct{}{}
		<-leave
	}))
	bound(server.Config, 2)
	server.Start()
	defer server.Close()
	dial := func(text string) net.Conn {
		conn, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = io.WriteString(conn, text) // it may be closed already
		return conn
	}
	answered := func(conn net.Conn) bool {
		response, err := http.ReadResponse(bufio.NewReader(conn), nil)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}

	const request = "GET / HTTP/1.1\r\nHost: writ\r\n\r\n"
	first := dial(request)
	<-entered
	dawdler, second := dial(request[:20]), dial(request)
	<-entered
	if answered(dawdler) || answered(dial(request)) {
		t.Error("a third connection was served")
	}
	if close(leave); !answered(first) || !answered(second) {
		t.Error("a connection was closed while it was being served")
	}
}
