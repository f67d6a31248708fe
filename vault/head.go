// Package vault seals events into a signed chain and checks what was sealed. It needs no storage.
//
// Event hashes are both the links of a chain and the leaves of an RFC 6962 tree. The log's Ed25519 key
// signs five things, which can never be taken for one another:
//
//   - A checkpoint is a C2SP signed note: the origin "writ/<workspace>/<log id>", the size and the
//     root. It is evidence, and is signed only for a head that is committed.
//   - A batch's signature covers "writ batch\x00", then its version, its first sequence number and
//     the length of its writer's address as big-endian 64-bit integers, that address, and the
//     SHA-256 of its events' hashes in order. It is made before anyone knows whether the batch will
//     win its place in the log, so it is no evidence.
//   - A rotation's two signatures cover "writ rotation\x00", then the origin, the event's sequence number,
//     its prev, the old key and the new, a line each.
//   - The signature of a window's manifest covers "writ manifest\x00" and the SHA-256 of its bytes.
//   - A cache's signature covers "writ cache\x00" and the SHA-256 of its bytes.
//
// The text of a note cannot hold a zero byte, which keeps the others apart from the first.
package vault

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/writ-ledger/writ/events"
)

// A Head is all that is needed to judge and sign what comes next in a log. It is a value: no
// method changes one that another holds. The zero Head, given a Workspace, is an empty log.
type Head struct {
	Workspace string        `json:"workspace"`
	LogID     string        `json:"log_id"`
	Key       string        `json:"key"` // the verifier key that the next batch must be signed with
	Size      int64         `json:"size"`
	Hash      events.Hash   `json:"hash"` // of the last event
	Time      events.Time   `json:"time"`
	Peaks     []events.Hash `json:"peaks"` // roots of the tree's full subtrees, largest first
	Rotations []Rotation    `json:"rotations,omitempty"`
}

// ErrSignature marks a batch that the log's key did not sign.
var ErrSignature = errors.New("it is not signed with the log's key")

// Extend returns the head after b, and b's events. It is the one rule by which a batch counts: it
// begins where h ends, the log's key signed it, its events continue the chain, and each has its
// payload. A signed batch from a later build gives events.ErrUnknown.
func (h Head) Extend(b events.Batch) (Head, []events.Event, error) {
	if b.First != h.Size {
		return h, nil, fmt.Errorf("a batch begins at event %d, where event %d is due", b.First, h.Size)
	}
	parsed, hashes := make([]events.Event, len(b.Entries)), make([]events.Hash, len(b.Entries))
	next := h
	next.Peaks = slices.Clone(h.Peaks)
	var flaw error
	for i, entry := range b.Entries {
		var err error
		parsed[i], err = events.Parse(entry)
		hashes[i] = parsed[i].Hash
		if flaw == nil && err == nil {
			err = cmp.Or(next.accept(&parsed[i]), whole(&parsed[i]))
		}
		if flaw == nil && err != nil {
			flaw = fmt.Errorf("event %d: %w", b.First+int64(i), err)
		}
	}
	// Only a signed batch may claim a later version. Before event 0 there is no key to ask.
	if key, _ := next.keysAt(b.First); key != "" && !verify(key, batchMessage(&b, hashes), b.Signature) {
		return h, nil, fmt.Errorf("the batch of events %d to %d: %w", b.First, b.End()-1, ErrSignature)
	}
	if b.Version != events.Version {
		return h, nil, fmt.Errorf("the batch at event %d has format %d, which is %w", b.First, b.Version, events.ErrUnknown)
	}
	if flaw == nil && len(parsed) == 0 {
		flaw = errEmpty
	}
	if flaw != nil {
		return h, nil, flaw
	}
	return next, parsed, nil
}

var (
	errEmpty     = errors.New("a batch has no events")
	errNoPayload = errors.New("its payload is missing")
)

// whole refuses an event without the payload that its line states. A batch's signature covers only
// lines, so anyone could strip the payloads from one, and a sum would then miss its calls.
func whole(e *events.Event) error {
	if e.Payload == nil {
		if _, stated := e.StatedPayloadHash(); stated {
			return errNoPayload
		}
	}
	return nil
}

// fits checks what an event must satisfy besides its place in the chain.
func fits(e *events.Event, workspace string, after events.Time) error {
	switch {
	case e.Workspace != workspace:
		return fmt.Errorf("it belongs to the workspace %q, not %q", e.Workspace, workspace)
	case e.Time < after && e.Type != (*events.ClockReset)(nil).EventType():
		return fmt.Errorf("its time, %s, lies before that of the event before it", e.Time)
	case (e.Seq == 0) != (e.Type == (*events.LogCreated)(nil).EventType()):
		return errors.New("a log begins with log.created, and has only one")
	}
	return nil
}

// accept moves h past e. The caller owns h.Peaks.
func (h *Head) accept(e *events.Event) error {
	if err := cmp.Or(Follows(e, h.Size, h.Hash), fits(e, h.Workspace, h.Time)); err != nil {
		return err
	}
	if e.Seq == 0 || isRotation(e) {
		if err := h.takeKey(e); err != nil {
			return err
		}
	}
	h.push(e, nil)
	return nil
}

func (h *Head) takeKey(e *events.Event) error {
	body, err := e.Body()
	switch b := body.(type) {
	case *events.LogCreated:
		if err = CheckKey(b.Key); err == nil {
			h.LogID, h.Key = b.LogID, b.Key
		}
	case *events.KeyRotated:
		err = h.rotate(Rotation{e.Seq, e.Prev, h.Key, b.Handover}, h.Origin())
	}
	return err
}

var errPrev = errors.New("its prev is not the hash of the event before it")

// Follows checks that e is event seq, that it follows the event whose hash is prev, and that its
// payload, if it is at hand, is the one that was sealed.
func Follows(e *events.Event, seq int64, prev events.Hash) error {
	switch {
	case e.Seq != seq:
		return fmt.Errorf("it is missing or out of place: event %d stands where it is due", e.Seq)
	case e.Prev != prev:
		return errPrev
	case e.Payload == nil && e.Salt == nil:
		return nil
	}
	const saltBytes = 16
	if stated, ok := e.StatedPayloadHash(); !ok || len(e.Salt) != saltBytes || stated != events.PayloadHash(e.Salt, e.Payload) {
		return errors.New("its payload is not the one that was sealed")
	}
	return nil
}

// push adds e as a leaf, and tells completed of each subtree that it fills.
func (h *Head) push(e *events.Event, completed func(Node)) {
	hash := e.Hash
	for level := range bits.TrailingZeros64(^uint64(h.Size)) {
		last := len(h.Peaks) - 1
		hash, h.Peaks = nodeHash(h.Peaks[last], hash), h.Peaks[:last]
		if completed != nil {
			completed(Node{level + 1, h.Size >> (level + 1), hash})
		}
	}
	h.Peaks = append(h.Peaks, hash)
	h.Size, h.Hash, h.Time = h.Size+1, e.Hash, e.Time
}

// Root returns the root of the tree over all events. The log must not be empty.
func (h Head) Root() events.Hash {
	root := h.Peaks[len(h.Peaks)-1]
	for _, peak := range slices.Backward(h.Peaks[:len(h.Peaks)-1]) {
		root = nodeHash(peak, root)
	}
	return root
}

// Origin returns the name by which checkpoints know this log.
func (h Head) Origin() string { return "writ/" + h.Workspace + "/" + h.LogID }

func nodeHash(left, right events.Hash) events.Hash {
	return events.Hash(tlog.NodeHash(tlog.Hash(left), tlog.Hash(right)))
}
