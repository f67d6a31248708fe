package sqlite

import (
	"errors"
	"hash/maphash"

	"github.com/writ-ledger/writ/events"
)

// A digest checks the tallies without holding them: it is the sum of each count times a hash of what
// is counted. The seed is new for each check, so wrong counts cannot be chosen to cancel out.
type digest struct {
	seed maphash.Seed
	sum  uint64
}

func newDigest() *digest { return &digest{seed: maphash.MakeSeed()} }

func (d *digest) add(t tally, n name, verdict events.Verdict, calls int64) {
	type counted struct {
		tally
		name
		events.Verdict
	}
	d.sum += uint64(calls) * maphash.Comparable(d.seed, counted{t, n, verdict})
}

func (d *digest) addCall(r *events.Record) {
	for _, n := range namesOf(r, nil) {
		for _, step := range tallySteps {
			d.add(tallyOf(r, n.kind, step), n, r.Decision, 1)
		}
	}
}

// matches reports whether the file's tallies are those of the calls that were added.
func (d *digest) matches(m moment) (bool, error) {
	stored := digest{seed: d.seed}
	names, err := m.tallyNames()
	if err == nil {
		err = stored.addTallies(m, names)
	}
	if errors.Is(err, errTally) {
		return false, nil
	}
	return err == nil && stored.sum == d.sum, err
}

// cell takes a value only in the type that Writ stores it as, since a query tells a blob from the same text.
func cell[T any](stored any, sound *bool) T {
	v, ok := stored.(T)
	*sound = *sound && ok
	return v
}

func (m moment) tallyNames() (map[int64]name, error) {
	names, seen := map[int64]name{}, map[name]bool{}
	var c [4]any
	return names, m.each([]any{&c[0], &c[1], &c[2], &c[3]}, func() error {
		sound := true
		number, n := cell[int64](c[0], &sound), name{cell[string](c[1], &sound), cell[string](c[2], &sound), cell[string](c[3], &sound)}
		if _, taken := names[number]; !sound || taken || seen[n] || number < 0 {
			return errTally
		}
		names[number], seen[n] = n, true
		return nil
	}, "SELECT number, kind, policy_id, id FROM tally_names")
}

func (d *digest) addTallies(m moment, names map[int64]name) error {
	var c [7]any
	counts := new(sheet)
	return m.each([]any{&c[0], &c[1], &c[2], &c[3], &c[4], &c[5], &c[6]}, func() error {
		sound := true
		t := tally{cell[string](c[0], &sound), cell[int64](c[1], &sound), cell[int64](c[2], &sound), cell[string](c[3], &sound)}
		index, claimed := cell[int64](c[4], &sound), cell[int64](c[5], &sound)
		clear(counts[:])
		if total, err := counts.add(cell[[]byte](c[6], &sound)); err != nil || !sound || sum(total) != claimed {
			return errTally
		}
		for place := range counts {
			for verdict, calls := range counts[place] {
				if calls > 0 {
					d.add(t, names[index*sheetMaxNames+int64(place)], events.Verdict(verdict), calls)
				}
			}
		}
		return nil
	}, "SELECT kind, step, start, import, sheet, total, counts FROM tallies")
}
