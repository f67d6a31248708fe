package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/examples"
	"github.com/writ-ledger/writ/internal/airport"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) demoCommand() *cobra.Command {
	var keep, serve bool
	var address string
	cmd := command("demo", "See the whole story on a made-up airport, in a temporary folder", func([]string) error {
		if a.json {
			return usagef("the demo is for people, and has no --json")
		}
		defer a.interruptible()()
		dir, err := os.MkdirTemp("", "writ-demo-")
		if err != nil {
			return err
		}
		if !keep {
			defer os.RemoveAll(dir)
		}
		d := &demo{app: a, folder: dir}
		chapters := []func(){d.setUp, d.backtest, d.goLive, d.prove}
		if serve {
			chapters = []func(){func() { d.failed = d.serve(address) }}
		}
		for _, chapter := range chapters {
			if chapter(); d.failed != nil {
				return fmt.Errorf("the demo went wrong: %w", d.failed)
			}
		}
		a.out.say("\nThe files are in examples/airport, and docs/tutorial.md takes you through them.")
		if keep {
			a.out.say("This run is kept in %s; try `writ decisions --data %s`.", dir, filepath.Join(dir, "data"))
		}
		return nil
	})
	cmd.Flags().BoolVar(&keep, "keep", false, "keep the folder")
	cmd.Flags().BoolVar(&serve, "serve", false, "open the console on the airport, with live traffic, until an interrupt")
	cmd.Flags().StringVar(&address, "listen", defaultAddress, "the `address` for --serve (WRIT_LISTEN)")
	return cmd
}

// A demo runs the real commands in a folder of its own. After a failure it does nothing more.
type demo struct {
	*app
	folder   string
	chapters int
	failed   error
}

func (d *demo) setUp() {
	files, _ := fs.Sub(examples.Files, "airport")
	d.failed = errors.Join(os.CopyFS(d.folder, files), os.WriteFile(filepath.Join(d.folder, "calls.jsonl"), airport.History(time.Now()), 0o600))

	d.chapter("An airport, and a week of what its agents did",
		"Six agents keep two terminals comfortable, and one pays the suppliers. Nothing governs them yet.")
	d.display(exitDone, "tools register tools.json")
	for i, agent := range append(airport.Climate[:len(airport.Climate):len(airport.Climate)], airport.Payments) {
		if line := "agents set " + agent.ID + " --department " + agent.Department; i == 0 {
			d.display(exitDone, line)
			d.out.say("  %s", dim("…and so on for the others."))
		} else {
			d.execute(exitDone, line, "")
		}
	}
	d.display(exitDone, "import calls.jsonl")
}

func (d *demo) backtest() {
	d.chapter("A draft, tried on that week before anyone signs it",
		"The agents of one terminal share 12 setpoint changes in 600 seconds, and no payment may pass 25,000 EUR.")
	d.display(exitDone, "validate airport.yaml")
	d.display(exitDone, "backtest airport.yaml")

	d.chapter("Ratified", "The difference and that impact are sealed with the mandate, under the ratifier's name.")
	d.prompt("ratify airport.yaml --yes")
	output := d.execute(exitDone, "ratify airport.yaml --yes", "")
	before, _, _ := strings.Cut(output, "\n\n")
	d.quote(before + "\n" + d.out.paint(dim("…the impact, as above…")) + output[max(strings.LastIndex(output, "\n\n")+1, 0):])
}

func (d *demo) goLive() {
	d.chapter("Live", "A crowd fills terminal A. Each of its four agents cools its own zone, which is sensible. Together they are a swarm.")
	d.prompt("decide")
	answers := newTable("CALL", "AGENT", "ACTION", "SHARED COUNT", "DECISION")
	var answer workspace.Answer
	for n := 1; d.failed == nil && (n == 1 || answer.Decision == events.Allow); n++ {
		agent := airport.Climate[(n-1)%4]
		call := fmt.Sprintf(`{"agent":%q,"tool":"hvac_setpoint_lower","arguments":{"zone":%q,"degrees":1}}`, agent.ID, agent.Zone)
		answer = workspace.Answer{}
		if output := d.execute(exitDone, "decide", call); d.failed == nil {
			d.failed = client.Decode([]byte(output), &answer)
		}
		if d.failed == nil && len(answer.Limits) == 0 {
			d.failed = errors.New("no limit counted the call")
		}
		for _, l := range answer.Limits {
			answers.add(n, agent.ID, "hvac_setpoint_lower", styled{text: fmt.Sprintf("%d of %s", l.Count, l.Limit), number: true}, answer.Decision)
		}
	}
	var table bytes.Buffer
	(&printer{w: &table, colour: d.out.colour}).table(answers)
	d.quote(table.String())
	d.out.say("\nEach answer was on disk before it was given. The last has a receipt, like all the others:")
	d.display(exitDone, "receipt "+answer.DecisionID)
}

func (d *demo) prove() {
	d.chapter("Proof for an outsider", "An auditor needs one folder and one public key, and no access to the airport's systems.")
	d.display(exitDone, "export --out evidence")
	d.prompt("vault key > airport.key")
	if key := d.execute(exitDone, "vault key", ""); d.failed == nil {
		d.failed = os.WriteFile(filepath.Join(d.folder, "airport.key"), []byte(key), 0o600)
	}
	d.display(exitDone, "verify evidence --key airport.key")

	d.out.say("\nNow someone changes one byte in a copy, so that the 184,500 EUR payment reads 104,500.")
	if d.failed == nil {
		d.failed = forge(filepath.Join(d.folder, "evidence"), filepath.Join(d.folder, "forged"))
	}
	d.display(exitNo, "verify forged --key airport.key")
}

func forge(export, forged string) error {
	if err := os.CopyFS(forged, os.DirFS(export)); err != nil {
		return err
	}
	path := filepath.Join(forged, "payloads.jsonl")
	payloads, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(path, bytes.Replace(payloads, []byte(":184500."), []byte(":104500."), 1), 0o600)
}

func (d *demo) chapter(title, text string) {
	if d.chapters++; d.chapters > 1 {
		d.out.say("")
	}
	d.out.say("%s\n%s", bold(fmt.Sprintf("%d. %s", d.chapters, title)), text)
}

func (d *demo) prompt(line string) { d.out.say("\n  %s %s", dim("$"), bold("writ "+line)) }

// quote indents what a command has printed.
func (d *demo) quote(output string) {
	for line := range strings.Lines(output) {
		if line != "\n" {
			line = "  " + line
		}
		_, _ = io.WriteString(d.out, line)
	}
}

func (d *demo) display(want int, line string) {
	d.prompt(line)
	d.quote(d.execute(want, line, ""))
}

// execute returns what a command prints or, if it is meant to fail, its complaint. No variable
// reaches it, so it cannot touch the user's own data or server.
func (d *demo) execute(want int, line, input string) string {
	if d.failed == nil {
		d.failed = d.ctx.Err()
	}
	if d.failed != nil {
		return ""
	}
	var stdout, stderr bytes.Buffer
	inner := newApp(d.ctx, Env{strings.NewReader(input), &stdout, &stderr, func(string) string { return "" }})
	inner.dir, inner.out.colour, inner.err.colour = d.folder, d.out.colour, d.out.colour
	if status := inner.run(append(strings.Fields(line), "--data", filepath.Join(d.folder, "data"))); status != want {
		d.failed = fmt.Errorf("`writ %s` exited with %d: %s", line, status, strings.TrimSpace(stderr.String()))
	}
	if want != exitDone {
		return stderr.String()
	}
	return stdout.String()
}
