package events

import (
	"cmp"
	"encoding/hex"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An encoder writes what json.Marshal would. It spells out a call's two events, since they are
// sealed inside the gate's loop, where every microsecond lowers a workspace's ceiling.
type encoder struct {
	out []byte
	err error
}

func (w *encoder) body(body Body) {
	switch b := body.(type) {
	case *ActionProposed:
		w.action(b)
	case *DecisionMade:
		w.decision(b)
	default:
		w.any("", body)
	}
}

func (w *encoder) action(a *ActionProposed) {
	w.out = append(hex.AppendEncode(append(w.out, payloadHashPrefix...), a.PayloadHash[:]), '"')
	w.text(`,"agent_id":`, a.AgentID)
	w.text(`,"action_type":`, a.ActionType)
	w.text(`,"session_id":`, a.SessionID)
	if a.RequestID != "" {
		w.text(`,"request_id":`, a.RequestID)
	}
	w.text(`,"by":`, a.By)
	if a.Import != "" {
		w.text(`,"import":`, a.Import)
	}
	if a.Position != 0 {
		w.number(`,"position":`, a.Position)
	}
	if a.OccurredAt != nil {
		w.any(`,"occurred_at":`, a.OccurredAt)
	}
	if a.Record != nil {
		w.number(`,"record":{"partition":`, int64(a.Record.Partition))
		w.number(`,"offset":`, a.Record.Offset)
		w.raw("}")
	}
	w.raw("}")
}

func (w *encoder) decision(d *DecisionMade) {
	w.text(`{"decision":`, d.Decision.String())
	w.out = strconv.AppendBool(append(w.out, `,"went_ahead":`...), d.WentAhead)
	w.text(`,"reasoning":`, d.Reasoning)
	w.text(`,"policy_set":`, d.PolicySet)
	list(w, `,"policies_triggered":`, d.Findings)
	if s := d.ToolSchema; s == nil {
		w.raw(`,"tool_schema":null`)
	} else {
		w.text(`,"tool_schema":{"name":`, s.Name)
		w.number(`,"version":`, int64(s.Version))
		w.text(`,"hash":`, s.Hash)
		w.raw("}")
	}
	list(w, `,"collective_limits":`, d.Limits)
	if !d.Annex.Empty() {
		start := len(w.out)
		if w.any("", &d.Annex); w.err == nil {
			w.out[start], w.out = ',', w.out[:len(w.out)-1] // its members, without the braces
		}
	}
	if len(d.Facts) > 0 {
		w.any(`,"facts":`, d.Facts)
	}
	if d.Semantics != 0 {
		w.number(`,"semantics":`, int64(d.Semantics))
	}
	w.raw("}")
}

func (w *encoder) raw(s string) { w.out = append(w.out, s...) }

func (w *encoder) number(before string, n int64) {
	w.out = strconv.AppendInt(append(w.out, before...), n, 10)
}

func (w *encoder) text(before, s string) {
	out, err := jsontext.AppendQuote(append(w.out, before...), s)
	w.out, w.err = out, cmp.Or(w.err, err)
}

func (w *encoder) any(before string, v any) {
	data, err := json.Marshal(v)
	w.out, w.err = append(append(w.out, before...), data...), cmp.Or(w.err, err)
}

func list[T any](w *encoder, before string, items []T) {
	if w.raw(before); len(items) == 0 {
		w.raw("[]")
	} else {
		w.any("", items)
	}
}
