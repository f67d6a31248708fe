//go:build stack

package main

import (
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestEvidenceFromKafkaHoldsAcrossARotationUnderLoad(t *testing.T) {
	t.Parallel()
	const most = 75
	h := newHost(t, sharedKafka(t), sharedClickHouse(t))
	c := newCrowd(t, h.limit(most))
	first, early := strings.TrimSpace(h.run("", "vault", "key")), filepath.Join(t.TempDir(), "early")
	h.run("", "export", "--out", early)
	now := func() string { return time.Now().UTC().Format(time.RFC3339Nano) }

	c.start(h.serve(), h.another().serve())
	c.more(50)
	from := now()
	h.run("", "vault", "rotate")
	c.more(50)
	to := now()
	c.more(50)
	c.finish()

	window, whole := filepath.Join(t.TempDir(), "window"), filepath.Join(t.TempDir(), "whole")
	h.run("", "export", "--out", window, "--from", from, "--to", to, "--since", early, "--csv", "--ocsf")
	h.another().run("", "export", "--out", whole)
	auditor := newHost(t)
	for want, said := range map[string]string{
		"is complete":      auditor.run("", "verify", window, "--key", first, "--since", early),
		"After 1 rotation": auditor.run("", "verify", whole, "--key", first, "--since", window, "--replay"),
		"each was decided": h.run("", "verify", "--key", first, "--since", early, "--replay", "--projection"),
	} {
		if !strings.Contains(said, want) {
			t.Errorf("this does not say %q: %s", want, said)
		}
	}
}
