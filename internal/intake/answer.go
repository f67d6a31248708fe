package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf8"

	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// answer is the router's handler. The router publishes what it returns, and only then acknowledges.
func (in *Intake) answer(m *message.Message) (answers []*message.Message, err error) {
	records := groupOf(m).records
	deliveries, readable := make([]workspace.Delivery, 0, len(records)), make([]*broker.Record, 0, len(records))
	var dead []*message.Message
	for i := range records {
		r := &records[i]
		if call, err := events.ParseCall(r.Value); err != nil {
			dead = append(dead, deadLetter(*r, err))
		} else {
			deliveries, readable = append(deliveries, workspace.Delivery{Place: events.Place{Partition: r.Partition, Offset: r.Offset}, Call: call}), append(readable, r)
		}
	}
	if err := in.bury(m.Context(), dead...); err != nil || len(deliveries) == 0 {
		return nil, err
	}
	outcomes, err := in.Workspace.Take(m.Context(), in.caller, deliveries)
	if err != nil {
		return nil, err
	}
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
		answer.Metadata[keyEntry] = cmp.Or(answer.Metadata[keyEntry], id)
		answer.SetContext(m.Context())
		answers = append(answers, answer)
	}
	return answers, nil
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

// These entries of a message's metadata become its record's key and headers.
const (
	keyEntry       = "key"
	partitionEntry = "writ-partition"
	offsetEntry    = "writ-offset"
	reasonEntry    = "writ-reason"
)

// about makes a message that names the record which caused it, and has the same key.
func about(r *broker.Record, payload []byte) *message.Message {
	m := message.NewMessage("", payload)
	m.Metadata[partitionEntry], m.Metadata[offsetEntry] = strconv.Itoa(r.Partition), strconv.FormatInt(r.Offset, 10)
	if len(r.Key) <= limit.IntakeKeyMaxBytes {
		m.Metadata[keyEntry] = string(r.Key)
	}
	return m
}

const errExpired fault.Code = "expired"

func deadLetter(r broker.Record, cause error) *message.Message {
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
	m := about(&r, data)
	m.Metadata[reasonEntry] = letter.Error.Message
	return m
}

func (in *Intake) bury(ctx context.Context, letters ...*message.Message) error {
	err := in.publish(ctx, in.dead, letters)
	if err == nil {
		in.deadLetters.Add(float64(len(letters)))
	}
	return err
}
