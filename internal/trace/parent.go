package trace

import (
	"context"
	"net/http"
	"strings"

	"go.opentelemetry.io/otel/propagation"

	"github.com/writ-ledger/writ/internal/limit"
)

// A Parent is a caller's span, in the words of W3C Trace Context. It is carried unread until a span
// needs it, and one that is malformed counts as none.
type Parent struct{ Traceparent, Tracestate string }

// ParentIn returns the parent that a request names.
func ParentIn(header http.Header) Parent {
	return Parent{header.Get("Traceparent"), strings.Join(header["Tracestate"], ",")}
}

type parentKey struct{}

// Onto returns a context that carries p. If there is no p, that is ctx itself.
func (p Parent) Onto(ctx context.Context) context.Context {
	if p.Traceparent == "" {
		return ctx
	}
	return context.WithValue(ctx, parentKey{}, p)
}

// ParentOf returns the parent that ctx carries.
func ParentOf(ctx context.Context) Parent {
	p, _ := ctx.Value(parentKey{}).(Parent)
	return p
}

// Send names p in a request. It writes p anew, since bad text would have the whole request refused.
func (p Parent) Send(header http.Header) {
	if p.Traceparent != "" {
		propagation.TraceContext{}.Inject(p.join(context.Background()), propagation.HeaderCarrier(header))
	}
}

// join returns a context in which a span begins as a child of p.
func (p Parent) join(ctx context.Context) context.Context {
	if len(p.Tracestate) > limit.TraceStateMaxBytes {
		p.Tracestate = ""
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": p.Traceparent, "tracestate": p.Tracestate})
}

// Clean returns p written anew, or none if it is malformed. The result is small, and holds on to no message.
func (p Parent) Clean() Parent {
	if p.Traceparent == "" {
		return Parent{}
	}
	header := http.Header{}
	p.Send(header)
	return ParentIn(header)
}
