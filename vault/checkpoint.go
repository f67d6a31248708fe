package vault

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"

	"github.com/writ-ledger/writ/events"
)

// A Checkpoint is the key holder's statement that a log had this size and this root.
type Checkpoint struct {
	Origin string
	Size   int64
	Root   events.Hash
}

func (h Head) checkpoint() Checkpoint { return Checkpoint{h.Origin(), h.Size, h.Root()} }

// Checkpoint returns the signed note for h, which must be committed and not empty.
func (s *Signer) Checkpoint(h Head) ([]byte, error) {
	private, err := s.private(h.Key)
	if err != nil {
		return nil, err
	}
	return note.Sign(&note.Note{Text: fmt.Sprintf("%s\n%d\n%s\n", h.Origin(), h.Size, tlog.Hash(h.Root()))}, private)
}

var errOtherKey = errors.New("the checkpoint is signed with another key than the one given; if the key has been rotated, give the log's first")

// OpenCheckpoint reads a signed note, if key signed it or, given the log's rotations up to it, if key is
// any of the log's and the last of those signed it.
func OpenCheckpoint(signed []byte, key string, rotations ...Rotation) (Checkpoint, error) {
	c, err := PeekCheckpoint(signed)
	if err != nil {
		return Checkpoint{}, err
	}
	keys, err := keysOf(c.Origin, key, rotations)
	if err != nil {
		return Checkpoint{}, err
	}
	if n := len(rotations); n > 0 && rotations[n-1].Seq >= c.Size {
		return Checkpoint{}, errors.New("the checkpoint ends before the last rotation that comes with it")
	}
	return keys.OpenCheckpoint(signed)
}

// OpenCheckpoint reads a signed note, if the key that h's log had at the note's size signed it. It does not
// show that the note is of that log.
func (h Head) OpenCheckpoint(signed []byte) (Checkpoint, error) {
	c, err := PeekCheckpoint(signed)
	if err != nil {
		return Checkpoint{}, err
	}
	key, _ := h.keysAt(c.Size)
	verifier, err := newVerifier(key)
	if err != nil {
		return Checkpoint{}, err
	}
	opened, err := note.Open(signed, note.VerifierList(verifier))
	if _, other := errors.AsType[*note.UnverifiedNoteError](err); other {
		return Checkpoint{}, errOtherKey
	} else if err != nil {
		return Checkpoint{}, fmt.Errorf("the checkpoint is damaged or forged: %w", err)
	}
	if _, err := base64.StdEncoding.Strict().DecodeString(opened.Sigs[0].Base64); err != nil {
		return Checkpoint{}, errors.New("the checkpoint is damaged: the end of its signature was changed")
	}
	return c, nil
}

// OpenCheckpoint reads a signed note, if any key of s signed it.
func (s *Signer) OpenCheckpoint(signed []byte) (c Checkpoint, err error) {
	s.find(func(k *privateKey) bool {
		c, err = Head{Key: k.public}.OpenCheckpoint(signed)
		return !errors.Is(err, errOtherKey)
	})
	return c, err
}

// PeekCheckpoint returns what a signed note claims, and checks no signature.
func PeekCheckpoint(signed []byte) (Checkpoint, error) {
	_, err := note.Open(signed, note.VerifierList())
	unverified, ok := errors.AsType[*note.UnverifiedNoteError](err)
	if !ok {
		return Checkpoint{}, fmt.Errorf("the checkpoint is damaged or forged: %w", err)
	}
	if lines := strings.Split(unverified.Note.Text, "\n"); len(lines) > 3 {
		size, sizeErr := strconv.ParseInt(lines[1], 10, 62)
		root, rootErr := tlog.ParseHash(lines[2])
		if sizeErr == nil && rootErr == nil && size > 0 {
			return Checkpoint{lines[0], size, events.Hash(root)}, nil
		}
	}
	return Checkpoint{}, errors.New("the signed note is not a checkpoint")
}

// Matches reports whether c describes exactly h.
func (c Checkpoint) Matches(h Head) bool { return c.Size == h.Size && c == h.checkpoint() }
