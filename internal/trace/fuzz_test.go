package trace

import (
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
