// Package pause is a sleep that ends with its context.
package pause

import (
	"context"
	"time"
)

// For returns after d, or once ctx has ended.
func For(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
