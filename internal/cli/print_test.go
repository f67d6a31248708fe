package cli

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/phrase"
)

func TestOnlyOurOwnColoursReachATerminal(t *testing.T) {
	var screen strings.Builder
	p := &printer{w: &screen, terminal: true, colour: true}
	p.say("%s %s", red("a\x1b[2J\nb"), "\u009b1m\u202e\r\xff%d")
	if got, want := screen.String(), "\x1b[31m"+`a\x1b[2J\nb`+"\x1b[0m "+`\u009b1m\u202e\r`+"\ufffd%d\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAJSONLineIsSafeToShowAndMeansTheSame(t *testing.T) {
	const text = "é\u007f\u009b\u202e\u2028😀"
	var screen strings.Builder
	(&printer{w: &screen}).jsonLine([]byte(`"` + text + "\"\n"))
	var read string
	line := strings.TrimSuffix(screen.String(), "\n")
	if err := json.Unmarshal([]byte(line), &read); err != nil || read != text || strings.ContainsFunc(line, phrase.Unsafe) {
		t.Errorf("got %q, %v", line, err)
	}
}

func TestATableAlignsWideTextAndNumbers(t *testing.T) {
	rows := newTable("AGENT", "CALLS", "LAST")
	rows.add("空港", 1234567, events.Allow)
	rows.add("gate-b2", 5, events.Block)
	var screen strings.Builder
	(&printer{w: &screen}).table(rows)
	const want = "" +
		"AGENT        CALLS  LAST\n" +
		"空港     1,234,567  allow\n" +
		"gate-b2          5  block\n"
	if screen.String() != want {
		t.Errorf("got\n%s", screen.String())
	}
}
