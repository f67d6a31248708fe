package writ

import (
	"context"
	"net/http"
	"strings"
)

type traceKey struct{}

// WithTrace has the requests that are made under the returned context carry these W3C headers, so that a
// charter's spans join the caller's trace. tracestate may be empty.
func WithTrace(ctx context.Context, traceparent, tracestate string) context.Context {
	return context.WithValue(ctx, traceKey{}, map[string]string{"Traceparent": traceparent, "Tracestate": tracestate})
}

// sendTrace leaves out what no header can hold, since a trace must not cost a call its answer.
func sendTrace(ctx context.Context, header http.Header) {
	given, _ := ctx.Value(traceKey{}).(map[string]string)
	for name, text := range given {
		if text != "" && len(text) <= traceMaxBytes && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
			header.Set(name, text)
		}
	}
}

const traceMaxBytes = 512
