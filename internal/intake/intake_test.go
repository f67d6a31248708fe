//go:build stack

package intake_test

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/compress"
	"github.com/segmentio/kafka-go/protocol"

	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/limit"
)

func TestAnotherProducerGetsItsAnswersWithEveryCodec(t *testing.T) {
	r := newRig(t, 1000)
	r.serve()
	codecs := []string{"none", "gzip", "snappy", "lz4", "zstd"}
	for _, codec := range codecs {
		var lines strings.Builder
		for i := range 20 { // the padding makes compression worth the producer's while
			fmt.Fprintf(&lines, `key-%s|{"agent":"a","tool":"ping","request_id":"%[1]s-%d","action_content":%q}`+"\n", codec, i, strings.Repeat("x", 500))
		}
		r.run(r.kcat("-z", codec, "-K", "|"), lines.String())
	}
	for i, answer := range r.await(r.decisions, atLeast(20*len(codecs))) {
		if codec := codecs[i/20]; answer.Decision != "allow" || answer.RequestID != fmt.Sprint(codec, "-", i%20) || answer.key != "key-"+codec {
			t.Errorf("answer %d is %+v", i, answer)
		}
	}

	// A producer that doubts the broker falls back to no compression, and says nothing.
	fetched, err := r.admin.Fetch(t.Context(), &kafka.FetchRequest{Topic: r.actions, MinBytes: 1, MaxBytes: limit.MiB})
	ledgertest.Must(t, err)
	used := map[compress.Compression]bool{}
	for _, batch := range fetched.Records.(*protocol.RecordStream).Records {
		used[batch.(*protocol.RecordBatch).Attributes.Compression()] = true
	}
	if len(used) != len(codecs) {
		t.Errorf("the topic holds only the codecs %v", used)
	}
}

func TestWhatCannotBeReadIsBuriedWithItsReason(t *testing.T) {
	r := newRig(t, 1)
	r.serve()
	const call = `{"agent":"a","tool":"ping","request_id":"r"}`
	var records []broker.Record
	for _, text := range []string{"not JSON", call, `{"tool":"ping"}`, "\xff\xfe", "", strings.Repeat(" ", limit.CallMaxBytes) + call, call, `{"agent":"a","tool":"pong","request_id":"r"}`, pings(1)} {
		records = append(records, broker.Record{Value: []byte(text)})
	}
	_, err := r.client.Produce(t.Context(), r.actions, 0, records...)
	ledgertest.Must(t, err)

	var got []string
	for _, d := range r.await(r.dead, atLeast(5)) {
		got = append(got, fmt.Sprintf("%d %s %.15q %x %t", d.Offset, d.Error.Code, strings.TrimSpace(d.Record), d.Bytes, d.Truncated))
	}
	for _, a := range r.await(r.decisions, atLeast(4)) {
		got = append(got, fmt.Sprintf("%s %s%s %t", a.RequestID, a.Decision, a.Error.Code, a.Replayed))
	}
	const want = `0 malformed "not JSON"  false
2 malformed "{\"tool\":\"ping\"}"  false
3 malformed "" fffe false
4 malformed ""  false
5 too_large ""  true
r allow false
r allow true
r conflict false
kafka-0-8 block false`
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), want)
	}
}

func TestADeadLetterQuotesNothingWhileAMandateRedacts(t *testing.T) {
	r := newRig(t, 1)
	r.writ(`{id: hide, redact: pin}`, "ratify", "-", "--yes")
	r.serve()
	_, err := r.client.Produce(t.Context(), r.actions, 0, broker.Record{Value: []byte(`{"tool":"ping","arguments":{"pin":"private"}}`)})
	ledgertest.Must(t, err)
	if d := r.await(r.dead, atLeast(1))[0]; d.Error.Message != "the call has no agent_id" || strings.Contains(fmt.Sprint(d), "private") {
		t.Errorf("%+v", d)
	}
}

func TestAnAbortedTransactionIsNeverDecided(t *testing.T) {
	r := newRig(t, 1000)
	r.serve()
	doomed := r.kcat("-X", "transactional.id="+r.name)
	input, err := doomed.StdinPipe()
	ledgertest.Must(t, err)
	ledgertest.Must(t, doomed.Start())
	_, err = io.WriteString(input, pings(200))
	r.until("the open transaction", func() bool { return err != nil || r.end(r.actions) > 0 })
	_, _ = doomed.Process.Kill(), doomed.Wait()

	// The same producer begins again, which aborts what it had left open.
	r.run(r.kcat("-X", "transactional.id="+r.name), `{"agent":"a","tool":"ping","request_id":"committed"}`+"\n")
	r.run(r.kcat(), `{"agent":"a","tool":"ping","request_id":"plain"}`+"\n")
	answers := r.await(r.decisions, atLeast(2))
	if sealed := r.sealed(); len(sealed) != 2 || answers[0].RequestID != "committed" || answers[1].RequestID != "plain" || r.end(r.dead) != 0 {
		t.Errorf("%d calls were decided and %d buried; the first answers are %+v", len(sealed), r.end(r.dead), answers[:2])
	}
}

// expectEachOnce waits for an answer to every record, and holds all answers to the ledger.
func (r *rig) expectEachOnce(records, allowed int) {
	r.Helper()
	byRecord, byDecision := map[string]string{}, map[string]string{}
	seen := 0
	r.await(r.decisions, func(all []reply) bool {
		for _, a := range all[seen:] {
			if first, again := byRecord[a.RequestID]; !a.OK || again && first != a.DecisionID {
				r.Fatalf("the answer %+v follows one with the decision %q", a, first)
			}
			byRecord[a.RequestID], byDecision[a.DecisionID] = a.DecisionID, a.Decision
		}
		seen = len(all)
		return len(byRecord) == records
	})
	sealed, allows := r.sealed(), 0
	for _, verdict := range sealed {
		if verdict == "allow" {
			allows++
		}
	}
	if !maps.Equal(sealed, byDecision) || len(sealed) != records || allows != allowed {
		r.Errorf("%d records gave %d decisions with %d allows, and %d in the answers", records, len(sealed), allows, len(byDecision))
	}
	r.Logf("%d answers to %d records", seen, records)
}

func TestEachRecordIsDecidedOnceAndAnsweredAcrossCrashes(t *testing.T) {
	const records = 30_000
	r := newRig(t, 20_000)
	s := r.serve()
	s.kill()
	r.run(r.kcat(), pings(records))
	for range 4 {
		before := r.end(r.decisions)
		s = r.serve()
		r.until("more answers", func() bool { return r.end(r.decisions) > before || before >= records })
		s.kill()
	}
	r.serve()
	r.expectEachOnce(records, 20_000)
}

func TestAFollowerTakesEveryPartitionOverFromAFrozenWriter(t *testing.T) {
	const records = 9000
	r := newRig(t, 5000)
	_, err := r.admin.CreateTopics(t.Context(), &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{{Topic: r.actions, NumPartitions: 3, ReplicationFactor: 1}}})
	ledgertest.Must(t, err)
	writer := r.serve()
	r.run(r.kcat("-p", "0"), pings(1))
	r.await(r.decisions, atLeast(1))
	r.serve("--data", t.TempDir(), "--signing-key", filepath.Join(r.data, "signing.key"))

	r.run(r.kcat("-p", "0"), pings(records/3-1))
	ledgertest.Must(t, writer.Process.Signal(syscall.SIGSTOP))
	r.run(r.kcat("-p", "1"), pings(records/3))
	r.await(r.decisions, atLeast(2*records/3))
	ledgertest.Must(t, writer.Process.Signal(syscall.SIGCONT))
	r.run(r.kcat("-p", "2"), pings(records/3))
	r.expectEachOnce(records, 5000)
}

func TestWhatIsMarkedAsAnsweredIsNotPublishedAgain(t *testing.T) {
	r := newRig(t, 9)
	for round := 1; round <= 2; round++ {
		s := r.serve()
		r.run(r.kcat(), pings(3))
		answers := r.await(r.decisions, atLeast(3*round))
		if last := answers[3*round-1].RequestID; last != fmt.Sprint("kafka-0-", 3*round-1) {
			t.Fatalf("in round %d, the last answer is to %s", round, last)
		}
		r.until("the mark", func() bool {
			return strings.Contains(r.writ("", "query", "SELECT line FROM events WHERE type = 'intake.answered'"), fmt.Sprintf(`"offset":%d`, 3*round))
		})
		ledgertest.Must(t, s.Process.Signal(syscall.SIGTERM))
		ledgertest.Must(t, s.Wait())
	}
}

func TestATopicThatWasMadeAnewStopsTheIntakeUntilAReset(t *testing.T) {
	r := newRig(t, 9)
	s := r.serve()
	r.run(r.kcat(), pings(5))
	r.await(r.decisions, atLeast(5))
	s.kill()
	r.deleteTopics(r.actions)
	r.until("the topic to go", func() bool { n, err := r.client.Partitions(t.Context(), r.actions); return n == 0 && err == nil })

	s = r.serve()
	r.run(r.kcat(), `{"agent":"a","tool":"ping","request_id":"new"}`+"\n")
	r.until("the way out", func() bool { return strings.Contains(s.said(), "writ intake reset") })
	r.writ("", "intake", "reset", "--yes")
	r.await(r.decisions, func(all []reply) bool { return len(all) > 0 && all[len(all)-1].RequestID == "new" })
	if sealed := r.sealed(); len(sealed) != 6 {
		t.Errorf("%d calls were decided", len(sealed))
	}
}

func TestRecordsThatAnAdminSkipsAreNotDecided(t *testing.T) {
	r := newRig(t, 9)
	r.serve().kill()
	r.run(r.kcat(), pings(5))
	r.writ("", "intake", "skip", "--through", "2")
	r.serve()
	if answers := r.await(r.decisions, atLeast(2)); answers[0].RequestID != "kafka-0-3" || len(r.sealed()) != 2 {
		t.Errorf("the first answer is to %s, and %d calls were decided", answers[0].RequestID, len(r.sealed()))
	}
}
