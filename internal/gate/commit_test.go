package gate

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/ledger/sqlite"
)

var errFault = errors.New("an injected fault")

// faulty fails writes in every way: lost, stored but reported as failed, and stored only later.
// It fails some reads too. Faults come in spells, so that some outlast a gate's retries.
func faulty(log ledger.Log, seed uint64) *tap {
	var mu sync.Mutex
	r, spell := rand.New(rand.NewPCG(seed, 1)), 0
	var late func() error
	return &tap{
		Log: log,
		onAppend: func(store func() error) error {
			mu.Lock()
			defer mu.Unlock()
			if late != nil && r.IntN(3) == 0 {
				_, late = late(), nil
			}
			if spell == 0 {
				spell = r.IntN(2 * appendMaxTries)
				return store()
			}
			switch spell--; r.IntN(8) {
			case 0:
				_ = store()
			case 1:
				late = store
			}
			return errFault
		},
		onRead: func() error {
			mu.Lock()
			defer mu.Unlock()
			if r.IntN(30) == 0 {
				return errFault
			}
			return nil
		},
	}
}

// crowd has so many callers at each gate make so many payments each.
func (r *rig) crowd(gates []*Gate, callers, calls int) (answers []answer, failures []error) {
	var mu sync.Mutex
	var calling sync.WaitGroup
	for i := range callers * len(gates) {
		calling.Go(func() {
			for range calls {
				a, err := r.pay(gates[i%len(gates)])
				if mu.Lock(); err == nil {
					answers = append(answers, a)
				} else {
					failures = append(failures, err)
				}
				mu.Unlock()
			}
		})
	}
	calling.Wait()
	return answers, failures
}

func TestFaultsNeverLoseAnAnswerOrBendALimit(t *testing.T) {
	for seed := range uint64(12) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				const most = 40
				r := newRig(t, most)
				var answers []answer
				var failures []error
				for restart := range uint64(3) {
					gates := make([]*Gate, 1+seed%3)
					for i := range gates {
						gates[i] = r.open(faulty(r.log, seed<<8|restart<<4|uint64(i)))
					}
					answered, failed := r.crowd(gates, 6/len(gates), 12)
					answers, failures = append(answers, answered...), append(failures, failed...)
					for _, g := range gates {
						g.Close()
					}
				}
				for _, err := range failures {
					if !errors.Is(err, errFault) || fault.Of(err) != fault.Unavailable {
						t.Fatalf("a call failed with %v", err)
					}
				}
				if sealed := r.audit(r.log, most, answers); sealed <= most || sealed > int64(len(answers)+len(failures)) || len(failures) == 0 {
					t.Errorf("%d decisions were sealed for %d answers and %d failures", sealed, len(answers), len(failures))
				}
			})
		})
	}
}

func TestAWriteInDoubt(t *testing.T) {
	for name, c := range map[string]struct {
		failures int
		stored   bool
		answered bool
		next     int64
	}{
		"lost once":               {1, false, true, 2},
		"stored, and failed once": {1, true, true, 2},
		"lost every time":         {appendMaxTries, false, false, 1},
		"stored, never confirmed": {appendMaxTries, true, false, 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, 9)
				g := r.open(&tap{Log: r.log, onAppend: func(store func() error) error {
					if c.failures--; c.failures < 0 {
						return store()
					} else if c.stored {
						_ = store()
					}
					return errFault
				}})
				if _, err := r.pay(g); (err == nil) != c.answered {
					t.Errorf("the first call: %v", err)
				}
				r.expectCount(g, c.next)
			})
		})
	}
}

func TestGatesOnOneFileKeepALimitExact(t *testing.T) {
	t.Parallel()
	r := newRig(t, 100)
	gates := r.share(4)
	answers, failures := r.crowd(gates, 16, 4)
	if sealed := r.audit(gates[0].Log, 100, answers); sealed != 256 || len(failures) > 0 {
		t.Errorf("%d of 256 decisions were sealed: %v", sealed, failures)
	}
}

// A gate that catches up before each try is always behind a busy one. The turn lets it win.
func TestABusyGateStarvesNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t, 100)
	gates := r.share(2)
	done := make(chan struct{})
	var busy sync.WaitGroup
	for range 4 {
		busy.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
				}
				if err := gates[0].Do(t.Context(), set("busy")); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	for range 5 {
		runs := 0
		err := gates[1].Do(t.Context(), func(tx *Tx) error { runs++; return set("quiet")(tx) })
		if err != nil || runs > 2 {
			t.Errorf("the command ran %d times: %v", runs, err)
		}
	}
	close(done)
	busy.Wait()
}

// share returns gates that each have a handle of their own on one SQLite ledger.
func (r *rig) share(n int) (gates []*Gate) {
	path := filepath.Join(r.t.TempDir(), "ledger.db")
	for range n {
		log := must(sqlite.Open(r.t.Context(), path))
		r.t.Cleanup(func() { ledgertest.Must(r.t, log.Close()) })
		for _, b := range r.w.Batches {
			ledgertest.Must(r.t, log.Append(r.t.Context(), b))
		}
		gates = append(gates, r.open(log))
	}
	return gates
}

func TestAnAnswerThatAppendsNothingIsNeverStale(t *testing.T) {
	r := newRig(t, 9)
	writer, reader := r.open(r.log), r.open(r.log)
	for _, agent := range []string{"a", "b", "c"} {
		ledgertest.Must(t, writer.Do(t.Context(), set(agent)))
		ledgertest.Must(t, reader.Do(t.Context(), func(tx *Tx) error {
			if tx.State.Agent(agent) == nil {
				return errors.New("the agent is unknown")
			}
			return nil
		}))
		if reader.Head().Hash != writer.Head().Hash {
			t.Errorf("the reader's head is %+v", reader.Head())
		}
	}
}

func TestAReadFailsWithTheBatchThatItSaw(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 9)
		g := r.open(&tap{Log: r.log, onAppend: func(func() error) error { return errFault }})
		if errs := must(g.DoAll(t.Context(), 0, set("a"), read)); !errors.Is(errs[0], errFault) || !errors.Is(errs[1], errFault) {
			t.Errorf("the errors are %v", errs)
		}
	})
}
