package trace_test

import (
	"encoding/hex"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/cli"
	"github.com/writ-ledger/writ/internal/tracetest"
)

// A rig is a data folder whose commands have a receiver, and a caller's trace.
type rig struct {
	*testing.T
	*tracetest.Receiver
	env  map[string]string
	seen []tracetest.Span
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, Receiver: tracetest.Start(t)}
	r.env = map[string]string{"HOME": t.TempDir(), "WRIT_DATA": t.TempDir(), "OTEL_EXPORTER_OTLP_ENDPOINT": r.URL, "TRACEPARENT": tracetest.Traceparent}
	return r
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

// charter returns a sealed copy of the team's, with old and new text in turn.
func (r *rig) charter(changes ...string) string {
	text, err := os.ReadFile("testdata/team.yaml")
	r.must(err)
	path := filepath.Join(r.TempDir(), "team.yaml")
	r.must(os.WriteFile(path, []byte(strings.NewReplacer(changes...).Replace(string(text))), 0o600))
	r.writ(0, "", "charter", "seal", path)
	return path
}

func (r *rig) writ(want int, input string, args ...string) string {
	r.Helper()
	var out, said strings.Builder
	env := cli.Env{Stdin: strings.NewReader(input), Stdout: &out, Stderr: &said, Getenv: func(name string) string { return r.env[name] }}
	if status := cli.Run(r.Context(), args, env); want >= 0 && status != want {
		r.Fatalf("writ %s exited with %d:\n%s%s", args, status, &out, &said)
	}
	return out.String() + said.String()
}

// decide takes any verdict.
func (r *rig) decide(call string) string { return r.writ(-1, call, "decide") }

func callOf(tool, path, more string) string {
	return fmt.Sprintf(`{"agent":"maker","tool":%q,"session":"s1","model":"m1","task_id":"t1","branch_id":"b1","tenant":"acme","arguments":{"path":%q}%s}`, tool, path, more)
}

func (r *rig) field(reply, name string) string {
	r.Helper()
	found := regexp.MustCompile(`"` + name + `": ?"([^"]+)"`).FindStringSubmatch(reply)
	if found == nil {
		r.Fatalf("there is no %s in %s", name, reply)
	}
	return found[1]
}

func (r *rig) post(url, key, body string) {
	r.Helper()
	request, err := http.NewRequestWithContext(r.Context(), http.MethodPost, url, strings.NewReader(body))
	r.must(err)
	request.Header = http.Header{"X-Api-Key": {key}, "Traceparent": {tracetest.Traceparent}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	r.must(err)
	if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
		r.Fatalf("%s answered %s", url, response.Status)
	}
}

// expect compares the new spans under the caller's with want, which has each one's children in brackets.
func (r *rig) expect(want string) {
	r.Helper()
	spans := r.Take()
	for count := len(strings.FieldsFunc(want, func(c rune) bool { return c != '.' && (c < 'a' || c > 'z') })); len(spans) < count; {
		spans = append(spans, r.Await(r, "")...)
	}
	r.seen = append(r.seen, spans...)
	if got := tree(spans, tracetest.SpanID); got != strings.Join(strings.Fields(want), " ") || want == "" && len(spans) > 0 {
		r.Errorf("of %s\ngot  %s\nwant %s", tracetest.Names(spans), got, want)
	}
}

func tree(spans []tracetest.Span, parent string) string {
	var children []string
	for _, s := range spans {
		if hex.EncodeToString(s.ParentSpanId) == parent && hex.EncodeToString(s.TraceId) == tracetest.TraceID {
			children = append(children, strings.TrimSuffix(s.Name+"("+tree(spans, hex.EncodeToString(s.SpanId))+")", "()"))
		}
	}
	return strings.Join(children, " ")
}
