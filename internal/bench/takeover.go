package main

import (
	"cmp"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// takeover times the first answer of a follower whose writer has just been killed, or frozen.
func (b *bench) takeover() error {
	fmt.Println("Takeover, from the signal to the writer until the follower's first answer")
	for name, signal := range map[string]syscall.Signal{"killed": syscall.SIGKILL, "frozen": syscall.SIGSTOP} {
		var seconds series
		for range min(b.rounds, 3) {
			took, err := b.loseWriter(signal)
			if err != nil {
				return err
			}
			seconds = append(seconds, took.Seconds())
		}
		fmt.Printf("  %-46s %6.2f s  target ≤ 5: %s\n", name, seconds.median(), outcome(seconds.median() <= 5))
	}
	return nil
}

func (b *bench) loseWriter(signal syscall.Signal) (time.Duration, error) {
	w := withRules(100)
	s, err := b.newSite(w)
	if err != nil {
		return 0, err
	}
	key, err := output(b.writ, s.on("first", "keys", "create", "--role", "agent")...)
	first, firstErr := freeAddress()
	if err = cmp.Or(err, firstErr); err != nil {
		return 0, err
	}
	ask := func(address string) error {
		request, err := http.NewRequest(http.MethodPost, "http://"+address+"/v1/enforce/intercept", strings.NewReader(`{"agent":"a","tool":"ping"}`))
		if err != nil {
			return err
		}
		request.Header.Set("X-Api-Key", key)
		return send(request)
	}

	writer := exec.Command(b.writ, s.on("first", "serve", "--listen", first)...)
	if err := writer.Start(); err != nil {
		return 0, err
	}
	defer func() { _, _ = writer.Process.Kill(), writer.Wait() }()
	for deadline := time.Now().Add(30 * time.Second); ask(first) != nil; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			return 0, fmt.Errorf("the writer did not answer: %w", ask(first))
		}
	}
	second, err := freeAddress()
	if err != nil {
		return 0, err
	}
	stop, err := b.start("follower.log", "http://"+second+"/readyz", b.writ, s.on("second", "serve", "--listen", second)...)
	if err != nil {
		return 0, err
	}
	defer stop()
	if err := cmp.Or(ask(second), writer.Process.Signal(signal)); err != nil {
		return 0, err
	}
	began := time.Now()
	err = ask(second)
	return time.Since(began), err
}
