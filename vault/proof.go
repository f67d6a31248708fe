package vault

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/tlog"

	"github.com/writ-ledger/writ/events"
)

// A Node is the root of the subtree over the 2^Level events from Index × 2^Level on.
type Node struct {
	Level int
	Index int64
	Hash  events.Hash
}

// keptMinLevel trades space for time: one node is kept for every 16 events, and a proof hashes at
// most a few runs of 16 leaves to get the nodes below that level.
const keptMinLevel = 5

// Nodes returns the nodes that a Tree must keep for these events, which follow h.
func (h Head) Nodes(following []events.Event) []Node {
	var nodes []Node
	h.Peaks = slices.Clone(h.Peaks)
	for i := range following {
		h.push(&following[i], func(n Node) {
			if n.Level >= keptMinLevel {
				nodes = append(nodes, n)
			}
		})
	}
	return nodes
}

// A Tree is a cache of hashes to build proofs from. It need not be trusted: Prove checks its result.
type Tree interface {
	// Leaves returns the hashes of the count events from seq on.
	Leaves(seq int64, count int) ([]events.Hash, error)
	// Node returns a node that Head.Nodes reported.
	Node(level int, index int64) (events.Hash, error)
}

const proofHeader = "c2sp.org/tlog-proof@v1"

// Prove returns a C2SP tlog-proof that e is in the log whose committed head is h.
func (s *Signer) Prove(h Head, e *events.Event, tree Tree) (string, error) {
	path, err := tlog.ProveRecord(h.Size, e.Seq, hashReader(tree))
	if err == nil {
		err = tlog.CheckRecord(path, h.Size, tlog.Hash(h.Root()), e.Seq, tlog.Hash(e.Hash))
	}
	if err != nil {
		return "", fmt.Errorf("proving event %d: %w", e.Seq, err)
	}
	checkpoint, err := s.Checkpoint(h)
	proof := fmt.Appendf(nil, "%s\nindex %d\n", proofHeader, e.Seq)
	for _, hash := range path {
		proof = fmt.Appendf(proof, "%s\n", hash)
	}
	return string(proof) + "\n" + string(checkpoint), err
}

func hashReader(tree Tree) tlog.HashReader {
	return tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) {
		hashes := make([]tlog.Hash, len(indexes))
		for i, stored := range indexes {
			level, index := tlog.SplitStoredHashIndex(stored)
			hash, err := readNode(tree, level, index)
			if err != nil {
				return nil, err
			}
			hashes[i] = tlog.Hash(hash)
		}
		return hashes, nil
	})
}

// readPeaks returns those of the tree over the first size events.
func readPeaks(tree Tree, size int64) (peaks []events.Hash, err error) {
	for level := bits.Len64(uint64(size)) - 1; level >= 0; level-- {
		if size>>level&1 == 1 {
			peak, err := readNode(tree, level, size>>level-1)
			if err != nil {
				return nil, err
			}
			peaks = append(peaks, peak)
		}
	}
	return peaks, nil
}

func readNode(tree Tree, level int, index int64) (events.Hash, error) {
	if level >= keptMinLevel {
		return tree.Node(level, index)
	}
	hashes, err := tree.Leaves(index<<level, 1<<level)
	if err != nil {
		return events.Hash{}, err
	}
	if len(hashes) != 1<<level {
		return events.Hash{}, fmt.Errorf("the hashes of the events from %d on are missing", index<<level)
	}
	for width := len(hashes) / 2; width > 0; width /= 2 {
		for i := range width {
			hashes[i] = nodeHash(hashes[2*i], hashes[2*i+1])
		}
	}
	return hashes[0], nil
}

// CheckProof checks that proof places e in a log whose checkpoint OpenCheckpoint accepts, and returns that
// checkpoint.
func CheckProof(proof string, e *events.Event, key string, rotations ...Rotation) (Checkpoint, error) {
	path, signed, err := readProof(proof, e.Seq)
	if err != nil {
		return Checkpoint{}, err
	}
	checkpoint, err := OpenCheckpoint([]byte(signed), key, rotations...)
	if err == nil {
		err = checkpoint.includes(e.Seq, e.Hash, path)
	}
	return checkpoint, err
}

func readProof(proof string, seq int64) (path tlog.RecordProof, checkpoint string, err error) {
	head, checkpoint, _ := strings.Cut(proof, "\n\n")
	lines := strings.Split(head, "\n")
	if len(lines) < 2 || lines[0] != proofHeader {
		return nil, "", errors.New("the proof is not a " + proofHeader)
	}
	if lines[1] != "index "+strconv.FormatInt(seq, 10) {
		return nil, "", fmt.Errorf("the proof is not for event %d", seq)
	}
	path = make(tlog.RecordProof, len(lines)-2)
	for i := range path {
		if path[i], err = tlog.ParseHash(lines[i+2]); err != nil || path[i].String() != lines[i+2] {
			return nil, "", fmt.Errorf("line %d of the proof is not a hash", i+3)
		}
	}
	return path, checkpoint, nil
}

func (c Checkpoint) includes(seq int64, hash events.Hash, path tlog.RecordProof) error {
	if tlog.CheckRecord(path, c.Size, tlog.Hash(c.Root), seq, tlog.Hash(hash)) != nil {
		return fmt.Errorf("event %d is not in the log that the checkpoint describes: the line or the proof was changed", seq)
	}
	return nil
}
