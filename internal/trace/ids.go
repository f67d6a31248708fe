package trace

import (
	"context"
	"crypto/rand"
	"crypto/sha256"

	api "go.opentelemetry.io/otel/trace"
)

type topicKey struct{}

// ids gives a span without a parent the trace of its topic: a decision, a grant or a task. So a call and
// its outcome meet in one trace, and are sampled alike, whichever processes sealed them.
type ids struct{}

func (ids) NewIDs(ctx context.Context) (api.TraceID, api.SpanID) {
	topic, _ := ctx.Value(topicKey{}).(string)
	hash := sha256.Sum256([]byte(topic))
	return api.TraceID(hash[:16]), ids{}.NewSpanID(ctx, api.TraceID{})
}

func (ids) NewSpanID(context.Context, api.TraceID) (id api.SpanID) {
	for !id.IsValid() {
		rand.Read(id[:])
	}
	return id
}
