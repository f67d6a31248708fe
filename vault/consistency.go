package vault

import (
	"errors"
	"fmt"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/writ-ledger/writ/events"
)

// A Consistency is an RFC 6962 proof that a log's first To events begin with its first From.
type Consistency struct {
	From  int64         `json:"from"`
	To    int64         `json:"to"`
	Proof []events.Hash `json:"proof"`
}

// ProveConsistency needs 0 < from ≤ to ≤ h.Size. It checks the tree's hashes against h, so a damaged
// cache gives an error here, and no false alarm elsewhere.
func (h Head) ProveConsistency(from, to int64, tree Tree) (Consistency, error) {
	hashes := hashReader(tree)
	prove := func(from, to int64, root tlog.Hash) (proof tlog.TreeProof, earlier tlog.Hash, err error) {
		if proof, err = tlog.ProveTree(to, from, hashes); err == nil {
			earlier, err = tlog.TreeHash(from, hashes)
		}
		if err == nil {
			err = tlog.CheckTree(proof, to, root, from, earlier)
		}
		return proof, earlier, err
	}
	var proof tlog.TreeProof
	_, root, err := prove(to, h.Size, tlog.Hash(h.Root()))
	if err == nil {
		proof, _, err = prove(from, to, root)
	}
	if err != nil {
		return Consistency{}, fmt.Errorf("proving that %d events extend %d: %w", to, from, err)
	}
	c := Consistency{From: from, To: to}
	for _, hash := range proof {
		c.Proof = append(c.Proof, events.Hash(hash))
	}
	return c, nil
}

// The ways in which a log can contradict a checkpoint that was kept.
var (
	ErrRollback = errors.New("the log has been rolled back")
	ErrFork     = errors.New("the log has been forked")
)

// Extends checks that the log of c begins with that of kept. The proof is read only if c is the longer.
func (c Checkpoint) Extends(kept Checkpoint, proof Consistency) error {
	var path tlog.TreeProof
	for i := 0; i < len(proof.Proof) && c.Size > kept.Size; i++ {
		path = append(path, tlog.Hash(proof.Proof[i]))
	}
	if err := kept.within(c.Origin, c.Size); err != nil {
		return err
	}
	if tlog.CheckTree(path, c.Size, tlog.Hash(c.Root), kept.Size, tlog.Hash(kept.Root)) != nil {
		return kept.forked()
	}
	return nil
}

// within checks what can be told without hashes.
func (c Checkpoint) within(origin string, size int64) error {
	switch {
	case c.Origin != origin:
		return fmt.Errorf("%w, or replaced: it is %q, and the checkpoint that was kept is of %q", ErrFork, origin, c.Origin)
	case c.Size > size:
		return &BadEvent{size, fmt.Errorf("it is missing: a checkpoint of %d events was kept, so %w, or this is an older copy", c.Size, ErrRollback)}
	}
	return nil
}

func (c Checkpoint) forked() error {
	return fmt.Errorf("%w: its first %d events are not those in the checkpoint that was kept", ErrFork, c.Size)
}

// OpenSince reads a log's present checkpoint under key, and one that was kept under the key that the log
// had then. So a log that has dropped a rotation, to go on under a leaked key, is refused.
func OpenSince(signed, kept []byte, key string, rotations ...Rotation) (now, then Checkpoint, err error) {
	if now, err = OpenCheckpoint(signed, key, rotations...); err != nil {
		return now, then, err
	}
	keys, _ := keysOf(now.Origin, key, rotations) // OpenCheckpoint has checked them
	then, err = keys.openKept(kept, now)
	return now, then, err
}

// openKept reads a kept checkpoint that the log of now, which has h's keys, could have given.
func (h Head) openKept(kept []byte, now Checkpoint) (Checkpoint, error) {
	then, err := PeekCheckpoint(kept)
	if err == nil {
		_, err = h.OpenCheckpoint(kept)
	}
	if err != nil && !errors.Is(err, errOtherKey) {
		return then, fmt.Errorf("the one that was kept cannot be used: %w", err)
	}
	if flaw := then.within(now.Origin, now.Size); flaw != nil || err == nil {
		return then, flaw
	}
	return then, fmt.Errorf("%w: the checkpoint that was kept is signed with a key that this log did not have at %d events", ErrFork, then.Size)
}
