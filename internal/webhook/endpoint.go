package webhook

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// An Endpoint is an address that is told of one topic. The address is a secret, as Slack's are, so
// no error or log holds more of it than its host.
type Endpoint struct {
	topic  workspace.Topic
	url    *url.URL
	signer *standardwebhooks.Webhook
}

// NewEndpoint takes a secret in the form of Standard Webhooks.
func NewEndpoint(topic workspace.Topic, address, secret string) (*Endpoint, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" {
		return nil, errors.New("a webhook's address must look like https://example.com/path")
	}
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(strings.TrimSpace(secret), "whsec_"))
	if err != nil || len(key) < 24 || len(key) > 64 {
		return nil, errors.New("webhooks are signed, so set WRIT_WEBHOOK_SECRET to 24 to 64 random bytes in base64, as from: echo whsec_$(openssl rand -base64 32)")
	}
	signer, err := standardwebhooks.NewWebhookRaw(key)
	return &Endpoint{topic, parsed, signer}, err
}

// id names the endpoint in the ledger.
func (e *Endpoint) id() string {
	sum := sha256.Sum256([]byte(e.url.String()))
	return fmt.Sprintf("%x/%s", sum[:8], e.topic)
}

// A redirect would send the notice where no operator has said.
var sender = &http.Client{Timeout: limit.WebhookMaxWait, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// A refusal is an answer other than a success.
type refusal struct {
	status     int
	retryAfter time.Duration
}

func (r *refusal) Error() string { return fmt.Sprint("it answered with the status ", r.status) }

// final reports whether the receiver objects to this very notice, and would take others.
func (r *refusal) final() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusRequestEntityTooLarge || r.status == http.StatusUnprocessableEntity
}

func (e *Endpoint) post(ctx context.Context, id string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), bytes.NewReader(body))
	if err != nil {
		return errors.New("the address cannot be requested")
	}
	now := time.Now()
	signature, err := e.signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "User-Agent": {"Writ"},
		"Webhook-Id": {id}, "Webhook-Timestamp": {strconv.FormatInt(now.Unix(), 10)}, "Webhook-Signature": {signature},
	}
	response, err := sender.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4*limit.KiB) // so that the connection can be kept
	if response.StatusCode/100 == 2 {
		return nil
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return &refusal{response.StatusCode, time.Duration(seconds) * time.Second}
}
