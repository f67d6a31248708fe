package state

import (
	"reflect"
	"testing"

	"github.com/writ-ledger/writ/events"
)

func FuzzEntriesReadBack(f *testing.F) {
	f.Add(int64(1), int64(17), int64(1772442000000000))
	f.Add(int64(0), int64(-1), int64(1)<<62)
	f.Fuzz(func(t *testing.T, a, b, at int64) {
		q := request{number: a, seq: b, time: events.Time(at)}
		if again := (request{}).Decode(q.Append(nil)); again != q {
			t.Errorf("%+v reads back as %+v", q, again)
		}
		task := Task{events.Time(at), []int64{a, b}}
		if again := (Task{}).Decode(task.Append(nil)); !reflect.DeepEqual(again, task) {
			t.Errorf("%+v reads back as %+v", task, again)
		}
	})
}
