package vault

import (
	"fmt"

	"github.com/writ-ledger/writ/events"
)

// A Certificate states that a task's evidence was complete, and proves that this was sealed. Every field
// above Provenance repeats the sealed line, which names each event of the task by its hash.
type Certificate struct {
	Version       int         `json:"v"`
	Workspace     string      `json:"workspace"`
	CertificateID string      `json:"certificate_id"`
	CreatedAt     events.Time `json:"created_at"`
	events.CertificateMinted
	Provenance Provenance `json:"provenance"`
}

// NewCertificate writes the one for an event.
func NewCertificate(e *events.Event, proof string, rotations ...Rotation) (*Certificate, error) {
	body, err := e.Body()
	if err != nil {
		return nil, err
	}
	minted, ok := body.(*events.CertificateMinted)
	if !ok {
		return nil, fmt.Errorf("event %d is no certificate", e.Seq)
	}
	return &Certificate{events.Version, e.Workspace, e.ID, e.Time, *minted, Provenance{[]string{string(e.Line)}, proof, rotations}}, nil
}

// VerifyCertificate is VerifyReceipt for a certificate.
func VerifyCertificate(data []byte, key string) (*Certificate, Checkpoint, error) {
	return verifyOne("certificate", data, key, NewCertificate)
}
