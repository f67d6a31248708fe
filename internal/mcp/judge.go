package mcp

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/oklog/ulid/v2"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/trace"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A call is the params of a tools/call, read strictly.
type call struct {
	params, name, arguments value.Value
}

func readCall(params []byte) (c call, err error) {
	if len(params) > limit.CallMaxBytes {
		return c, fmt.Errorf("it is larger than the limit of %d MiB", limit.CallMaxBytes/limit.MiB)
	}
	if c.params, err = value.Parse(params, limit.CallMaxLevels); err != nil {
		return c, err
	}
	if !c.params.Is(value.Object) || !c.params.Get("name").Is(value.String) {
		return c, errors.New("it names no tool")
	}
	if i := slices.IndexFunc(c.params.Items, func(m value.Value) bool { return passesFor(m.Key, "name") || passesFor(m.Key, "arguments") }); i >= 0 {
		return c, fmt.Errorf("a server could take its key %s for another", value.Quote(c.params.Items[i].Key))
	}
	c.name, c.arguments = *c.params.Get("name"), value.Value{Kind: value.Object}
	if given := c.params.Get("arguments"); given.Is(value.Object) {
		c.arguments = *given
	} else if given.Is(value.Any) {
		return c, fmt.Errorf("its arguments must be an object, not %s", given.Kind)
	}
	return c, nil
}

// parent returns the span that the client has named in _meta.
func (c *call) parent() (p trace.Parent) {
	meta := c.params.Get("_meta")
	if given := meta.Get("traceparent"); given.Is(value.String) {
		p.Traceparent = given.Text
	}
	if given := meta.Get("tracestate"); given.Is(value.String) {
		p.Tracestate = given.Text
	}
	return p.Clean()
}

// judge sends a call on only if Writ allows it.
func (s *session) judge(r *request) {
	c, err := readCall(r.Params)
	if err != nil {
		s.refuse(r, &c, fmt.Sprintf("Writ cannot judge this call: %s.", err))
		return
	}
	allowed := s.nextRound(&c)
	if allowed == nil {
		id, refusal := s.decide(r, &c)
		if refusal != "" {
			s.refuse(r, &c, refusal)
			return
		}
		allowed = &run{decision: id, began: time.Now(), parent: c.parent()}
	}
	allowed.call = c
	r.Params = c.params.AppendJSON(nil) // written from the very tree that was judged
	if !s.forward(r, allowed) {
		s.record(allowed, workspace.StatusCancelled, nil)
	}
	s.catchUp()
}

// decide returns the decision that allows a call, or else what to tell the model.
func (s *session) decide(r *request, c *call) (id, refusal string) {
	until := time.Now().Add(s.Hold)
	for {
		answer, err := s.intercept(c)
		switch {
		case err != nil:
			return "", s.undecided(c, err)
		case answer.Decision == events.Allow && answer.DecisionID != "":
			return answer.DecisionID, ""
		case answer.Decision != events.Escalate:
			return "", fmt.Sprintf("Writ refused this call (decision %s). %s", answer.DecisionID, answer.Reasoning)
		}
		s.Logger.Info("a call waits for approval", "tool", c.name.Text, "escalation_id", answer.EscalationID)
		status, err := s.hold(r, answer.EscalationID, until)
		switch {
		case r.ctx.Err() != nil:
			return "", "The call was cancelled."
		case err != nil:
			return "", s.undecided(c, err)
		case status.Status == "rejected":
			return "", fmt.Sprintf("%s %s rejected it (escalation %s): %s", answer.Reasoning, status.Resolver, answer.EscalationID, value.Quote(status.Reason))
		case status.Status == "expired":
			return "", fmt.Sprintf("%s Nobody approved it in time (escalation %s).", answer.Reasoning, answer.EscalationID)
		case status.Status != "approved" && status.Status != "used": // a twin has used it, so this call needs its own
			return "", fmt.Sprintf("%s A person must approve it (escalation %s). Once they have, make exactly the same call again.", answer.Reasoning, answer.EscalationID)
		}
	}
}

// intercept is not cut short by a cancellation: a call that Writ has allowed needs its outcome.
func (s *session) intercept(c *call) (answer workspace.Answer, err error) {
	proposal := value.Value{Kind: value.Object}
	proposal.Set("agent_id", value.Text(s.Agent))
	proposal.Set("session_id", value.Text(s.id))
	proposal.Set("request_id", value.Text(ulid.Make().String()))
	proposal.Set("action_type", c.name)
	proposal.Set("arguments", c.arguments)
	for _, field := range events.CharterFields {
		if text := s.Fields[field]; text != "" {
			proposal.Set(field, value.Text(text))
		}
	}
	body := proposal.AppendJSON(nil)
	err = insist(c.parent().Onto(s.ctx), limit.MCPRetryMaxWait, func(ctx context.Context) error {
		_, err := s.Writ.Upload(ctx, "intercept", nil, body, &answer)
		return err
	})
	return answer, err
}

func (s *session) undecided(c *call, err error) string {
	s.Logger.Error("a call was refused without a decision", "tool", c.name.Text, "error", err)
	if passing(err) {
		return fmt.Sprintf("Writ cannot be reached, and no call runs without its decision: %s. Try again later.", err)
	}
	return fmt.Sprintf("Writ cannot judge this call: %s.", err)
}

// Between two polls, a held call reports progress, which keeps a client from timing out.
const holdPollSeconds = 10

// hold waits while an escalation is pending, until the time is up.
func (s *session) hold(r *request, id string, until time.Time) (status workspace.EscalationStatus, err error) {
	s.mu.Lock()
	r.held = true
	leaving := s.leaving
	s.mu.Unlock()
	ctx, cancel := context.WithDeadline(r.ctx, until)
	defer cancel()
	for !leaving && ctx.Err() == nil {
		if r.token.IsValid() {
			// It must rise, and leave room for the server's own.
			r.waited += 1e-6
			r.reply(&jsonrpc.Request{Method: methodProgress, Params: marshal(map[string]any{
				"progressToken": r.token.Raw(), "progress": r.waited, "message": "Waiting for a person to approve escalation " + id})})
		}
		err = insist(ctx, time.Until(until), func(ctx context.Context) error {
			_, err := s.Writ.Get(ctx, "escalations/"+client.Segment(id)+"/status", api.StatusQuery{Wait: holdPollSeconds}, &status)
			return err
		})
		if ctx.Err() == nil && (err != nil || status.Status != "pending") {
			return status, err
		}
	}
	return workspace.EscalationStatus{}, nil
}

func (s *session) refuse(r *request, c *call, why string) {
	if s.take(r.ID) == nil {
		return
	}
	why = "The tool did not run. " + why
	if c.params.Get("task").Is(value.Object) { // the client would read a result as a task
		s.conclude(r, failure(jsonrpc.CodeInvalidRequest, errors.New(why)))
		return
	}
	result := map[string]any{"isError": true, "content": []any{map[string]string{"type": "text", "text": why}}}
	if r.sessionless {
		result["resultType"] = "complete"
	}
	s.conclude(r, &jsonrpc.Response{Result: marshal(result)})
}
