package workspace

import (
	"context"
	"crypto/hmac"
	"crypto/sha512"
	"fmt"
	"strconv"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/vault"
)

// A pass stands for an API key in a browser, and opens no route of the API. It is
// "<key's hash>.<time of issue>.<tag>.<workspace>". The tag takes the signing key to make, so every node
// can check it, and nobody can make one from the hashes in the ledger.
const passParts = 4

// ErrBadPass says nothing of why.
var ErrBadPass = fault.Unauthenticated.Errorf("the sign-in has ended")

// Pass issues one for the holder of an API key.
func (w *Workspace) Pass(ctx context.Context, c *Caller) (string, error) {
	head, err := w.head(ctx, c)
	if err != nil {
		return "", err
	}
	return w.pass(head, *c.key, max(events.TimeOf(w.Clock()), w.lastSignOut(*c.key)+1)), nil
}

func (w *Workspace) pass(head vault.Head, key events.Hash, issued events.Time) string {
	claim := fmt.Sprintf("%x.%d", key[:], int64(issued))
	// The tags of redacted calls are in the ledger. Those are over SHA-256, so none of them can serve here.
	tag := w.Signer.Tags(head, sha512.Sum512_256([]byte(claim)))[0]
	return fmt.Sprintf("%s.%x.%s", claim, tag[:], w.Name)
}

// OfPass returns the name of the workspace that a pass claims to be for.
func OfPass(pass string) (string, error) {
	if parts := strings.SplitN(pass, ".", passParts); len(parts) == passParts {
		return parts[passParts-1], nil
	}
	return "", ErrBadPass
}

// Bearer returns whom a pass stands for. A pass ends with its age, with its key, when that signs out,
// and when the signing key changes.
func (w *Workspace) Bearer(ctx context.Context, pass string) (*Caller, error) {
	hash, rest, _ := strings.Cut(pass, ".")
	micros, _, _ := strings.Cut(rest, ".")
	var key events.Hash
	issued, err := strconv.ParseInt(micros, 10, 64)
	if err != nil || key.UnmarshalText([]byte(hash)) != nil {
		return nil, ErrBadPass
	}
	c, err := w.holder(ctx, key)
	if err != nil {
		return nil, err
	}
	at := events.Time(issued)
	if !hmac.Equal([]byte(pass), []byte(w.pass(w.gate.Head(), key, at))) || at <= w.lastSignOut(key) || w.Clock().Sub(at.UTC()).Abs() > limit.PassMaxAge {
		return nil, ErrBadPass
	}
	return c, nil
}

// SignOut has this process refuse every pass that the caller's key has had.
func (w *Workspace) SignOut(c *Caller) {
	w.signedOut.Store(*c.key, max(events.TimeOf(w.Clock()), w.lastSignOut(*c.key)+1))
}

func (w *Workspace) lastSignOut(key events.Hash) events.Time {
	stored, _ := w.signedOut.Load(key)
	at, _ := stored.(events.Time)
	return at
}
