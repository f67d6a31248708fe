package vault

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/mod/sumdb/note"
)

// A Signer holds the private keys of a key file, and signs for a log with the one that is in force
// there. It may be used from any number of goroutines.
type Signer struct {
	ring atomic.Pointer[[]*privateKey] // newest first
	read func() (string, error)
}

type privateKey struct {
	note.Signer
	public string
	seed   []byte
}

// GenerateKey returns a new private key, in signed-note form.
func GenerateKey() (string, error) {
	private, _, err := note.GenerateKey(rand.Reader, "writ")
	return private, err
}

// NewSigner reads private keys, one a line and the newest last. Lines that begin with # are comments.
// Its errors never quote a key.
func NewSigner(private string) (*Signer, error) {
	return OpenSigner(func() (string, error) { return private, nil })
}

// OpenSigner is NewSigner for a text that may gain keys. It reads it again whenever it lacks one.
func OpenSigner(read func() (string, error)) (*Signer, error) {
	s := &Signer{read: read}
	if err := s.load(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Signer) load() error {
	text, err := s.read()
	if err != nil {
		return err
	}
	var ring []*privateKey
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, err := readPrivateKey(line)
		if err != nil {
			return fmt.Errorf(`line %d is not a signing key, which begins with "PRIVATE+KEY+"; if a rotation broke off as it wrote that line, delete it`, i+1)
		}
		ring = append(ring, key)
	}
	if len(ring) == 0 {
		return errors.New(`it holds no signing key, which begins with "PRIVATE+KEY+"`)
	}
	slices.Reverse(ring)
	s.ring.Store(&ring)
	return nil
}

func readPrivateKey(text string) (*privateKey, error) {
	signer, err := note.NewSigner(text)
	if err != nil {
		return nil, err
	}
	// The note package has checked the form, and offers no way from a private key to its public half.
	const fields = 5
	seed, _ := base64.StdEncoding.DecodeString(strings.SplitN(text, "+", fields)[fields-1])
	public, _ := ed25519.NewKeyFromSeed(seed[1:]).Public().(ed25519.PublicKey)
	key, err := note.NewEd25519VerifierKey(signer.Name(), public)
	return &privateKey{signer, key, seed[1:]}, err
}

// Key returns the newest verifier key, in signed-note form. A new log begins with it.
func (s *Signer) Key() string { return (*s.ring.Load())[0].public }

// Holds reports whether s has the private half of a verifier key.
func (s *Signer) Holds(key string) bool { return s.find(named(key)) != nil }

func named(key string) func(*privateKey) bool {
	return func(k *privateKey) bool { return k.public == key }
}

// find returns nil if no key is wanted.
func (s *Signer) find(wanted func(*privateKey) bool) *privateKey {
	key := s.findLoaded(wanted)
	if key == nil && s.load() == nil {
		key = s.findLoaded(wanted)
	}
	return key
}

func (s *Signer) findLoaded(wanted func(*privateKey) bool) *privateKey {
	ring := *s.ring.Load()
	if i := slices.IndexFunc(ring, wanted); i >= 0 {
		return ring[i]
	}
	return nil
}

func (s *Signer) private(key string) (*privateKey, error) {
	if found := s.find(named(key)); found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("%w, %s, which is not at hand", ErrSignature, key)
}

func (s *Signer) sign(key string, message []byte) ([]byte, error) {
	private, err := s.private(key)
	if err != nil {
		return nil, err
	}
	return private.Sign(message)
}

// SignCache returns data followed by a signature, so that a cache which decisions rest on is as
// hard to forge as the ledger.
func (s *Signer) SignCache(data []byte) []byte {
	signature, _ := (*s.ring.Load())[0].Sign(digestMessage("cache", data)) // Ed25519 cannot fail
	return append(data, signature...)
}

// OpenCache returns the data that SignCache signed with one of these keys.
func (s *Signer) OpenCache(signed []byte) ([]byte, error) {
	end := len(signed) - ed25519.SignatureSize
	if end < 0 {
		return nil, ErrSignature
	}
	message := digestMessage("cache", signed[:end])
	if s.find(func(k *privateKey) bool { return verify(k.public, message, signed[end:]) }) == nil {
		return nil, ErrSignature
	}
	return signed[:end], nil
}

func digestMessage(context string, data []byte) []byte {
	sum := sha256.Sum256(data)
	return append([]byte("writ "+context+"\x00"), sum[:]...)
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
