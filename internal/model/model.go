// Package model is a client for any endpoint that speaks OpenAI's chat completions. It has no default
// endpoint. A reply is JSON, bounded in time and size, and never trusted: callers check it.
package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/writ-ledger/writ/internal/limit"
)

// Settings say which model to ask. Zero waits take their defaults.
type Settings struct {
	URL, Name, Key  string
	Wait, GuardWait time.Duration
}

// A Client may be used from any number of goroutines. A nil one has no model, and fails every request.
type Client struct {
	settings Settings
	endpoint string
	http     *http.Client
	slots    chan struct{}

	// Some models refuse a parameter that all others take. Once one has said so, it is not sent again.
	renamesTokens, fixesTemperature atomic.Bool
}

// New returns nil if the settings name no endpoint. Its errors repeat none of them.
func New(s Settings) (*Client, error) {
	if s.URL == "" {
		return nil, nil
	}
	s.Key, s.Wait, s.GuardWait = strings.TrimSpace(s.Key), cmp.Or(s.Wait, limit.ModelWait), cmp.Or(s.GuardWait, limit.GuardWait)
	base, err := url.Parse(s.URL)
	switch {
	case err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Hostname() == "":
		return nil, errors.New("--model-url is no http or https URL: it often ends in /v1")
	case base.User != nil:
		return nil, errors.New("--model-url holds a user or a password: set WRIT_MODEL_KEY in its place")
	case s.Name == "":
		return nil, errors.New("--model-url needs --model-name, or WRIT_MODEL_NAME")
	case strings.ContainsFunc(s.Key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return nil, errors.New("the model's key has a character that no header can hold")
	case s.Wait < 0 || s.Wait > limit.ModelMaxWait:
		return nil, fmt.Errorf("--model-timeout must be more than zero, and at most %s", limit.ModelMaxWait)
	case s.GuardWait < 0 || s.GuardWait > limit.GuardMaxWait:
		return nil, fmt.Errorf("--guard-timeout must be more than zero, and at most %s", limit.GuardMaxWait)
	}
	if err := limit.CheckName("--model-name", s.Name); err != nil {
		return nil, err
	}
	base.Path, base.RawPath = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), route)+route, ""
	return &Client{settings: s, endpoint: base.String(), slots: make(chan struct{}, limit.ModelMaxRequests), http: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: limit.ModelMaxRequests, IdleConnTimeout: limit.IdleMaxWait / 2},
		// A redirect would send the call's text to an address that nobody chose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

const route = "/chat/completions"

// Name returns the model's name as it was set. What an endpoint calls itself is never repeated.
func (c *Client) Name() string {
	if c == nil {
		return ""
	}
	return c.settings.Name
}

// GuardWait returns how long the guards of one call may take.
func (c *Client) GuardWait() time.Duration {
	if c == nil {
		return 0
	}
	return c.settings.GuardWait
}

// A Cause is why there is no answer. It is sealed, so it is one of these words and holds no prose.
type Cause string

// The causes.
const (
	NoModel     Cause = "no_model"
	TimedOut    Cause = "timed_out"
	Unreachable Cause = "unreachable"
	RateLimited Cause = "rate_limited"
	Refused     Cause = "refused"
	Truncated   Cause = "truncated"
	Malformed   Cause = "malformed"
	TooLarge    Cause = "too_large"
)

// An Error is a request that gave no usable reply. Its text may hold the endpoint's words, which may
// quote the request; it never holds the key.
type Error struct {
	Cause Cause
	text  string
}

func (e *Error) Error() string { return e.text }

func failf(cause Cause, format string, args ...any) error {
	return &Error{cause, fmt.Sprintf(format, args...)}
}

// ErrNoModel is what a nil Client says.
var ErrNoModel = failf(NoModel, "no model is set: give --model-url and --model-name, or WRIT_MODEL_URL and WRIT_MODEL_NAME, to the process that opens the data folder")

// CauseOf returns the cause of an error of this package's.
func CauseOf(err error) Cause {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Cause
	}
	return Unreachable
}
