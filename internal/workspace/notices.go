package workspace

import (
	"bytes"
	"context"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/gate"
)

// A Topic is a kind of event that a webhook announces.
type Topic string

// The topics.
const (
	EscalationTopic Topic = "escalations" // their opening and their resolution, and break-glass
	BlockTopic      Topic = "blocks"
)

// A Notice is an event to be announced: a decision, a resolution, or a turn of break-glass.
type Notice struct {
	Seq        int64
	ID         string
	Time       events.Time
	Call       *events.Record // without its payload
	Reasoning  string
	Resolution *events.EscalationResolved

	BreakGlass string // requested, opened, expired or closed
	GrantID    string
	Emergency  *events.Emergency
}

// One reading ends after the batch that passes either of these.
const (
	noticesMaxCount  = 100
	noticesMaxEvents = 100_000
)

// Notices returns a topic's next notices from event from on, and where to go on after them.
func (w *Workspace) Notices(ctx context.Context, topic Topic, from int64) (notices []Notice, next int64, err error) {
	// Only a batch with a clue in a line is verified and decoded.
	hasClue := func(e events.Entry) bool {
		if topic == BlockTopic {
			return bytes.Contains(e.Line, []byte(`"data":{"decision":"block"`))
		}
		return bytes.Contains(e.Line, []byte(`"escalation_id":`)) || bytes.Contains(e.Line, []byte(`"notify":["`))
	}
	next = from
	for b, err := range w.Log.Read(ctx, from) {
		if err != nil {
			return nil, from, err
		}
		if slices.ContainsFunc(b.Entries, hasClue) {
			sealed, err := w.openApart(ctx, b)
			for i := max(from-b.First, 0); err == nil && i < int64(len(sealed)); i++ {
				if hasClue(sealed[i].Entry) {
					notices, err = appendNotice(notices, topic, &sealed[max(i-1, 0)], &sealed[i])
				}
			}
			if err != nil {
				return nil, from, damaged(b.First, err)
			}
		}
		if next = b.End(); len(notices) >= noticesMaxCount || next-from >= noticesMaxEvents {
			break
		}
	}
	return notices, next, nil
}

func appendNotice(notices []Notice, topic Topic, before, e *events.Event) ([]Notice, error) {
	body, err := e.Body()
	emergency := func(turn, grant string, about *events.Emergency) {
		notices = append(notices, Notice{Seq: e.Seq, ID: e.ID, Time: e.Time, BreakGlass: turn, GrantID: grant, Emergency: about})
	}
	switch b := body.(type) {
	case *events.BreakGlassRequested:
		emergency("requested", e.ID, &b.Emergency)
	case *events.BreakGlassOpened:
		emergency("opened", b.GrantID, &b.Emergency)
	case *events.BreakGlassClosed:
		emergency(map[bool]string{true: "expired", false: "closed"}[b.Expired], b.GrantID, &b.Emergency)
	case *events.EscalationResolved:
		notices = append(notices, Notice{Seq: e.Seq, ID: e.ID, Time: e.Time, Resolution: b})
	case *events.DecisionMade:
		var r events.Record
		r, err = events.RecordOf(before, e)
		if r.Payload = nil; r.Import == "" && (topic == BlockTopic && b.Decision == events.Block || topic == EscalationTopic && b.EscalationID != "" && !b.Joined) {
			notices = append(notices, Notice{Seq: e.Seq, ID: e.ID, Time: e.Time, Call: &r, Reasoning: b.Reasoning})
		}
	}
	return notices, err
}

// Sent seals that an endpoint has been told of all before an event, unless the ledger says as much
// already, and returns what it says. An endpoint that is new to the ledger begins at its head.
func (w *Workspace) Sent(ctx context.Context, endpoint string, before int64) (int64, error) {
	return run(ctx, w, &Caller{}, func(tx *gate.Tx) (_ int64, err error) {
		if sent := tx.State.Sent(endpoint); sent == 0 {
			_, err = tx.Append(&events.WebhookSent{Endpoint: endpoint, Before: tx.State.Size()})
		} else if sent < before {
			_, err = tx.Append(&events.WebhookSent{Endpoint: endpoint, Before: before})
		}
		return tx.State.Sent(endpoint), err
	})
}
