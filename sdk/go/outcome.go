package writ

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"time"
)

// The tool's result waits for its report, since a program that exits would not.
const reportMax = 2 * time.Second

// report tells Writ what a tool did. It only logs a failure.
func (c *Client) report(ctx context.Context, decisionID string, took time.Duration, result any, ended error) {
	outcome := map[string]any{"status": "error", "duration_ms": took.Milliseconds()}
	if errors.Is(ended, context.Canceled) {
		outcome["status"] = "cancelled"
	} else if ended == nil {
		outcome["status"] = "ok"
		if data, ok := bytesOf(result); ok {
			salt := make([]byte, 16)
			rand.Read(salt)
			hash := sha256.Sum256(slices.Concat(salt, data))
			outcome["result_hash"], outcome["result_salt"] = hex.EncodeToString(hash[:]), hex.EncodeToString(salt)
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportMax)
	defer cancel()
	body, _ := json.Marshal(outcome) // strings and a number
	if err := c.exchange(ctx, request{path: "decisions/" + segment(decisionID) + "/outcome", body: body}, new(struct{})); err != nil {
		cmp.Or(c.Logger, slog.Default()).WarnContext(ctx, "writ: the outcome may not be recorded", "decision_id", decisionID, "error", err)
	}
}

func bytesOf(result any) (data []byte, ok bool) {
	defer func() { _ = recover() }() // a result's MarshalJSON must not cost the caller that result
	switch result := result.(type) {
	case string:
		return []byte(result), true
	case []byte:
		return result, true
	}
	data, err := json.Marshal(result)
	return data, err == nil
}
