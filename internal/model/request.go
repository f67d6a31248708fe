package model

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/pause"
	"github.com/writ-ledger/writ/internal/value"
)

// A Message is one turn of a conversation.
type Message struct {
	Role    string `json:"role"` // system, user or assistant
	Content string `json:"content"`
}

// A Request asks for one JSON object.
type Request struct {
	Name      string // of the schema
	Schema    Schema
	Messages  []Message
	MaxTokens int
}

// Complete returns the model's reply, which is an object. Not every endpoint holds a model to the schema,
// so the caller checks that. The error is an *Error, unless ctx was cancelled.
func (c *Client) Complete(ctx context.Context, r Request) (*value.Value, error) {
	if c == nil {
		return nil, ErrNoModel
	}
	ctx, cancel := context.WithTimeout(ctx, c.settings.Wait)
	defer cancel()
	return c.complete(ctx, r)
}

func (c *Client) complete(ctx context.Context, r Request) (*value.Value, error) {
	began := time.Now()
	reply, err := c.persist(ctx, r)
	switch {
	case err == nil:
		return reply, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, failf(TimedOut, "the model gave no reply within %s: --model-timeout allows it longer", time.Since(began).Round(100*time.Millisecond))
	case ctx.Err() != nil:
		return nil, ctx.Err()
	}
	return nil, err
}

const firstPause = 200 * time.Millisecond

// persist tries again while the endpoint puts the request off, as long as the deadline leaves room.
func (c *Client) persist(ctx context.Context, r Request) (*value.Value, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for tries := 1; ; tries++ {
		got, err := c.send(ctx, r)
		if err != nil {
			return nil, err
		} else if got.status == http.StatusOK {
			return c.content(got.body)
		}
		wait, again := max(got.retryAfter, firstPause<<(tries-1)), got.status == http.StatusTooManyRequests || got.status >= http.StatusInternalServerError
		if got.status == http.StatusBadRequest && c.adapt(got.body) {
			wait, again = 0, true
		}
		if deadline, _ := ctx.Deadline(); !again || tries == limit.ModelMaxTries || time.Until(deadline) < wait {
			return nil, c.refusal(got, tries)
		}
		pause.For(ctx, wait)
	}
}

// adapt reports whether a refusal names a parameter that can be sent otherwise.
func (c *Client) adapt(body []byte) bool {
	var refusal struct {
		Error struct {
			Param string `json:"param"`
		} `json:"error"`
	}
	_ = json.Unmarshal(body, &refusal) // then it names none
	switch refusal.Error.Param {
	case "max_tokens":
		c.renamesTokens.Store(true)
	case "temperature":
		c.fixesTemperature.Store(true)
	default:
		return false
	}
	return true
}

func (c *Client) encode(r Request) ([]byte, error) {
	body := map[string]any{
		"model": c.settings.Name, "messages": r.Messages,
		"response_format": map[string]any{"type": "json_schema", "json_schema": map[string]any{"name": r.Name, "strict": true, "schema": jsontext.Value(r.Schema)}},
	}
	if c.renamesTokens.Load() {
		body["max_completion_tokens"] = r.MaxTokens
	} else {
		body["max_tokens"] = r.MaxTokens
	}
	if !c.fixesTemperature.Load() {
		body["temperature"] = 0
	}
	return json.Marshal(body, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

type response struct {
	status     int
	retryAfter time.Duration
	body       []byte
}

func (c *Client) send(ctx context.Context, r Request) (*response, error) {
	body, err := c.encode(r)
	if err != nil {
		return nil, failf(Malformed, "writing the request to the model: %s", err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(body))
	if err != nil {
		return nil, c.unreachable(err)
	}
	if request.Header.Set("Content-Type", "application/json"); c.settings.Key != "" {
		request.Header.Set("Authorization", "Bearer "+c.settings.Key)
	}
	reply, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(err)
	}
	defer reply.Body.Close()
	got := &response{status: reply.StatusCode, retryAfter: retryAfter(reply.Header.Get("Retry-After"))}
	if got.body, err = io.ReadAll(io.LimitReader(reply.Body, limit.ModelReplyMaxBytes+1)); err != nil {
		return nil, failf(Truncated, "the model's reply broke off: %s", c.scrub(err.Error()))
	} else if len(got.body) > limit.ModelReplyMaxBytes {
		return nil, failf(TooLarge, "the model's reply is larger than the limit of %d MiB", limit.ModelReplyMaxBytes/limit.MiB)
	}
	return got, nil
}

// unreachable leaves out the URL, whose query may hold a secret.
func (c *Client) unreachable(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return failf(Unreachable, "the model cannot be reached at --model-url: %s", c.scrub(err.Error()))
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return 0
}
