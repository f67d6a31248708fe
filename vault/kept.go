package vault

import (
	"errors"
	"fmt"

	"github.com/writ-ledger/writ/events"
)

// A Kept is a signed checkpoint from earlier, which a log must still extend.
type Kept struct {
	Name   string // for errors
	Signed []byte
}

// ErrNoProof means that an export of a window shows neither that it extends a kept checkpoint nor that it does not.
var ErrNoProof = errors.New("this export has no proof for a checkpoint of that size")

func (a *audit) watch(kept []Kept) {
	a.roots = map[int64]*events.Hash{}
	for _, k := range kept {
		if c, err := PeekCheckpoint(k.Signed); err == nil { // extends reports the others
			a.roots[c.Size] = nil
		}
	}
	a.noteRoot()
}

func (a *audit) noteRoot() {
	if _, wanted := a.roots[a.head.Size]; wanted {
		a.roots[a.head.Size] = new(a.head.Root())
	}
}

// extends holds each kept checkpoint against the audited lines or, where those do not reach, against the proof.
// The audit has finished, and now vouches for its lines.
func (a *audit) extends(kept []Kept, keys Head, now Checkpoint, proof Consistency) error {
	for _, k := range kept {
		then, err := keys.openKept(k.Signed, now)
		switch root := a.roots[then.Size]; {
		case err != nil:
		case root != nil && *root != then.Root:
			err = then.forked()
		case root != nil:
		case then.Size == now.Size || then.Size == proof.From:
			err = now.Extends(then, proof)
		default:
			err = ErrNoProof
		}
		if err != nil {
			return fmt.Errorf("against %s: %w", k.Name, err)
		}
	}
	return nil
}
