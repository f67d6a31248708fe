package writ

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

const (
	firstPause    = 200 * time.Millisecond
	backoffMax    = 5 * time.Second
	retryAfterMax = 30 * time.Second // told to stay away for longer, a call fails at once
	replyMaxBytes = 128 << 20        // above all the schemas that a workspace may hold
)

// passing are the statuses that are worth another attempt. 0 stands for no reply.
var passing = []int{0, http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}

type request struct {
	path  string
	body  []byte        // nil for a GET
	hold  time.Duration // for which the server may keep the reply back
	until time.Time     // before this, the retries do not run out
}

type reply struct {
	status     int
	body       []byte
	retryAfter time.Duration
	err        error
}

// exchange sends the same bytes until it has an answer or must give up.
func (c *Client) exchange(ctx context.Context, r request, into any) error {
	if c.key == nil {
		return errors.New("the client was not made by writ.New")
	}
	for attempt := 0; ; attempt++ {
		got := c.send(ctx, r)
		backoff := min(firstPause<<min(attempt, 10), backoffMax)
		wait := max(backoff/2+rand.N(backoff/2), got.retryAfter)
		spent := (attempt >= c.Retries || wait > retryAfterMax) && wait > time.Until(r.until)
		if spent || !slices.Contains(passing, got.status) {
			return c.open(got, into)
		}
		if err := pause(ctx, wait); err != nil {
			return fmt.Errorf("%w: %w", err, c.open(got, into))
		}
	}
}

func (c *Client) send(ctx context.Context, r request) reply {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout+r.hold)
	defer cancel()
	method := http.MethodPost
	if r.body == nil {
		method = http.MethodGet
	}
	sent, err := http.NewRequestWithContext(ctx, method, c.server+"/v1/enforce/"+r.path, bytes.NewReader(r.body))
	if err != nil {
		return reply{err: err}
	}
	sent.Header.Set("Authorization", "Bearer "+c.key())
	sent.Header.Set("Content-Type", "application/json")
	sendTrace(ctx, sent.Header)
	// After a redirect, the verdict would be another host's.
	client := http.Client{Transport: c.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(sent)
	if err != nil {
		return reply{err: err}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, replyMaxBytes))
	if err != nil {
		return reply{err: err}
	}
	return reply{status: response.StatusCode, body: body, retryAfter: retryAfter(response.Header.Get("Retry-After"))}
}

func retryAfter(text string) time.Duration {
	if seconds, err := strconv.ParseUint(text, 10, 32); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(text); err == nil {
		return time.Until(date)
	}
	return 0
}

// The strict reader would take a Number for the string that it is.
var exactNumbers = json.WithUnmarshalers(json.UnmarshalFunc(func(data []byte, n *stdjson.Number) error { return stdjson.Unmarshal(data, n) }))

// open reads strictly: a repeated key, or one in another letter case, gives no verdict.
func (c *Client) open(got reply, into any) error {
	scrub := strings.NewReplacer(c.key(), "[key]").Replace // a proxy may echo the request
	if got.err != nil {
		if failed, ok := errors.AsType[*url.Error](got.err); ok {
			got.err = failed.Err
		}
		failure := &Error{Code: "unreachable", Message: "Writ gave no answer: " + scrub(got.err.Error())}
		for _, cause := range []error{context.Canceled, context.DeadlineExceeded} {
			if errors.Is(got.err, cause) {
				failure.cause = cause
			}
		}
		return failure
	}
	var envelope struct {
		OK    bool  `json:"ok"`
		Error Error `json:"error"`
	}
	switch err := json.Unmarshal(got.body, &envelope); {
	case err == nil && got.status != http.StatusOK && envelope.Error.Code != "":
		return &Error{Code: scrub(envelope.Error.Code), Message: scrub(envelope.Error.Message)}
	case err != nil || got.status != http.StatusOK || !envelope.OK || json.Unmarshal(got.body, into, exactNumbers) != nil:
		return badReply("HTTP " + strconv.Itoa(got.status))
	}
	return nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// segment escapes a name so that it stays one segment of a path.
func segment(name string) string { return strings.ReplaceAll(url.PathEscape(name), ".", "%2E") }
