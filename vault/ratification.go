package vault

import (
	"fmt"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// A RatificationReceipt is that of a version of a policy: its source, and what its ratifier was shown.
// Every field above Provenance repeats the sealed line.
type RatificationReceipt struct {
	Format         int         `json:"v"`
	Workspace      string      `json:"workspace"`
	RatificationID string      `json:"ratification_id"`
	CreatedAt      events.Time `json:"created_at"`
	events.PolicyRatified
	Provenance Provenance `json:"provenance"`
}

// NewRatificationReceipt writes the one for an event.
func NewRatificationReceipt(e *events.Event, proof string, rotations ...Rotation) (*RatificationReceipt, error) {
	body, err := e.Body()
	if err != nil {
		return nil, err
	}
	ratified, ok := body.(*events.PolicyRatified)
	if !ok {
		return nil, fmt.Errorf("event %d is no ratification", e.Seq)
	}
	return &RatificationReceipt{events.Version, e.Workspace, e.ID, e.Time, *ratified, Provenance{[]string{string(e.Line)}, proof, rotations}}, nil
}

// VerifyRatification is VerifyReceipt for a ratification.
func VerifyRatification(data []byte, key string) (*RatificationReceipt, Checkpoint, error) {
	return verifyOne("ratification", data, key, NewRatificationReceipt)
}

// verifyOne checks a file that restates and proves a single event.
func verifyOne[T any](what string, data []byte, key string, restate func(*events.Event, string, ...Rotation) (*T, error)) (*T, Checkpoint, error) {
	p, err := openProved(what, data, limit.CertificateMaxBytes, 1, key)
	if err != nil {
		return nil, Checkpoint{}, err
	}
	restated, err := restate(&p.sealed[0], p.Proof, p.Rotations...)
	if err == nil {
		err = restates(what, &p.given, restated)
	}
	if err != nil {
		return nil, Checkpoint{}, err
	}
	return restated, p.checkpoint, nil
}
