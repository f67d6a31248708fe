package trace

import (
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	api "go.opentelemetry.io/otel/trace"
)

// A Charter is what one asks of its traces.
type Charter struct {
	ID, Hash, Release string
	Stamps, Spans     []string
}

// A Moment is a piece of work under a charter that has just ended.
type Moment struct {
	Charter Charter
	Parent  Parent
	Began   time.Time
	Sealed  time.Time // the time of its event; zero if it has none
}

// A node is a span, or the place of one that the charter does not require. The children of such a place go
// to the span above it.
type node struct {
	*scene
	ctx context.Context
}

// A scene is what the spans of one moment share.
type scene struct {
	tracer   api.Tracer
	required []string
	stamps   []attribute.KeyValue

	// Gates are not timed one by one, so what a judgement finds is an instant at the time of its event.
	whole, judging, instant, sealing period
}

type period struct{ from, to time.Time }

// root returns the place of the caller's span. known has the stamps beside the charter's own.
func (t *Tracer) root(m Moment, topic string, known map[string]string) node {
	now, sealed := time.Now(), m.Sealed
	if sealed.IsZero() || sealed.After(now) { // the ledger's time may run ahead of the clock
		sealed = now
	} else if sealed.Before(m.Began) {
		sealed = m.Began
	}
	s := &scene{t.started(), m.Charter.Spans, nil, period{m.Began, now}, period{m.Began, sealed}, period{sealed, sealed}, period{sealed, now}}
	known["charter_id"], known["charter_hash"], known["policy_release"] = m.Charter.ID, m.Charter.Hash, m.Charter.Release
	for _, name := range m.Charter.Stamps {
		if text := known[name]; text != "" {
			s.stamps = append(s.stamps, attribute.String(name, text))
		}
	}
	return node{s, m.Parent.join(context.WithValue(context.Background(), topicKey{}, topic))}
}

// A detail is an attribute of Writ's own, which is left out if it has no value.
type detail struct{ name, text string }

// failure is the detail that also sets a span's status.
const failure = "failure"

// emit makes a child of n, if the charter requires it.
func (n node) emit(name string, when period, details ...detail) node {
	if !slices.Contains(n.required, name) {
		return n
	}
	ctx, span := n.tracer.Start(n.ctx, name, api.WithTimestamp(when.from), api.WithAttributes(n.stamps...))
	for _, d := range details {
		if d.text != "" && d.name == failure {
			span.SetStatus(codes.Error, d.text)
		} else if d.text != "" {
			span.SetAttributes(attribute.String("writ."+d.name, d.text))
		}
	}
	span.End(api.WithTimestamp(when.to))
	return node{n.scene, ctx}
}
