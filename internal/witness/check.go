// Package witness holds a server to the checkpoints that it has signed. It takes the server's word for nothing.
package witness

import (
	"cmp"
	"context"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

// Check fetches the server's checkpoint, and requires it to extend kept unless that is nil. With no key,
// it is the signature of kept that ties the two together. A checkpoint that was fetched is returned even
// if it fails, with fault.BrokenEvidence.
func Check(ctx context.Context, c *client.Client, key string, kept []byte) (signed []byte, now vault.Checkpoint, err error) {
	var head workspace.Checkpoint
	if _, err := c.Get(ctx, "vault/checkpoint", nil, &head); err != nil {
		return nil, now, err
	}
	signed, key = []byte(head.Checkpoint), cmp.Or(key, head.Key)
	if kept == nil {
		now, err = vault.OpenCheckpoint(signed, key, head.Rotations...)
		return signed, now, broken(err)
	}
	now, then, err := vault.OpenSince(signed, kept, key, head.Rotations...)
	if err != nil {
		return signed, now, broken(err)
	}
	var proof vault.Consistency
	if now.Size > then.Size {
		if _, err := c.Get(ctx, "vault/consistency", workspace.Sizes{From: int(then.Size), To: int(now.Size)}, &proof); err != nil {
			return signed, now, err
		}
	}
	return signed, now, broken(now.Extends(then, proof))
}

func broken(err error) error {
	if err == nil {
		return nil
	}
	return fault.BrokenEvidence.Errorf("the server's checkpoint does not hold: %w", err)
}
