package sqlite

import (
	"encoding/binary"
	"errors"

	"github.com/writ-ledger/writ/projector"
)

// sheetMaxNames bounds what a write of one call rewrites, however many agents there are.
const sheetMaxNames = 1024

// A sheet holds the counts of names with neighbouring numbers: number n is in sheet n/sheetMaxNames,
// at the place n%sheetMaxNames. It is stored as four varints for each place that is used: the place,
// and then the calls of each verdict.
type sheet [sheetMaxNames]projector.Verdicts

var errTally = errors.New("a tally in the projection cannot be read: run `writ project --rebuild`")

func sum(v projector.Verdicts) int64 { return v[0] + v[1] + v[2] }

func add(to *projector.Verdicts, v projector.Verdicts) {
	to[0], to[1], to[2] = to[0]+v[0], to[1]+v[1], to[2]+v[2]
}

// add adds a stored sheet to s, and returns the stored one's total.
func (s *sheet) add(stored []byte) (total projector.Verdicts, err error) {
	for len(stored) > 0 {
		var fields [4]int64
		for i := range fields {
			field, size := binary.Uvarint(stored)
			if size <= 0 || field >= 1<<48 {
				return total, errTally
			}
			fields[i], stored = int64(field), stored[size:]
		}
		if fields[0] >= sheetMaxNames {
			return total, errTally
		}
		v := projector.Verdicts{fields[1], fields[2], fields[3]}
		add(&s[fields[0]], v)
		add(&total, v)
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
