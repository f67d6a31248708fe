//go:build stack

package intake_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/segmentio/kafka-go/protocol"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

func TestABacklogIsDecidedAndAnsweredInItsOrder(t *testing.T) {
	const records, allowed = 20_000, 12_345
	r := newRig(t, allowed)
	r.serve().kill()
	r.run(r.kcat(), pings(records))
	r.serve()
	for i, a := range r.await(r.decisions, atLeast(records)) {
		if a.RequestID != fmt.Sprint("kafka-0-", i) || (a.Decision == "allow") != (i < allowed) {
			t.Fatalf("answer %d is %+v", i, a)
		}
	}
}

// kafka-go lacks the request that moves a partition's start, as retention does.
type (
	deleteRecords struct {
		Topics    []deleteTopic `kafka:"min=v0,max=v1"`
		TimeoutMs int32         `kafka:"min=v0,max=v1"`
	}
	deleteTopic struct {
		Name       string            `kafka:"min=v0,max=v1"`
		Partitions []deletePartition `kafka:"min=v0,max=v1"`
	}
	deletePartition struct {
		Index  int32 `kafka:"min=v0,max=v1"`
		Before int64 `kafka:"min=v0,max=v1"`
	}
	recordsDeleted struct {
		ThrottleTimeMs int32 `kafka:"min=v0,max=v1"`
	}
)

func (*deleteRecords) ApiKey() protocol.ApiKey  { return protocol.DeleteRecords }
func (*recordsDeleted) ApiKey() protocol.ApiKey { return protocol.DeleteRecords }

func init() { protocol.Register(&deleteRecords{}, &recordsDeleted{}) }

func TestRecordsThatExpiredUnansweredAreNamed(t *testing.T) {
	r := newRig(t, 9)
	r.serve().kill()
	r.run(r.kcat(), pings(5))
	_, err := r.admin.Transport.RoundTrip(t.Context(), r.admin.Addr, &deleteRecords{[]deleteTopic{{r.actions, []deletePartition{{0, 3}}}}, 5000})
	ledgertest.Must(t, err)
	r.serve()
	if letter := r.await(r.dead, atLeast(1))[0]; letter.Error.Code != "expired" || !strings.Contains(letter.Error.Message, "offsets 0 to 2") {
		t.Errorf("the dead letter is %+v", letter)
	}
	if answers := r.await(r.decisions, atLeast(2)); answers[0].RequestID != "kafka-0-3" || len(r.sealed()) != 2 {
		t.Errorf("the answers are %+v", answers)
	}
}
