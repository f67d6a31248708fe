package workspace

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/gate"
)

// Metrics are one workspace's, on this node. A key may read only its own workspace's.
type Metrics struct {
	prometheus.Gatherer
	promauto.Factory // for the doors' own

	decisions                [events.Allow + 1]prometheus.Counter
	latency, appends, events prometheus.Histogram
	conflicts, failures      prometheus.Counter
	forwarded, unanswered    prometheus.Counter
}

func (w *Workspace) newMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	m := &Metrics{Gatherer: registry, Factory: promauto.With(prometheus.WrapRegistererWith(prometheus.Labels{"workspace": w.Name}, registry))}
	decisions := m.NewCounterVec(prometheus.CounterOpts{Name: "writ_decisions_total", Help: "Calls that this node decided."}, []string{"decision"})
	for verdict := range m.decisions {
		m.decisions[verdict] = decisions.WithLabelValues(events.Verdict(verdict).String())
	}
	seconds := prometheus.ExponentialBuckets(0.00025, 2, 16)
	m.latency = m.NewHistogram(prometheus.HistogramOpts{Name: "writ_decide_seconds", Help: "From the parsed calls of a request to their durable answers.", Buckets: seconds})
	m.appends = m.NewHistogram(prometheus.HistogramOpts{Name: "writ_append_seconds", Help: "The wait for the ledger to take a batch.", Buckets: seconds})
	m.events = m.NewHistogram(prometheus.HistogramOpts{Name: "writ_batch_events", Help: "Events in a batch. A call has two.", Buckets: prometheus.ExponentialBuckets(2, 2, 13)})
	m.conflicts = m.NewCounter(prometheus.CounterOpts{Name: "writ_conflicts_total", Help: "Batches that lost to another writer's, and were decided again."})
	m.failures = m.NewCounter(prometheus.CounterOpts{Name: "writ_append_failures_total", Help: "Batches that the ledger did not confirm."})
	m.forwarded = m.NewCounter(prometheus.CounterOpts{Name: "writ_forwarded_total", Help: "Calls that this node sent to the writer."})
	m.unanswered = m.NewCounter(prometheus.CounterOpts{Name: "writ_forward_failures_total", Help: "Those to which the writer gave no answer."})

	gauge := func(name, help string, read func() int64) {
		m.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge("writ_queue_calls", "Calls that are waiting or being decided.", func() int64 { return int64(w.gate.Waiting()) })
	gauge("writ_ledger_events", "The size of the ledger, as this node knows it.", func() int64 { return w.gate.Head().Size })
	gauge("writ_projector_lag_events", "Events that the projection does not show yet.", func() int64 {
		if lag, running := w.ProjectionLag(); running {
			return lag
		}
		return w.gate.Head().Size
	})
	gauge("writ_writer", "1 if this node decided the workspace's last call, or is not on Kafka.", func() int64 {
		if w.Address == "" || w.Writes() {
			return 1
		}
		return 0
	})
	return m
}

// Forwarded counts calls that were sent to another node, with the failure of that if there was one.
func (m *Metrics) Forwarded(calls int, failure error) {
	if m.forwarded.Add(float64(calls)); failure != nil {
		m.unanswered.Add(float64(calls))
	}
}

func (m *Metrics) appended(a gate.Attempt) {
	switch {
	case a.Lost:
		m.conflicts.Inc()
	case a.Failed:
		m.failures.Inc()
	default:
		m.appends.Observe(a.Took.Seconds())
		m.events.Observe(float64(a.Events))
	}
}

func (m *Metrics) decided(outcomes []Outcome, began time.Time) {
	m.latency.Observe(time.Since(began).Seconds())
	for i := range outcomes {
		if o := &outcomes[i]; o.fresh {
			m.decisions[o.Decision].Inc()
		}
	}
}
