package gate

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

func TestAfterFollowsOnlyTheRunThatIsDurable(t *testing.T) {
	r := newRig(t, 9)
	winner, loser := r.open(r.log), r.open(r.log)
	ledgertest.Must(t, loser.Do(t.Context(), read))
	var runs int
	var heard []int
	errs, err := loser.DoAll(t.Context(), 0, func(tx *Tx) error {
		if runs++; runs == 1 {
			_ = winner.Do(t.Context(), set("first"))
		}
		run := runs
		tx.After(func() { heard = append(heard, run) })
		return set("second")(tx)
	}, func(tx *Tx) error {
		tx.After(func() { heard = append(heard, -1) })
		return errors.New("refused")
	})
	if err != nil || errs[0] != nil || fmt.Sprint(heard) != "[2]" {
		t.Errorf("heard of %v, with %v and %v", heard, errs, err)
	}
}

func TestAfterOutlastsItsCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 9)
		ctx, leave := context.WithCancel(t.Context())
		left, heard := make(chan struct{}), make(chan struct{})
		_ = r.open(r.log).Do(ctx, func(tx *Tx) error {
			leave()
			<-left
			tx.After(func() { close(heard) })
			return set("a")(tx)
		})
		close(left)
		<-heard
	})
}
