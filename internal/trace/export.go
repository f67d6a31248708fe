package trace

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync/atomic"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"google.golang.org/grpc/status"

	"github.com/writ-ledger/writ/internal/lazy"
)

// exporter connects to nothing yet. Without retry, a collector that is down is given up at once.
func (s settings) exporter(ctx context.Context, retry bool) (sdk.SpanExporter, error) {
	if s.protocol == grpc {
		options := []otlptracegrpc.Option{otlptracegrpc.WithEndpointURL(s.endpoint)}
		if !retry {
			options = append(options, otlptracegrpc.WithRetry(otlptracegrpc.RetryConfig{}))
		}
		return otlptracegrpc.New(ctx, options...)
	}
	options := []otlptracehttp.Option{otlptracehttp.WithEndpointURL(s.endpoint)}
	if !retry {
		options = append(options, otlptracehttp.WithRetry(otlptracehttp.RetryConfig{}))
	}
	return otlptracehttp.New(ctx, options...)
}

// A watched exporter logs when spans begin to be lost, and when they arrive again.
type watched struct {
	sdk.SpanExporter
	logger  *slog.Logger
	failing atomic.Bool
}

func (w *watched) ExportSpans(ctx context.Context, spans []sdk.ReadOnlySpan) error {
	err := w.SpanExporter.ExportSpans(ctx, spans)
	if err != nil {
		w.lost(err)
	} else if w.failing.Swap(false) {
		w.logger.Info("spans reach the collector again")
	}
	return err
}

func (w *watched) lost(err error) {
	if !w.failing.Swap(true) {
		w.logger.Warn("spans were lost on their way to the collector; decisions are not affected", "cause", causeOf(err))
	}
}

var httpStatus = lazy.Regexp(`^[^(]*failed to send to \S+: (\d{3}) `)

// causeOf keeps nothing that a collector said, since a proxy may echo the request's headers.
func causeOf(err error) string {
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return failed.Error()
	} else if errors.Is(err, context.DeadlineExceeded) {
		return "it did not answer in time"
	} else if said, ok := status.FromError(err); ok {
		return "gRPC status " + said.Code().String()
	} else if found := httpStatus().FindStringSubmatch(err.Error()); found != nil {
		return "HTTP status " + found[1]
	}
	return "it did not take them: check its log, and the OTEL_EXPORTER_OTLP_ variables"
}
