package vault

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// A Rotation is what a key.rotated event proves, in a form that can be checked without the log.
//
// Both keys sign it. Without the old key's signature anyone could take a log over. Without the new
// key's, anyone could write a history under a key of their own and hand it to ours.
type Rotation struct {
	Seq  int64       `json:"seq"`
	Prev events.Hash `json:"prev"`
	From string      `json:"from"`
	events.Handover
}

func (r *Rotation) message(origin string) []byte {
	return fmt.Appendf(nil, "writ rotation\x00%s\n%d\n%s\n%s\n%s\n", origin, r.Seq, r.Prev, r.From, r.Key)
}

// HandOver returns the data of an event that would follow the draft and put the key next in force.
// The signer must hold both that and the present one.
func (d *Draft) HandOver(s *Signer, next string) (h events.Handover, err error) {
	r := Rotation{From: d.base.Key, Handover: events.Handover{Key: next}}
	r.Seq, r.Prev, _ = d.Last()
	if slices.ContainsFunc(d.events, isRotation) {
		return h, errors.New("the key has been rotated this very moment")
	}
	if r.Signature, err = s.sign(r.From, r.message(d.base.Origin())); err == nil {
		r.Countersignature, err = s.sign(next, r.message(d.base.Origin()))
	}
	if err == nil {
		trial := d.base
		err = trial.rotate(r, trial.Origin())
	}
	return r.Handover, err
}

func isRotation(e *events.Event) bool { return e.Type == (*events.KeyRotated)(nil).EventType() }

// rotate puts the next key in force.
func (h *Head) rotate(r Rotation, origin string) error {
	switch message, count := r.message(origin), len(h.Rotations); {
	case count >= limit.RotationsMaxCount:
		return fmt.Errorf("a log has a limit of %d key rotations", limit.RotationsMaxCount)
	case r.From != h.Key || r.Seq < 1 || count > 0 && r.Seq <= h.Rotations[count-1].Seq:
		return errors.New("the rotation does not follow on from the key before it")
	case slices.Contains(h.Keys(), r.Key):
		return errors.New("the log has had that key already")
	case !verify(r.From, message, r.Signature):
		return errors.New("the old key did not sign the rotation")
	case !verify(r.Key, message, r.Countersignature):
		return errors.New("the new key did not sign the rotation")
	}
	h.Key, h.Rotations = r.Key, append(slices.Clip(h.Rotations), r)
	return nil
}

// Keys returns every key that the log has had, the first first.
func (h Head) Keys() []string {
	keys := make([]string, 0, len(h.Rotations)+1)
	for _, r := range h.Rotations {
		keys = append(keys, r.From)
	}
	return append(keys, h.Key)
}

// keysAt returns the key and the rotations that the log had when it had this size.
func (h Head) keysAt(size int64) (string, []Rotation) {
	n, _ := slices.BinarySearchFunc(h.Rotations, size, func(r Rotation, size int64) int { return cmp.Compare(r.Seq, size) })
	if n == len(h.Rotations) {
		return h.Key, h.Rotations
	}
	return h.Rotations[n].From, h.Rotations[:n:n]
}

// keysOf checks the rotations that evidence carries, and that key is one of theirs. The result has
// only its Key and its Rotations.
func keysOf(origin, key string, rotations []Rotation) (Head, error) {
	h := Head{Key: key}
	if len(rotations) > 0 {
		h.Key = rotations[0].From
	}
	for _, r := range rotations {
		if err := h.rotate(r, origin); err != nil {
			return h, &BadEvent{r.Seq, err}
		}
	}
	if !slices.Contains(h.Keys(), key) {
		return h, errOtherKey
	}
	return h, nil
}
