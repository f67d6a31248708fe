package sqlite

import (
	"encoding/binary"
	"errors"

	"github.com/writ-ledger/writ/projector"
)

// sheetMaxNames bounds what a write of one call rewrites, however many agents there are.
const sheetMaxNames = 1024

// callsMaxCount bounds a stored count, so that a sheet's sums cannot wrap.
const callsMaxCount = 1 << 48

// A sheet holds the counts of names with neighbouring numbers: number n is in sheet n/sheetMaxNames,
// at the place n%sheetMaxNames. It is stored as four varints for each place that is used, in rising
// order: the place, and then the calls of each verdict.
type sheet [sheetMaxNames]projector.Verdicts

var errTally = errors.New("a tally in the projection cannot be read: run `writ project --rebuild`")

func sum(v projector.Verdicts) int64 { return v[0] + v[1] + v[2] }

// add adds a stored sheet to s, and returns the stored one's total.
func (s *sheet) add(stored []byte) (total projector.Verdicts, err error) {
	for at, least := 0, uint64(0); at < len(stored); {
		place, size := binary.Uvarint(stored[at:])
		if at += size; size <= 0 || place < least || place >= sheetMaxNames {
			return total, errTally
		}
		least = place + 1
		for verdict := range total {
			calls, size := binary.Uvarint(stored[at:])
			if at += size; size <= 0 || calls >= callsMaxCount {
				return total, errTally
			}
			s[place][verdict] += int64(calls)
			total[verdict] += int64(calls)
		}
	}
	return total, nil
}

func (s *sheet) encode() (stored []byte, total int64) {
	for place, v := range s {
		if calls := sum(v); calls > 0 {
			total, stored = total+calls, binary.AppendUvarint(stored, uint64(place))
			for _, count := range v {
				stored = binary.AppendUvarint(stored, uint64(count))
			}
		}
	}
	return stored, total
}
