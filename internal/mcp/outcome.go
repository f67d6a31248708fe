package mcp

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/trace"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A run is a call that went ahead. It is parked while it goes on as a task, or between two rounds.
type run struct {
	decision string
	began    time.Time
	parent   trace.Parent
	call     call // while it is not parked

	task     string
	round    [sha256.Size]byte
	parkedAt time.Time
}

// ran takes the server's answer to a call.
func (s *session) ran(of *run, response *jsonrpc.Response) {
	if response.Error != nil {
		if _, lost := response.Extra.(undelivered); lost {
			s.record(of, workspace.StatusUnknown, nil)
		} else {
			s.record(of, workspace.StatusError, marshal(response.Error))
		}
		return
	}
	result := members(response.Result)
	switch kind := text(result["resultType"]); {
	case kind == "input_required":
		s.park(run{decision: of.decision, began: of.began, parent: of.parent, round: of.call.round(text(result["requestState"]))})
	case kind == "task":
		s.park(run{decision: of.decision, began: of.began, parent: of.parent, task: text(result["taskId"])})
	case result["task"] != nil && of.call.params.Get("task") != nil:
		s.park(run{decision: of.decision, began: of.began, parent: of.parent, task: text(members(result["task"])["taskId"])})
	default:
		s.record(of, statusOf(result), response.Result)
	}
}

func statusOf(result map[string]jsontext.Value) string {
	if result == nil || result["isError"].Kind() == 't' {
		return workspace.StatusError
	}
	return workspace.StatusOK
}

// round is the same only for the same tool, arguments and state.
func (c *call) round(state string) [sha256.Size]byte {
	all := value.Value{Kind: value.List, Items: []value.Value{c.name, c.arguments, value.Text(state)}}
	return all.Fingerprint()
}

// nextRound returns the run that a call continues, once for each time that the server asked for
// input. To decide it again would count it twice, and would find its approval used.
func (s *session) nextRound(c *call) *run {
	state := ""
	if given := c.params.Get("requestState"); given.Is(value.String) {
		state = given.Text
	} else if !c.params.Get("inputResponses").Is(value.Object) {
		return nil
	}
	round := c.round(state)
	return s.unpark(func(p *run) bool { return p.round == round && time.Since(p.parkedAt) < limit.MCPRoundMaxWait })
}

// followTask records a task's outcome once the client has fetched it.
func (s *session) followTask(r *request, raw []byte) {
	result, status := members(raw), ""
	switch state := text(result["status"]); {
	case r.Method == methodTaskResult:
		status = statusOf(result)
	case state == "completed" && result["result"] != nil:
		status, raw = statusOf(members(result["result"])), result["result"]
	case state == "failed":
		status = workspace.StatusError
	case state == "cancelled":
		status, raw = workspace.StatusCancelled, nil
	}
	if id := text(members(r.Params)["taskId"]); status != "" && id != "" {
		s.record(s.unpark(func(p *run) bool { return p.task == id }), status, raw)
	}
}

func (s *session) park(unfinished run) {
	unfinished.parkedAt = time.Now()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.parked = append(s.parked, &unfinished); s.cause != nil || len(s.parked) > limit.MCPSessionMaxRequests {
		s.record(s.parked[0], workspace.StatusUnknown, nil)
		s.parked = s.parked[1:]
	}
}

func (s *session) unpark(matches func(*run) bool) (found *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.parked, matches); i >= 0 {
		found = s.parked[i]
		s.parked = slices.Delete(s.parked, i, i+1)
	}
	return found
}

// record reports a run's outcome, if there is a run, and keeps nobody waiting.
func (g *gateway) record(of *run, status string, result []byte) {
	if of == nil {
		return
	}
	id, report := of.decision, workspace.Report{Status: status, DurationMS: new(time.Since(of.began).Milliseconds())}
	ctx := of.parent.Onto(g.ctx)
	g.work.Go(func() {
		defer g.outcomes.Add(-1)
		if result != nil {
			report.HashResult(result)
		}
		err := errOutcomesWaiting
		if g.outcomes.Add(1) <= limit.MCPOutcomesMaxCount {
			<-g.departure()
			err = insist(ctx, limit.MCPOutcomeMaxWait, func(ctx context.Context) error {
				_, err := g.Writ.Post(ctx, "decisions/"+client.Segment(id)+"/outcome", &report, nil)
				return err
			})
		}
		if err != nil {
			g.Logger.Error("an outcome was not recorded", "decision_id", id, "status", status, "error", err)
		}
	})
}

// Outcomes leave together, so that they share a sync and few stand before the next call's.
const gatherTime = 50 * time.Millisecond

func (g *gateway) departure() <-chan struct{} {
	g.gathering.Lock()
	defer g.gathering.Unlock()
	if time.Since(g.gatheredFrom) >= gatherTime {
		leave := make(chan struct{})
		g.leave, g.gatheredFrom = leave, time.Now()
		time.AfterFunc(gatherTime, func() { close(leave) })
	}
	return g.leave
}

var errOutcomesWaiting = fmt.Errorf("the limit of %d outcomes are waiting for Writ", limit.MCPOutcomesMaxCount)
