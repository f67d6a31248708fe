package vault

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"golang.org/x/mod/sumdb/note"
)

// A Signer holds one private key.
type Signer struct {
	key    string
	signer note.Signer
	seed   []byte // for tags
}

// GenerateKey returns a new private key, in signed-note form.
func GenerateKey() (string, error) {
	private, _, err := note.GenerateKey(rand.Reader, "writ")
	return private, err
}

// NewSigner reads a private key. Its errors never quote it.
func NewSigner(private string) (*Signer, error) {
	signer, err := note.NewSigner(private)
	if err != nil {
		return nil, errors.New(`it is not a signing key, which begins with "PRIVATE+KEY+"`)
	}
	// The note package has checked the form, and offers no way from a private key to its public half.
	const fields = 5
	seed, _ := base64.StdEncoding.DecodeString(strings.SplitN(private, "+", fields)[fields-1])
	public, _ := ed25519.NewKeyFromSeed(seed[1:]).Public().(ed25519.PublicKey)
	key, err := note.NewEd25519VerifierKey(signer.Name(), public)
	return &Signer{key, signer, seed[1:]}, err
}

// Key returns the verifier key, in signed-note form.
func (s *Signer) Key() string { return s.key }

func (s *Signer) sign(message []byte) []byte {
	signature, _ := s.signer.Sign(message) // Ed25519 cannot fail
	return signature
}

// SignCache returns data followed by a signature, so that a cache which decisions rest on is as
// hard to forge as the ledger.
func (s *Signer) SignCache(data []byte) []byte { return append(data, s.sign(cacheMessage(data))...) }

// OpenCache returns the data that SignCache signed with this key.
func (s *Signer) OpenCache(signed []byte) ([]byte, error) {
	end := len(signed) - ed25519.SignatureSize
	if end < 0 || !verify(s.key, cacheMessage(signed[:end]), signed[end:]) {
		return nil, ErrSignature
	}
	return signed[:end], nil
}

func cacheMessage(data []byte) []byte {
	sum := sha256.Sum256(data)
	return append([]byte("writ cache\x00"), sum[:]...)
}

// CheckKey refuses text that is not a verifier key.
func CheckKey(key string) error {
	_, err := newVerifier(key)
	return err
}

func newVerifier(key string) (note.Verifier, error) {
	verifier, err := note.NewVerifier(key)
	if err != nil {
		return nil, fmt.Errorf("not a verifier key, which reads name+hash+key: %w", err)
	}
	return verifier, nil
}

func verify(key string, message, signature []byte) bool {
	verifier, err := newVerifier(key)
	return err == nil && verifier.Verify(message, signature)
}
