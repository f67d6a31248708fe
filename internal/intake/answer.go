package intake

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"unicode/utf8"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/trace"
	"github.com/writ-ledger/writ/internal/workspace"
)

// answer is the router's handler. It returns one message, which stands for all the group's answers. The
// router publishes that, and only then acknowledges.
func (in *Intake) answer(m *message.Message) ([]*message.Message, error) {
	ctx, g := m.Context(), groupOf(m)
	records := g.records
	deliveries, readable := make([]workspace.Delivery, 0, len(records)), make([]*broker.Record, 0, len(records))
	var dead []broker.Record
	redacts := sync.OnceValues(func() (bool, error) { return in.Workspace.Redacts(ctx, in.caller) })
	for i := range records {
		r := &records[i]
		call, flaw := events.ParseCall(r.Value)
		if flaw == nil {
			deliveries, readable = append(deliveries, workspace.Delivery{Place: events.Place{Partition: r.Partition, Offset: r.Offset}, Call: call, Parent: in.parentOf(r)}), append(readable, r)
			continue
		}
		quoted := *r
		if withheld, err := redacts(); err != nil {
			return nil, err
		} else if withheld { // no path can be found in what cannot be read
			quoted.Value = nil
		}
		dead = append(dead, deadLetter(quoted, flaw))
	}
	if err := g.before.awaitDecided(ctx); err != nil {
		return nil, err
	}
	if err := in.bury(ctx, dead...); err != nil {
		return nil, err
	}
	outcomes, err := in.take(ctx, deliveries)
	if err != nil {
		return nil, err
	}
	close(g.decided)

	g.answers = make([]broker.Record, 0, len(outcomes))
	for i, o := range outcomes {
		if errors.Is(o.Err, workspace.ErrAnswered) {
			continue
		}
		r := readable[i]
		id := deliveries[i].Call.RequestID
		if id == "" {
			id = fmt.Sprintf("kafka-%d-%d", r.Partition, r.Offset)
		}
		data, err := encode(id, &o)
		if err != nil {
			return nil, err
		}
		answer := about(r, data)
		if answer.Key == nil {
			answer.Key = []byte(id)
		}
		g.answers = append(g.answers, answer)
	}
	answers := message.NewMessage("", nil)
	answers.SetContext(ctx)
	return []*message.Message{answers}, g.before.awaitPublished(ctx)
}

// parentOf returns the span that a record's producer has named.
func (in *Intake) parentOf(r *broker.Record) (p trace.Parent) {
	for i := 0; in.Workspace.Tracer != nil && i < len(r.Headers); i++ {
		switch h := r.Headers[i]; h.Key {
		case "traceparent":
			p.Traceparent = string(h.Value)
		case "tracestate":
			p.Tracestate = string(h.Value)
		}
	}
	return p
}

func (in *Intake) take(ctx context.Context, deliveries []workspace.Delivery) ([]workspace.Outcome, error) {
	if len(deliveries) == 0 {
		return nil, nil
	}
	if err := in.deciding.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer in.deciding.Release(1)
	return in.Workspace.Take(ctx, in.caller, deliveries)
}

// encode gives what the HTTP API would have replied.
func encode(requestID string, o *workspace.Outcome) ([]byte, error) {
	if o.RequestID = requestID; o.Err == nil {
		return api.Encode(&o.Answer)
	}
	return json.Marshal(struct {
		*api.Failure
		RequestID string `json:"request_id"`
	}{api.FailureOf(o.Err), requestID})
}

// about makes a record that names the record which caused it, and has the same key.
func about(r *broker.Record, payload []byte) broker.Record {
	reply := broker.Record{Partition: r.Partition, Value: payload, Headers: []broker.Header{
		{Key: "writ-partition", Value: strconv.AppendInt(nil, int64(r.Partition), 10)},
		{Key: "writ-offset", Value: strconv.AppendInt(nil, r.Offset, 10)},
	}}
	if 0 < len(r.Key) && len(r.Key) <= limit.IntakeKeyMaxBytes {
		reply.Key = r.Key
	}
	return reply
}

const errExpired fault.Code = "expired"

func deadLetter(r broker.Record, cause error) broker.Record {
	letter := struct {
		*api.Failure
		events.Place
		Text      string `json:"record,omitempty"`
		Bytes     []byte `json:"record_base64,omitempty"` // of one that is not text
		Truncated bool   `json:"truncated,omitzero"`
	}{Failure: api.FailureOf(cause), Place: events.Place{Partition: r.Partition, Offset: r.Offset}}
	kept := r.Value[:min(len(r.Value), limit.DeadLetterMaxBytes)]
	if letter.Truncated = len(kept) < len(r.Value); utf8.Valid(kept) {
		letter.Text = string(kept)
	} else {
		letter.Bytes = kept
	}
	data, _ := json.Marshal(letter, jsontext.AllowInvalidUTF8(true)) // nothing else in it can fail
	dead := about(&r, data)
	dead.Headers = append(dead.Headers, broker.Header{Key: "writ-reason", Value: []byte(letter.Error.Message)})
	return dead
}

func (in *Intake) bury(ctx context.Context, letters ...broker.Record) error {
	err := in.publish(ctx, in.dead, letters)
	if err == nil {
		in.deadLetters.Add(float64(len(letters)))
	}
	return err
}
