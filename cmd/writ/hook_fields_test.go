package main

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestTheHookKeepsItsCharterFields(t *testing.T) {
	t.Parallel()
	d := newDeveloper(t)
	d.expect(d.writ(2, "hook", "install", "--task-id", " "), "", "--task-id: task_id is empty")
	d.install("--model", "acme:large", "--task-id", "first")
	d.expect(d.hook(event("Read", fields{})), "run")
	d.expect(verdict(d.exec(encoded(event("Read", fields{})), nil, "writ", "hook", "run", "--task-id", "second")), "run")
	d.install()
	d.expect(d.hook(event("Read", fields{})), "run")

	bundle := filepath.Join(t.TempDir(), "bundle")
	d.writ(0, "export", "--out", bundle)
	data := d.read(filepath.Join(bundle, "payloads.jsonl"))
	for text, want := range map[string]int{"acme:large": 2, "first": 1, "second": 1} {
		if got := strings.Count(data, text); got != want {
			t.Errorf("%s is sealed %d times, not %d", text, got, want)
		}
	}
}
