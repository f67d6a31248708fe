// Package writ has a Writ server decide an agent's tool calls before they run. Start with [Guard].
//
// An error from any function here means that the call may not go ahead.
package writ

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const defaultServer = "http://127.0.0.1:7433"

// A Client may be used from any number of goroutines. Make one with [New], and set its fields
// before its first use.
type Client struct {
	Timeout   time.Duration     // of one attempt; New sets 10 seconds
	Retries   int               // attempts after the first; New sets 3
	Transport http.RoundTripper // nil means http.DefaultTransport
	Logger    *slog.Logger      // hears of outcomes that could not be reported; nil means slog.Default

	server string
	key    func() string // fmt prints a field that is a string, exported or not
}

// New returns a client, and sends nothing. An empty server or key is taken from WRIT_SERVER or WRIT_API_KEY.
func New(server, key string) (*Client, error) {
	key = strings.TrimSpace(cmp.Or(key, os.Getenv("WRIT_API_KEY")))
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return r < '!' || r > '~' }) {
		return nil, errors.New("the API key is missing or is not one: set WRIT_API_KEY")
	}
	server = strings.TrimRight(cmp.Or(server, os.Getenv("WRIT_SERVER"), defaultServer), "/")
	address, err := url.Parse(server)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || address.User != nil || strings.ContainsAny(server, "?#") {
		return nil, errors.New("the server's address must look like " + defaultServer)
	}
	return &Client{Timeout: 10 * time.Second, Retries: 3, server: server, key: func() string { return key }}, nil
}
