package main

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// A watched shop is served at one address, behind which its keepers can put another server.
type watched struct {
	*shop
	behind        atomic.Pointer[url.URL]
	withholds     atomic.Bool // proofs
	address, seen string
	auditor       string
	first         string // its verifier key
}

func watchShop(t *testing.T) *watched {
	w := &watched{shop: openShop(t, 100), seen: t.TempDir()}
	w.auditor, w.first = strings.TrimSpace(w.run("", "keys", "create", "--role", "auditor")), strings.TrimSpace(w.run("", "vault", "key"))
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(w.behind.Load()) }}
	front := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if w.withholds.Load() && strings.HasSuffix(r.URL.Path, "/consistency") {
			http.Error(reply, "no proof today", http.StatusInternalServerError)
		} else {
			proxy.ServeHTTP(reply, r)
		}
	}))
	t.Cleanup(front.Close)
	w.address = front.URL
	w.show(w.shop)
	return w
}

func (w *watched) show(s *shop) {
	address, err := url.Parse(s.serve().url)
	if err != nil {
		w.t.Fatal(err)
	}
	w.behind.Store(address)
}

// twin is the shop as it stands, with its signing key, to go another way from here.
func (w *watched) twin() *shop {
	twin := *w.shop
	twin.data = filepath.Join(w.t.TempDir(), "twin")
	w.run("", "backup", "--with-key", "--out", twin.data)
	return &twin
}

func (w *watched) remote(args ...string) *exec.Cmd {
	return writCommand(w.t.TempDir(), append(args, "--server", w.address, "--api-key", w.auditor, "--key", w.first)...)
}

func (w *watched) expect(status int, want string, args ...string) {
	w.t.Helper()
	if said, err := w.remote(args...).CombinedOutput(); exitStatus(err) != status || !strings.Contains(string(said), want) {
		w.t.Errorf("writ %s gave %v, and not %d with %q: %s", args, err, status, want, said)
	}
}

func TestAWatchFollowsALogThroughARotationAndEndsAtARollback(t *testing.T) {
	w := watchShop(t)
	earlier := w.twin()
	var alarm strings.Builder
	watch := w.remote("watch", "--dir", w.seen, "--every", "10ms")
	watch.Stderr = &alarm
	said, err := watch.StdoutPipe()
	if err == nil {
		err = watch.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = watch.Process.Kill() })
	lines := bufio.NewScanner(said)
	for _, step := range [][]string{{"decide"}, {"vault", "rotate"}, nil} {
		if !lines.Scan() || !strings.Contains(lines.Text(), "Kept as") {
			t.Fatalf("before %s, the watch said %q", step, lines.Text())
		} else if step != nil {
			w.run(refundCall(0, ""), step...)
		}
	}
	w.show(earlier)
	_, _ = io.Copy(io.Discard, said)
	if status := exitStatus(watch.Wait()); status != 1 || !strings.Contains(alarm.String(), "ALARM") {
		t.Errorf("the watch ended with %d: %s", status, alarm.String())
	}
	for pattern, want := range map[string]int{"0*.checkpoint": 3, "conflict-*": 1} {
		if kept, _ := filepath.Glob(filepath.Join(w.seen, pattern)); len(kept) != want {
			t.Errorf("it kept %s, and not %d", kept, want)
		}
	}
}

func TestAForkIsSeenAtAnySize(t *testing.T) {
	w := watchShop(t)
	other := w.twin()
	w.run(refundCall(0, ""), "decide")
	w.expect(0, "Kept as", "watch", "--dir", w.seen, "--once")
	w.expect(0, "still has the same", "watch", "--dir", w.seen, "--once")
	w.expect(0, "extends the checkpoint", "verify", "--since", w.seen)

	w.show(other)
	for range 2 { // as long as the log that was seen, and then longer
		other.run(refundCall(1, ""), "decide")
		w.expect(0, "Verified", "verify")
		w.expect(1, "forked", "watch", "--dir", w.seen, "--once")
		w.expect(1, "forked", "verify", "--since", w.seen)
	}
}

func TestACheckpointWithoutItsProofStillBindsTheServer(t *testing.T) {
	w := watchShop(t)
	look := []string{"watch", "--dir", w.seen, "--once"}
	w.expect(0, "Kept as", look...)
	other := w.twin()
	w.run(refundCall(0, ""), "decide")
	w.withholds.Store(true)
	w.expect(2, "", look...)
	w.withholds.Store(false)

	honest := w.behind.Load()
	other.run(strings.Repeat(refundCall(1, ""), 2), "decide")
	w.show(other)
	w.expect(1, "forked", look...)
	w.behind.Store(honest)
	w.run(refundCall(0, ""), "decide")
	w.expect(0, "has grown", look...)
	if kept, _ := filepath.Glob(filepath.Join(w.seen, "0*")); len(kept) != 3 {
		t.Errorf("it kept %s", kept)
	}
}

func TestAWatchThatCannotSeeSaysSo(t *testing.T) {
	w := watchShop(t)
	stranger := *w.shop
	stranger.data = t.TempDir()
	stranger.run(refundCall(0, ""), "decide")
	w.first = strings.TrimSpace(stranger.run("", "vault", "key"))
	w.expect(2, "check that the key is this log's", "watch", "--dir", w.seen)

	w.auditor = w.key // an agent's
	w.expect(2, "role", "watch", "--dir", w.seen)

	down := httptest.NewServer(nil)
	down.Close()
	w.address = down.URL
	w.expect(2, "a fork could go unseen", "watch", "--dir", w.seen, "--every", "1ms", "--patience", "20ms")
}
