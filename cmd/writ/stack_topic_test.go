//go:build stack

package main

import (
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/segmentio/kafka-go"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/stacktest"
	"github.com/writ-ledger/writ/vault"
)

// A topic is a workspace's ledger as any client of the broker sees it.
type topic struct {
	t      *testing.T
	name   string
	client *broker.Client
}

func (h host) topic() topic {
	name := "writ.ledger." + h.workspace
	client, err := broker.Dial(stacktest.Kafka(h.t), name)
	must(h.t, err)
	h.t.Cleanup(client.Close)
	return topic{h.t, name, client}
}

// end is 0 while there is no topic.
func (p topic) end() int64 {
	end, _ := p.client.End(p.t.Context(), p.name, 0)
	return max(end, 0)
}

// head returns the records of a short topic, and the head that they lead to.
func (p topic) head(workspace string) (head vault.Head, records [][]byte) {
	fetched, err := p.client.Fetch(p.t.Context(), broker.Fetch{Topic: p.name, MaxBytes: 1 << 20})
	must(p.t, err)
	head.Workspace = workspace
	for _, record := range fetched.Records {
		b, err := events.DecodeBatch(record.Value)
		must(p.t, err)
		if next, _, err := head.Extend(b); err == nil {
			head, records = next, append(records, record.Value)
		}
	}
	return head, records
}

// forge returns a batch that would extend head, were it not signed with a new key.
func forge(t *testing.T, head vault.Head) []byte {
	key, err := vault.GenerateKey()
	must(t, err)
	signer, err := vault.NewSigner(key)
	must(t, err)
	head.Key = signer.Key()
	draft := vault.NewDraft(head)
	_, _, last := draft.Last()
	var body events.Body = &events.PolicyPaused{PolicyID: "pace"}
	if head.Size == 0 {
		body, head.Key = &events.LogCreated{LogID: "another", Key: signer.Key()}, ""
		draft = vault.NewDraft(head)
	}
	_, err = draft.Add(last, body)
	must(t, err)
	b, _, err := draft.Sign(signer, "")
	must(t, err)
	return b.Encode()
}

func TestStrayRecordsInTheTopicChangeNothing(t *testing.T) {
	t.Parallel()
	const most = 10
	h := newHost(t, sharedKafka(t))
	c, writer, follower := pair(h, most)
	c.call(writer, 4)
	before, ledger := h.export(), h.topic()
	head, records := ledger.head(h.workspace)
	last := records[len(records)-1]
	for _, stray := range [][]byte{
		forge(t, head), forge(t, vault.Head{Workspace: h.workspace}),
		nil, []byte("junk"), last[:len(last)/2], slices.Concat(last, []byte{0}), last, records[0],
	} {
		_, err := ledger.client.Produce(t.Context(), ledger.name, 0, broker.Record{Value: stray})
		must(t, err)
	}
	for name, reader := range map[string]host{
		"a running node": h.with("WRIT_SERVER="+follower.url, "WRIT_API_KEY="+c.key), "a folder with caches": h, "an empty folder": h.another(),
	} {
		if !maps.Equal(reader.export(), before) {
			t.Errorf("%s now exports something else", name)
		}
	}

	c.call(writer, 2)
	writer.stop()
	follower.stop()
	rebuilt := h.another()
	fresh := rebuilt.serve()
	c.ask(t.Context(), fresh, "r-1")
	c.call(fresh, most)
	c.expectLedger(rebuilt, most)
	rebuilt.expectViews()
}

func TestANodeWithoutTheLedgersKeyRefusesToStart(t *testing.T) {
	t.Parallel()
	h := newHost(t, sharedKafka(t))
	c := newCrowd(t, h.limit(1))
	ledger := h.topic()
	records := ledger.end()

	other, err := vault.GenerateKey()
	must(t, err)
	wrong := filepath.Join(t.TempDir(), "wrong.key")
	must(t, os.WriteFile(wrong, []byte(other), 0o600))
	fresh := h.another()
	for _, h := range []host{fresh, h} {
		h.with("WRIT_SIGNING_KEY=").refuses("--signing-key", serveArgs...)
		if said := h.with("WRIT_SIGNING_KEY="+wrong).refuses("give the right one with --signing-key", serveArgs...); strings.Contains(said, other) {
			t.Error("the refusal holds the private key")
		}
		if _, err := os.Stat(filepath.Join(h.data, "signing.key")); err == nil {
			t.Error("a new key was made")
		}
	}
	if now := ledger.end(); now != records || now == 0 {
		t.Errorf("the topic went from %d records to %d", records, now)
	}
	c.call(fresh.serve(), 2) // the refusals left nothing in the way
	c.expectLedger(h, 1)
}

func TestProcessesThatStartTogetherMakeOneLedger(t *testing.T) {
	t.Parallel()
	const processes = 6
	h := newHost(t, sharedKafka(t))
	h.limit(1) // which makes the key
	for _, suffix := range []string{"-a", "-b", "-c"} {
		h := h.another()
		h.workspace += suffix
		var starting sync.WaitGroup
		for range processes {
			h := h.another()
			starting.Go(func() {
				if _, said, status := h.try(refundCall(0, ""), "decide"); status != 0 {
					t.Error(said)
				}
			})
		}
		starting.Wait()
		if events := len(h.export().lines()); events != 1+2*processes {
			t.Errorf("%d calls left %d events", processes, events)
		}
	}
}

func TestALostTopicIsNotBegunAgain(t *testing.T) {
	t.Parallel()
	h := newHost(t, sharedKafka(t))
	c, ledger := newCrowd(t, h.limit(1)), h.topic()
	node, sleeper := h.serve(), h.another().serve()
	c.call(sleeper, 2)
	node.metric(c.key, "writ_writer")
	sleeper.signal(syscall.SIGSTOP) // so that it never sees the topic shorter than it was
	admin := kafka.Client{Addr: kafka.TCP(stacktest.Kafka(t).Brokers...)}
	deleted, err := admin.DeleteTopics(t.Context(), &kafka.DeleteTopicsRequest{Topics: []string{ledger.name}})
	must(t, err)
	must(t, deleted.Errors[ledger.name])
	eventually(t, "the topic is gone", func() bool { return ledger.end() == 0 })
	if status := c.ask(t.Context(), node, c.nextID()); status != http.StatusServiceUnavailable {
		t.Errorf("without a topic, a call got %d", status)
	}
	h.refuses("restore the topic", serveArgs...)

	h.another().limit(100) // a folder that knows no better
	expectStop := func(p *peer) {
		eventually(t, "the node has stopped", func() bool {
			status, reply := p.send(t.Context(), interceptPath, c.key, refundCall(0, ""))
			if status != http.StatusServiceUnavailable {
				t.Fatalf("on another ledger, a call got %d: %s", status, reply)
			}
			return strings.Contains(reply, "gate_stopped")
		})
	}
	expectStop(node)
	eventually(t, "the new topic is the longer", func() bool {
		offset, err := ledger.client.Produce(t.Context(), ledger.name, 0, broker.Record{Value: []byte("junk")})
		return err == nil && offset > 10
	})
	sleeper.signal(syscall.SIGCONT)
	expectStop(sleeper)
	h.refuses("checkpoint", serveArgs...)
}

func TestSASLOverTLS(t *testing.T) {
	t.Parallel()
	secured := []string{
		"WRIT_KAFKA=" + stacktest.Need(t, "STACK_KAFKA_TLS"), "WRIT_KAFKA_CA=" + stacktest.Need(t, "STACK_KAFKA_CA"),
		"WRIT_KAFKA_USER=" + stacktest.Need(t, "STACK_KAFKA_USER"), "WRIT_KAFKA_PASSWORD=" + stacktest.Need(t, "STACK_KAFKA_PASSWORD"),
	}
	h := newHost(t, secured...).with("WRIT_KAFKA_SASL=scram-sha-512")
	c, writer, follower := pair(h, 50)
	c.start(writer, follower)
	c.reach(100)
	c.finish()
	eventually(t, "the intake runs too", writer.healthy)

	const wrong = "not-the-password"
	for _, mechanism := range []string{"plain", "scram-sha-256", "scram-sha-512"} {
		h := h.with("WRIT_KAFKA_SASL=" + mechanism)
		c.decide(h, 1)
		for _, h := range []host{h, h.another()} {
			if said := h.with("WRIT_KAFKA_PASSWORD="+wrong).refuses("check the user, the password and the mechanism", serveArgs...); strings.Contains(said, wrong) {
				t.Errorf("the refusal holds the password: %s", said)
			}
		}
	}
	h.with("WRIT_KAFKA_CA=", "WRIT_KAFKA_TLS=true").refuses("certificate", "policies")
	h.with("WRIT_KAFKA_CA=").refuses("TLS", "policies")
	c.expectLedger(h, 50)
}
