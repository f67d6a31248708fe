// Package witness holds a server to the checkpoints that it has signed. It takes the server's word for nothing.
package witness

import (
	"cmp"
	"context"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

// Check fetches the server's checkpoint, and requires it to extend each that was kept. With no key, it is
// their signatures that tie them together. A checkpoint that was fetched is returned even if it fails, with
// fault.BrokenEvidence. With any other error, one that is returned is signed and lacks only its proof.
func Check(ctx context.Context, c *client.Client, key string, kept ...[]byte) (signed []byte, now vault.Checkpoint, err error) {
	c = c.Bounded(limit.DocumentMaxBytes)
	var head workspace.Checkpoint
	if _, err := c.Get(ctx, "vault/checkpoint", nil, &head); err != nil {
		return nil, now, err
	}
	signed, key = []byte(head.Checkpoint), cmp.Or(key, head.Key)
	if now, err = vault.OpenCheckpoint(signed, key, head.Rotations...); err != nil {
		return signed, now, broken(err)
	}
	var earlier []vault.Checkpoint // first, all that takes no proof: the server may withhold those
	for _, k := range kept {
		_, then, err := vault.OpenSince(signed, k, key, head.Rotations...)
		if err == nil && then.Size == now.Size {
			err = now.Extends(then, vault.Consistency{})
		} else {
			earlier = append(earlier, then)
		}
		if err != nil {
			return signed, now, broken(err)
		}
	}
	for _, then := range earlier {
		var proof vault.Consistency
		if _, err := c.Get(ctx, "vault/consistency", workspace.Sizes{From: int(then.Size), To: int(now.Size)}, &proof); err != nil {
			return signed, now, err
		}
		if err := now.Extends(then, proof); err != nil {
			return signed, now, broken(err)
		}
	}
	return signed, now, nil
}

func broken(err error) error {
	return fault.BrokenEvidence.Errorf("the server's checkpoint does not hold: %w", err)
}
