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

// Checkpoint returns the signed note for h, which must be committed and not empty.
func (s *Signer) Checkpoint(h Head) ([]byte, error) {
	text := fmt.Sprintf("%s\n%d\n%s\n", h.Origin(), h.Size, tlog.Hash(h.Root()))
	return note.Sign(&note.Note{Text: text}, s.signer)
}

// OpenCheckpoint reads a signed note, if key signed it.
func OpenCheckpoint(signed []byte, key string) (Checkpoint, error) {
	verifier, err := newVerifier(key)
	if err != nil {
		return Checkpoint{}, err
	}
	opened, err := note.Open(signed, note.VerifierList(verifier))
	if _, other := errors.AsType[*note.UnverifiedNoteError](err); other {
		return Checkpoint{}, errors.New("the checkpoint is signed with another key than the one given")
	} else if err != nil {
		return Checkpoint{}, fmt.Errorf("the checkpoint is damaged or forged: %w", err)
	}
	if _, err := base64.StdEncoding.Strict().DecodeString(opened.Sigs[0].Base64); err != nil {
		return Checkpoint{}, errors.New("the checkpoint is damaged: the end of its signature was changed")
	}
	if lines := strings.Split(opened.Text, "\n"); len(lines) > 3 {
		size, sizeErr := strconv.ParseInt(lines[1], 10, 62)
		root, rootErr := tlog.ParseHash(lines[2])
		if sizeErr == nil && rootErr == nil && size > 0 {
			return Checkpoint{lines[0], size, events.Hash(root)}, nil
		}
	}
	return Checkpoint{}, errors.New("the signed note is not a checkpoint")
}

// Matches reports whether c describes exactly h.
func (c Checkpoint) Matches(h Head) bool {
	return c.Size == h.Size && c.Origin == h.Origin() && c.Root == h.Root()
}
