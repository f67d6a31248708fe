package trace

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"

	"github.com/writ-ledger/writ/internal/limit"
)

func FuzzParent(f *testing.F) {
	const parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"
	f.Add(parent, "rojo=00f067aa0ba902b7, congo=t61rcWkgMzE")
	f.Add("01"+parent[2:]+"-later", "a=\r\nb")
	f.Add(strings.ToUpper(parent), "")
	form := regexp.MustCompile(`^(00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2})?$`)
	f.Fuzz(func(t *testing.T, traceparent, tracestate string) {
		clean := Parent{traceparent, tracestate}.Clean()
		if !form.MatchString(clean.Traceparent) || !httpguts.ValidHeaderFieldValue(clean.Tracestate) || len(clean.Tracestate) > limit.TraceStateMaxBytes || clean.Clean() != clean {
			t.Fatalf("cleaned, it is %q, and then %q", clean, clean.Clean())
		}
	})
}

func FuzzSettings(f *testing.F) {
	f.Add("", "", "http://collector:4318/a", "")
	f.Add("OTLP", "grpc", "", "")
	f.Add("", " HTTP/JSON ", "http://c", "https://[::1]:4318/a%2Fb")
	f.Add("none", "", "http://c", "")
	f.Add("", "", "http://ada:hunter2@c?key=1", "")
	f.Add("zipkin", "smoke", "c:4318", "")
	f.Fuzz(func(t *testing.T, exporter, protocol, base, whole string) {
		read := func(exporter, protocol, base, whole string) (settings, error) {
			variables := map[string]string{
				"OTEL_TRACES_EXPORTER": exporter, "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
				"OTEL_EXPORTER_OTLP_ENDPOINT": base, "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": whole,
			}
			return readSettings(func(name string) string { return variables[name] })
		}
		s, err := read(exporter, protocol, base, whole)
		if s == (settings{}) {
			return
		}
		address, bad := url.Parse(s.endpoint)
		if err != nil || bad != nil || address.User != nil || address.RawQuery != "" {
			t.Fatalf("got %q with the error %v", s, cmp.Or(err, bad))
		}
		named, _ := url.Parse(cmp.Or(strings.TrimSpace(whole), strings.TrimSpace(base), "http://localhost"))
		if address.Scheme != named.Scheme || address.Hostname() != named.Hostname() {
			t.Fatalf("spans go to %s, and not to %s", address, named)
		}
		if again, err := read("", s.protocol, "", s.endpoint); again != s {
			t.Fatalf("%q reads back as %q, %v", s, again, err)
		}
	})
}
