// Package client calls the HTTP API, over the network or in process.
package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/trace"
	"github.com/writ-ledger/writ/internal/value"
)

// A Client may be used from any number of goroutines.
type Client struct {
	http   *http.Client
	base   string
	header http.Header

	replyMaxBytes int64 // 0 for no limit
}

// New returns a client for a server. If workspace is not empty, the server refuses a key of any other.
func New(server, key, workspace string) (*Client, error) {
	address, err := url.Parse(server)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || address.RawQuery != "" {
		return nil, errors.New("the server's address must look like http://127.0.0.1:7433")
	}
	c := &Client{base: strings.TrimSuffix(address.String(), "/"), header: http.Header{"X-Api-Key": {strings.TrimSpace(key)}}}
	if workspace != "" {
		c.header.Set(api.WorkspaceHeader, workspace)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns // the gateway sends many requests at once
	// A redirect would take the key to whatever host it names.
	c.http = &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return c, nil
}

// Bounded returns a client that refuses a longer reply, for a server that is not trusted.
func (c *Client) Bounded(replyMaxBytes int64) *Client {
	return &Client{c.http, c.base, c.header, replyMaxBytes}
}

func (c *Client) read(reply io.Reader) ([]byte, error) {
	if c.replyMaxBytes == 0 {
		return io.ReadAll(reply)
	}
	data, err := io.ReadAll(io.LimitReader(reply, c.replyMaxBytes+1))
	if int64(len(data)) > c.replyMaxBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", c.replyMaxBytes/limit.MiB)
	}
	return data, err
}

// An Error is a failure that the API reported.
type Error struct{ api.Failure }

func (e *Error) Error() string { return e.Failure.Error.Message }

// Segment escapes a name so that it stays one segment of a path.
func Segment(name string) string {
	if strings.Trim(name, ".") == "" {
		return strings.Repeat("%2E", len(name))
	}
	return url.PathEscape(name)
}

// Get decodes the reply into reply, and returns it as it came. The fields of query, unless it is
// nil, become the parameters.
func (c *Client) Get(ctx context.Context, path string, query, reply any) ([]byte, error) {
	return c.do(ctx, http.MethodGet, path, query, nil, reply)
}

// Post is Get for a route that takes a JSON body.
func (c *Client) Post(ctx context.Context, path string, body, reply any) ([]byte, error) {
	if body == nil {
		body = struct{}{}
	}
	data, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("writing the request: %w", err)
	}
	return c.Upload(ctx, path, nil, data, reply)
}

// Upload is Post for a body that goes as it is.
func (c *Client) Upload(ctx context.Context, path string, query any, body []byte, reply any) ([]byte, error) {
	return c.do(ctx, http.MethodPost, path, query, bytes.NewReader(body), reply)
}

func (c *Client) do(ctx context.Context, method, path string, query any, body io.Reader, reply any) ([]byte, error) {
	response, err := c.send(ctx, method, path, query, body, "application/json")
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := c.read(response.Body)
	if err != nil {
		return nil, fmt.Errorf("reading the reply: %w", err)
	}
	return data, Decode(data, reply)
}

// Decode reads a reply into reply, or returns its failure as an *Error.
func Decode(data []byte, reply any) error {
	var envelope struct {
		OK    bool        `json:"ok"`
		Error api.Problem `json:"error"`
	}
	if json.Unmarshal(data, &envelope) != nil || !envelope.OK && envelope.Error.Code == "" {
		return fmt.Errorf("the reply is not Writ's: %s", value.Quote(string(data)))
	}
	if !envelope.OK {
		failure := new(Error)
		if err := json.Unmarshal(data, &failure.Failure); err != nil {
			return err
		}
		return failure
	}
	if reply == nil {
		return nil
	}
	return json.Unmarshal(data, reply)
}

// send returns a response whose status is 200.
func (c *Client) send(ctx context.Context, method, path string, query any, body io.Reader, accept string) (*http.Response, error) {
	parameters, err := encodeQuery(query)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, c.base+api.Prefix+path+parameters, body)
	if err != nil {
		return nil, err
	}
	request.Header = c.header.Clone()
	request.Header.Set("Accept", accept)
	trace.ParentOf(ctx).Send(request.Header)
	if _, whole := body.(*bytes.Reader); whole {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, fmt.Errorf("the server gave no answer: %w", failed.Err)
	} else if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	data, _ := c.read(response.Body) // what was cut short fails to decode
	if failure, ok := errors.AsType[*Error](Decode(data, nil)); ok {
		return nil, failure
	}
	return nil, fmt.Errorf("the server answered %s, and not as Writ does: check its address", value.Quote(response.Status))
}

func encodeQuery(query any) (string, error) {
	var fields map[string]jsontext.Value
	data, err := json.Marshal(query)
	if err == nil {
		err = json.Unmarshal(data, &fields)
	}
	if err != nil || len(fields) == 0 {
		return "", err
	}
	parameters := url.Values{}
	for name, field := range fields {
		text := string(field)
		_ = json.Unmarshal(field, &text) // a number or a boolean stays as it is written
		parameters.Set(name, text)
	}
	return "?" + parameters.Encode(), nil
}
