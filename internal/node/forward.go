package node

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

// One node writes a workspace, only to spare conflicts: whichever decided its last call. The others
// send their calls there, and become the writer by deciding one themselves. Two that both believe
// they write are as safe as any two processes, and the one that loses a batch gives way to the other.

// forwardTo returns the address of the writer, or "" if this node should decide.
func (t *tenant) forwardTo() string {
	writer := t.Writer()
	if from := t.relieve.Load(); from != nil && *from == writer {
		return ""
	}
	if silent := t.silent.Load(); silent != nil {
		if *silent == writer {
			return ""
		}
		t.silent.CompareAndSwap(silent, nil) // it has been replaced, and may write again one day
	}
	return writer
}

// Decide has the workspace's writer decide, under the caller's own key. If that gives no answer,
// this node decides, and the calls' request ids find whatever the writer did seal.
func (n *Node) Decide(ctx context.Context, w *workspace.Workspace, c *workspace.Caller, key string, calls []*events.Call) ([]workspace.Outcome, error) {
	t := n.tenant(w.Name)
	writer := t.forwardTo()
	if writer == "" || len(calls) == 0 {
		return w.Decide(ctx, c, calls...)
	}
	named := make([]*events.Call, len(calls))
	for i, call := range calls {
		var err error
		if named[i], err = withRequestID(call); err != nil { // it has no room for one
			return w.Decide(ctx, c, calls...)
		}
	}

	// The wait outlasts its caller, or callers with less patience would never show that the writer hangs.
	bounded, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit.ForwardMaxWait+w.GuardWait(len(calls)))
	outcomes, err := n.peers.Decide(bounded, writer, key, named)
	if err != nil && bounded.Err() != nil {
		t.silent.Store(&writer)
	}
	cancel()
	if w.Metrics.Forwarded(len(calls), err); err != nil && ctx.Err() == nil && fault.Of(err) != fault.Overloaded {
		n.Logger.Debug("the writer gave no answer", "workspace", w.Name, "writer", writer, "code", string(fault.Of(err)))
		outcomes, err = w.Decide(ctx, c, named...)
	}
	for i := range outcomes {
		if calls[i].RequestID == "" { // its caller neither gave an id nor sent it twice
			outcomes[i].RequestID, outcomes[i].Replayed = "", false
		}
	}
	return outcomes, err
}

// Report has the writer seal an outcome, or else this node does. Either way it is sealed once.
func (n *Node) Report(ctx context.Context, w *workspace.Workspace, c *workspace.Caller, key, id string, r workspace.Report) (*workspace.Reported, error) {
	if writer := n.tenant(w.Name).forwardTo(); writer != "" {
		bounded, cancel := context.WithTimeout(ctx, limit.ForwardMaxWait)
		defer cancel()
		if reply := new(workspace.Reported); n.peers.Post(bounded, writer, key, "decisions/"+client.Segment(id)+"/outcome", r, reply) == nil {
			return reply, nil
		}
	}
	return w.Report(ctx, c, id, r)
}

func withRequestID(call *events.Call) (*events.Call, error) {
	tree, err := call.Tree()
	if call.RequestID != "" || err != nil {
		return call, err
	}
	named := value.Value{Kind: value.Object, Items: slices.Clone(tree.Items)}
	named.Set("request_id", value.Text("forwarded-"+rand.Text()))
	return events.CallOf(&named)
}

// balance picks workspaces to take over, at their next calls here, from any node that writes at
// least two more than this one.
func (n *Node) balance() {
	tenants, load := n.tenants(), map[string]int{}
	for _, t := range tenants {
		if t.Writes() {
			load[n.Address]++
		} else if t.Writer() != "" {
			load[t.Writer()]++
		}
	}
	for _, t := range tenants {
		if writer := t.Writer(); writer != "" && load[writer] >= load[n.Address]+2 {
			load[writer]--
			load[n.Address]++
			t.relieve.Store(&writer)
		} else {
			t.relieve.Store(nil)
		}
	}
}
