//go:build stack

package kafka

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/segmentio/kafka-go"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/stacktest"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/ledger/internal/conformance"
)

// A place is a topic of a test's own.
type place struct {
	*testing.T
	topic   string
	cluster Cluster
	raw     *broker.Client
	admin   *kafka.Client
}

func newPlace(t *testing.T) *place {
	p := &place{T: t, topic: "writ.ledger." + stacktest.Workspace(), cluster: stacktest.Kafka(t)}
	var err error
	p.raw, err = broker.Dial(p.cluster, p.topic)
	ledgertest.Must(t, err)
	p.admin = &kafka.Client{Addr: kafka.TCP(p.cluster.Brokers...), Transport: &kafka.Transport{}}
	t.Cleanup(func() {
		_, _ = p.admin.DeleteTopics(context.Background(), &kafka.DeleteTopicsRequest{Topics: []string{p.topic}}) // some tests make none
		p.raw.Close()
	})
	return p
}

func (p *place) try(create bool, cache Cache) (ledger.Log, error) {
	return open(p.Context(), p.topic, Options{Cluster: p.cluster, Workspace: ledgertest.Workspace, Create: create, Cache: cache})
}

func (p *place) open(cache Cache) *log {
	p.Helper()
	opened, err := p.try(true, cache)
	ledgertest.Must(p, err)
	p.Cleanup(func() { ledgertest.Must(p, opened.Close()) })
	return opened.(*log)
}

// put writes records as any producer may.
func (p *place) put(values ...[]byte) {
	p.Helper()
	ledgertest.Must(p, p.raw.Ensure(p.Context(), p.topic, nil))
	for _, v := range values {
		_, err := p.raw.Produce(p.Context(), p.topic, 0, broker.Record{Value: v})
		ledgertest.Must(p, err)
	}
}

func (p *place) append(l ledger.Log, batches ...events.Batch) {
	p.Helper()
	for _, b := range batches {
		ledgertest.Must(p, l.Append(p.Context(), b))
	}
}

func (p *place) read(l ledger.Log, from int64) (batches []events.Batch, err error) {
	for b, err := range l.Read(p.Context(), from) {
		if err != nil {
			return batches, err
		}
		batches = append(batches, b)
	}
	return batches, nil
}

func (p *place) expect(l ledger.Log, from int64, want []events.Batch) {
	p.Helper()
	got, err := p.read(l, from)
	if err != nil || !slices.EqualFunc(got, want, func(a, b events.Batch) bool { return slices.Equal(a.Encode(), b.Encode()) }) {
		p.Fatalf("from event %d: %d batches, which are not the %d expected: %v", from, len(got), len(want), err)
	}
}

func encode(b events.Batch) []byte { return b.Encode() }

func TestConformance(t *testing.T) {
	conformance.Run(t, func(t *testing.T) conformance.Storage {
		p := newPlace(t)
		return conformance.Storage{Open: func() (ledger.Log, error) { return p.try(true, nil) }}
	})
}

type memory struct{ data []byte }

func (m *memory) Load() []byte      { return m.data }
func (m *memory) Store(data []byte) { m.data = data }

func TestOnlyWinnersCountForEveryReader(t *testing.T) {
	t.Parallel()
	p, w, cache := newPlace(t), ledgertest.NewWriter(t), new(memory)
	l := p.open(cache)
	p.put([]byte("junk before the beginning"))
	p.append(l, w.Batches...)
	for range 6 { // each round passes an anchor
		loser, forged, stripped := w.Fork().Calls(1), w.Fork().Calls(1), w.Fork().Calls(1)
		ledgertest.NewWriter(t).Sign(&forged)
		stripped.Entries[0].Payload = []byte(`{}`)
		p.put(nil, []byte("WRIT"), encode(forged), encode(stripped), encode(ledgertest.NewWriter(t).Batches[0]))
		p.append(l, w.Calls(300))
		p.put(encode(loser), encode(w.Batches[len(w.Batches)-1]), encode(w.Batches[0]))
	}
	p.expect(l, 0, w.Batches)
	p.expect(p.open(nil), 0, w.Batches)

	l.save(1)
	cached := p.open(cache)
	if cached.index.Next != l.index.Next || len(cached.index.Anchors) < 3 {
		t.Fatalf("the cached index has %d anchors and stands at offset %d, not %d", len(cached.index.Anchors), cached.index.Next, l.index.Next)
	}
	for i, b := range w.Batches { // none of these is in its memory
		p.expect(cached, b.End()-1, w.Batches[i:])
	}
}

func TestAnotherTopicsIndexIsPassedOver(t *testing.T) {
	t.Parallel()
	first, second, w, cache := newPlace(t), newPlace(t), ledgertest.NewWriter(t), new(memory)
	other := w.Again()
	w.Calls(1)
	other.Calls(1)
	l := first.open(cache)
	first.append(l, w.Batches...)
	l.save(1)
	second.append(second.open(nil), other.Batches...)
	second.expect(second.open(cache), 0, other.Batches)
	second.append(second.open(cache), other.Calls(1))
}

func TestALostWinnerIsDamageAndNoFork(t *testing.T) {
	t.Parallel()
	p, w := newPlace(t), ledgertest.NewWriter(t)
	l := p.open(nil)
	p.append(l, w.Batches...)
	fork := w.Fork()
	w.Calls(1)
	p.put(encode(w.Calls(1)))
	if got, err := p.read(l, 0); len(got) != 1 || !errors.Is(err, ledger.ErrDamaged) {
		t.Errorf("read %d batches, then %v", len(got), err)
	}
	if err := p.open(nil).Append(t.Context(), fork.Calls(1)); !errors.Is(err, ledger.ErrDamaged) {
		t.Errorf("appending in its place: %v", err)
	}
}

func TestOnlyASignedBatchOfALaterVersionStopsTheLog(t *testing.T) {
	t.Parallel()
	p, w := newPlace(t), ledgertest.NewWriter(t)
	l := p.open(nil)
	p.append(l, w.Batches...)
	later := w.Fork().Calls(1)
	later.Version++
	p.put(encode(later))
	p.expect(l, 0, w.Batches)
	w.Sign(&later)
	p.put(encode(later))
	if _, err := p.read(l, 0); !errors.Is(err, events.ErrUnknown) {
		t.Errorf("reading: %v", err)
	}
}

func TestATopicThatCouldLoseRecordsIsRefused(t *testing.T) {
	for name, setting := range map[string]string{
		"cleanup.policy": "compact", "retention.ms": "604800000", "retention.bytes": "1000000000", "unclean.leader.election.enable": "true", sizeSetting: "1048576",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, settings := newPlace(t), maps.Clone(required)
			settings[sizeSetting] = "10000000"
			settings[name] = setting
			ledgertest.Must(t, p.raw.Ensure(t.Context(), p.topic, settings))
			if _, err := p.try(true, nil); !errors.Is(err, fault.Stopped) || !strings.Contains(err.Error(), "give it "+name+"=") || strings.Count(err.Error(), "=") != 1 {
				t.Errorf("opening: %v", err)
			}
		})
	}
}

func TestAReadMakesNoTopic(t *testing.T) {
	t.Parallel()
	p := newPlace(t)
	_, err := p.try(false, nil)
	if partitions, _ := p.raw.Partitions(t.Context(), p.topic); !errors.Is(err, ErrEmpty) || partitions != 0 {
		t.Errorf("%v, and the topic has %d partitions", err, partitions)
	}
}

// The slow writer stands for a command: it reads and signs anew after each loss.
func TestABusyWriterGivesWay(t *testing.T) {
	t.Parallel()
	p, w := newPlace(t), ledgertest.NewWriter(t)
	busy, slow := p.open(nil), p.open(nil)
	p.append(busy, w.Batches...)
	try := func(l *log) error {
		own := w.Fork()
		own.Head = l.head()
		return l.Append(t.Context(), own.Calls(1))
	}
	var writing sync.WaitGroup
	done := make(chan struct{})
	defer writing.Wait()
	defer close(done)
	writing.Go(func() {
		for {
			select {
			case <-done:
				return
			default:
			}
			if err := try(busy); err != nil && !errors.Is(err, ledger.ErrConflict) {
				t.Error(err)
				return
			}
		}
	})
	for tries := 0; ; tries++ {
		ledgertest.Must(t, slow.catchUp(t.Context()))
		for range 3 { // round trips, in which the busy writer moves on
			_, _ = p.raw.End(t.Context(), p.topic, 0)
		}
		if try(slow) == nil {
			return
		} else if tries == 40 {
			t.Fatal("the slow writer never won")
		}
	}
}
