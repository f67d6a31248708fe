package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/phrase"
)

// A printer writes to one stream. Whatever it is given as an argument stays text: it cannot move
// the cursor, change a colour or begin a line of its own.
type printer struct {
	terminal, colour bool

	mu     sync.Mutex
	w      io.Writer
	failed error
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func newPrinter(w io.Writer, getenv func(string) string) *printer {
	terminal := isTerminal(w) && getenv("TERM") != "dumb"
	return &printer{w: w, terminal: terminal, colour: terminal && getenv("NO_COLOR") == ""}
}

func (p *printer) Write(data []byte) (n int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if n, err = p.w.Write(data); p.failed == nil {
		p.failed = err
	}
	return n, err
}

// say prints a line. Each verb in format is %s.
func (p *printer) say(format string, args ...any) {
	for i, arg := range args {
		args[i] = p.paint(style(arg))
	}
	_, _ = fmt.Fprintf(p, format+"\n", args...) // Write keeps the error
}

// jsonLine escapes what JSON allows in a string and a terminal would obey.
func (p *printer) jsonLine(data []byte) {
	line := make([]byte, 0, len(data)+1)
	for data = bytes.TrimSpace(data); len(data) > 0; {
		i := bytes.IndexFunc(data, func(r rune) bool { return r > '~' && phrase.Unsafe(r) })
		if i < 0 {
			line = append(line, data...)
			break
		}
		r, width := utf8.DecodeRune(data[i:])
		line, data = fmt.Appendf(append(line, data[:i]...), `\u%04x`, r), data[i+width:]
	}
	_, _ = p.Write(append(line, '\n'))
}

// styled is text with an ANSI attribute.
type styled struct {
	text, code string
	number     bool
}

func coded(code string) func(any) styled {
	return func(v any) styled {
		s := style(v)
		s.code = code
		return s
	}
}

var bold, dim, red, green, yellow = coded("1"), coded("2"), coded("31"), coded("32"), coded("33")

func style(v any) styled {
	switch v := v.(type) {
	case styled:
		return v
	case int:
		return style(int64(v))
	case int64:
		return styled{text: humanize.Comma(v), number: true}
	case events.Time:
		return styled{text: phrase.Time(v)}
	case events.Verdict:
		return styled{text: v.String(), code: [...]string{events.Block: "31", events.Escalate: "33", events.Allow: "32"}[v]}
	}
	text := strings.ToValidUTF8(fmt.Sprint(v), "\ufffd")
	if !strings.ContainsFunc(text, phrase.Unsafe) {
		return styled{text: text}
	}
	var plain strings.Builder
	for _, r := range text {
		if phrase.Unsafe(r) {
			plain.WriteString(phrase.Escape(r))
		} else {
			plain.WriteRune(r)
		}
	}
	return styled{text: plain.String()}
}

func (p *printer) paint(s styled) string {
	if !p.colour || s.code == "" {
		return s.text
	}
	return "\x1b[" + s.code + "m" + s.text + "\x1b[0m"
}
