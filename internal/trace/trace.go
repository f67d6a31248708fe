// Package trace emits the spans that charters require, through OpenTelemetry.
//
// A span tells of what is sealed already, so it is made afterwards, with the times at which things
// happened. It is queued and never waited for. It holds names and verdicts, and no argument,
// resource, URL or free text.
package trace

import (
	"context"
	"log/slog"
	"os"
	"sync"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	api "go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/writ-ledger/writ/internal/limit"
)

// Config is what a tracer is made of.
type Config struct {
	Getenv  func(string) string // says whether to export, and where; the SDK reads the rest from the process
	Logger  *slog.Logger
	Version func() string // Writ's

	// Lasting is for a server. It tries a collector again, and waits longer for it at the end.
	Lasting bool
}

// A Tracer may be used from any number of goroutines. A nil one does nothing.
type Tracer struct {
	config   Config
	settings settings

	start    sync.Once // at the first span, so that a run without one starts nothing
	tracer   api.Tracer
	provider *sdk.TracerProvider
	exporter *watched
}

// Open returns nil if no exporter is set.
func Open(config Config) (*Tracer, error) {
	s, err := readSettings(config.Getenv)
	if s.endpoint == "" {
		return nil, err
	}
	return &Tracer{config: config, settings: s, tracer: noop.Tracer{}}, nil
}

func (t *Tracer) started() api.Tracer {
	t.start.Do(func() {
		// The SDK would print a header that it cannot parse, and whatever a collector replies.
		otel.SetLogger(logr.Discard())
		otel.SetErrorHandler(otel.ErrorHandlerFunc(func(error) {}))

		ctx := context.Background()
		exporter, err := t.settings.exporter(ctx, t.config.Lasting)
		t.exporter = &watched{SpanExporter: exporter, logger: t.config.Logger}
		if err != nil {
			t.exporter.lost(err)
			return
		}
		var batching []sdk.BatchSpanProcessorOption
		if os.Getenv("OTEL_BSP_MAX_QUEUE_SIZE") == "" { // the SDK's own would not hold one batch of calls
			batching = append(batching, sdk.WithMaxQueueSize(limit.TraceQueueMaxSpans))
		}
		own := resource.WithAttributes(attribute.String("service.name", "writ"), attribute.String("service.version", t.config.Version()))
		about, _ := resource.New(ctx, own, resource.WithTelemetrySDK(), resource.WithFromEnv()) // it has all that could be read
		t.provider = sdk.NewTracerProvider(sdk.WithBatcher(t.exporter, batching...), sdk.WithResource(about), sdk.WithIDGenerator(ids{}))
		t.tracer = t.provider.Tracer("github.com/writ-ledger/writ")
	})
	return t.tracer
}

// Close sends the spans that are waiting, or gives them up after a short while. Later ones are dropped.
func (t *Tracer) Close() {
	if t == nil {
		return
	}
	if t.start.Do(func() {}); t.provider == nil {
		return
	}
	patience := limit.TraceFlushMaxWait
	if t.config.Lasting {
		patience = limit.TraceDrainMaxWait
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := t.provider.Shutdown(ctx); err != nil {
		t.exporter.lost(err)
	}
}
