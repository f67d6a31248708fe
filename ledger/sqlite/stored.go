package sqlite

import (
	"bytes"
	"fmt"

	"github.com/writ-ledger/writ/internal/squeeze"
	"github.com/writ-ledger/writ/ledger"
)

// store returns what a row holds of a batch's bytes: a Zstandard frame, unless that is no smaller.
func store(batch []byte) []byte {
	if packed := squeeze.Pack(batch); len(packed) < len(batch) {
		return packed
	}
	return batch
}

// load returns bytes of their own.
func load(stored []byte) ([]byte, error) {
	if !squeeze.IsPacked(stored) {
		return bytes.Clone(stored), nil
	}
	batch, err := squeeze.Unpack(stored)
	if err != nil {
		return nil, err
	}
	return batch, nil
}

func errUnreadable(first int64) error {
	return fmt.Errorf("%w: the batch at event %d cannot be read", ledger.ErrDamaged, first)
}
