package api

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

var process = sync.OnceValue(func() prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
})

func metrics(x *exchange) error {
	w, err := x.open()
	if err == nil {
		promhttp.HandlerFor(prometheus.Gatherers{process(), w.Metrics}, promhttp.HandlerOpts{}).ServeHTTP(x.w, x.Request)
	}
	return err
}
