package main

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// Every decision then seals the state of a limit, as a real one often does.
const briefLimit = `  - {id: rate, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: ["tool_*"], max_count: 1000000, window_seconds: 1, scope: agent}}
`

const receiptsPerRound = 40

// A dossier is a ledger of calls that Writ has decided, with its export.
type dossier struct {
	calls     int
	data, key string
	ids       []string // spread over the ledger
	export    string
	exported  cost

	verify, peak, receipt series
}

func (b *bench) evidence() error {
	small, large := &dossier{calls: b.calls / 100}, &dossier{calls: b.calls}
	for _, d := range []*dossier{small, large} {
		defer func() { _, _ = os.RemoveAll(d.export), os.RemoveAll(filepath.Join(b.dir, d.data)) }()
		if err := b.gather(d); err != nil {
			return err
		}
	}
	files, _ := filepath.Glob(filepath.Join(large.export, "*")) // the pattern is sound
	var summed, hashed series
	for range b.rounds {
		sum, _, err := measure("sha256sum", files...)
		began := time.Now()
		for _, name := range files {
			err = errors.Join(err, hashFile(name))
		}
		summed, hashed = append(summed, sum.seconds), append(hashed, time.Since(began).Seconds())
		if err := errors.Join(err, b.examine(small), b.examine(large)); err != nil {
			return err
		}
	}
	replayed, reply, err := measure(b.writ, "verify", large.export, "--key", large.key, "--replay", "--json")
	var result struct{ Replayed int }
	if err == nil && (json.Unmarshal([]byte(reply), &result) != nil || result.Replayed != large.calls) {
		err = fmt.Errorf("the replay gave %s", reply)
	}
	if err != nil {
		return err
	}

	fmt.Printf("Evidence, %d decided calls against %d (every export and receipt verifies)\n", large.calls, small.calls)
	fmt.Printf("  %-46s %6.2f s, %.0f MiB\n", "export, once", large.exported.seconds, large.exported.mebibytes)
	fmt.Printf("  %-46s %6.2f s, %.0f MiB\n", "verify --replay, once", replayed.seconds, replayed.mebibytes)
	fmt.Printf("  %-46s %6.2f s\n", "sha256sum on the export's files", summed.median())
	for _, d := range []*dossier{small, large} {
		fmt.Printf("  %-46s %6.2f s, %.0f MiB; a receipt %.1f ms\n", fmt.Sprintf("verify, %d calls", d.calls), d.verify.median(), d.peak.median(), d.receipt.median()*1000)
	}
	atMost("verify over sha256sum", large.verify.over(summed), 3)
	aside("The same, over Go's own SHA-256", large.verify.over(hashed))
	atMost("verify, peak memory", large.peak.over(small.peak), 2)
	atMost("a receipt, time", large.receipt.over(small.receipt), 2)
	return nil
}

// hashFile is the floor on a machine whose sha256sum does not use the processor's SHA instructions.
func hashFile(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(sha256.New(), file)
	return errors.Join(err, file.Close())
}

func (b *bench) gather(d *dossier) error {
	w := withRules(100)
	d.data, d.export = fmt.Sprint("decided-", d.calls), filepath.Join(b.dir, fmt.Sprint("export-", d.calls))
	mandate, err := b.file("evidence.yaml", w.mandate()+briefLimit)
	if err == nil {
		err = b.register(d.data, w)
	}
	if err == nil {
		_, err = output(b.writ, b.in(d.data, "ratify", mandate, "--yes")...)
	}
	if err == nil {
		err = b.decideAll(w, d)
	}
	if err == nil {
		d.key, err = output(b.writ, b.in(d.data, "vault", "key")...)
	}
	if err == nil {
		_, err = output(b.writ, b.in(d.data, "project", "--follow=false")...)
	}
	if err == nil {
		d.exported, _, err = measure(b.writ, b.in(d.data, "export", "--out", d.export)...)
	}
	return err
}

func (b *bench) decideAll(w workload, d *dossier) error {
	calls, feed := io.Pipe()
	defer calls.Close()
	go func() {
		out, random := bufio.NewWriter(feed), newRandom()
		for range d.calls {
			_, _ = fmt.Fprintf(out, "{%s}\n", w.next(random).fields()) // Flush has the error
		}
		feed.CloseWithError(out.Flush())
	}()
	cmd := exec.Command(b.writ, b.in(d.data, "decide")...)
	cmd.Stdin, cmd.Stderr = calls, os.Stderr
	answers, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	for n, lines := 0, bufio.NewScanner(answers); lines.Scan(); n++ {
		var answer struct {
			ID string `json:"decision_id"`
		}
		if n%max(d.calls/receiptsPerRound, 1) == 0 && json.Unmarshal(lines.Bytes(), &answer) == nil {
			d.ids = append(d.ids, answer.ID)
		}
	}
	return cmd.Wait()
}

// examine verifies the export once, and asks for each receipt with a command of its own.
func (b *bench) examine(d *dossier) error {
	c, reply, err := measure(b.writ, "verify", d.export, "--key", d.key, "--json")
	var verified struct{ Decisions, Payloads int }
	if err == nil && (json.Unmarshal([]byte(reply), &verified) != nil || verified.Decisions != d.calls || verified.Payloads != d.calls) {
		err = fmt.Errorf("an export of %d calls gave %s", d.calls, reply)
	}
	var took series
	for i := 0; err == nil && i < len(d.ids); i++ {
		began := time.Now()
		reply, err = output(b.writ, b.in(d.data, "receipt", d.ids[i], "--json")...)
		if took = append(took, time.Since(began).Seconds()); err == nil {
			reply, err = b.file("receipt.json", reply)
		}
		if err == nil {
			_, err = output(b.writ, "verify", reply, "--key", d.key)
		}
	}
	if err == nil {
		d.verify, d.peak, d.receipt = append(d.verify, c.seconds), append(d.peak, c.mebibytes), append(d.receipt, took.median())
	}
	return err
}
