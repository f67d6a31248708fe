package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

var (
	//go:embed pages parts
	markup embed.FS
	//go:embed static
	static embed.FS
)

// data is what a page shows. Every page has a Title, and is given its Frame.
type data map[string]any

var shared = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(functions()).ParseFS(markup, "parts/*.html"))
})

var parsedPages sync.Map // of *template.Template, by name

func pageNamed(name string) *template.Template {
	page, ok := parsedPages.Load(name)
	if !ok {
		page, _ = parsedPages.LoadOrStore(name, template.Must(template.Must(shared().Clone()).ParseFS(markup, "pages/"+name+".html")))
	}
	return page.(*template.Template)
}

func (v *visit) show(name string, d data) error {
	d["Frame"] = frame{v, cmp.Or(text(d["Section"]), sections[name])}
	var page bytes.Buffer
	if err := pageNamed(name).ExecuteTemplate(&page, "layout", d); err != nil {
		return err
	}
	v.replied = true
	if v.job != nil {
		return v.job.send(map[string]any{"page": string(reveal(page.Bytes()))})
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(v.status)
	_, err := timed(v.w).Write(reveal(page.Bytes()))
	return err
}

func hides(r rune) bool {
	return (r < ' ' || r > '~') && r != '\n' && r != '\t' && r != '\r' && phrase.Unsafe(r)
}

// reveal spells out the characters with which an agent could make one text look like another.
func reveal(page []byte) (plain []byte) {
	for i := bytes.IndexFunc(page, hides); i >= 0; i = bytes.IndexFunc(page, hides) {
		r, width := utf8.DecodeRune(page[i:])
		plain, page = append(append(plain, page[:i]...), phrase.Escape(r)...), page[i+width:]
	}
	if plain == nil {
		return page
	}
	return append(plain, page...)
}

// staticVersion stands in the files' addresses, so that a browser may keep them for good.
var staticVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(static, "static/*")
	for _, name := range names {
		content, _ := static.ReadFile(name)
		hash.Write(content)
	}
	return hex.EncodeToString(hash.Sum(nil)[:6])
})

func serveStatic(w http.ResponseWriter, r *http.Request) {
	if r.PathValue("version") == staticVersion() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, static, "static/"+r.PathValue("name"))
}

// A frame is what every page may know of its visit.
type frame struct {
	visit   *visit
	Section string // the path of the entry in the menu
}

var sections = map[string]string{
	"overview": "overview", "charter": "charter", "policy": "charter", "ask": "charter", "tool": "charter", "register": "charter", "shadow": "charter",
	"wizard": "wizard", "backtest": "wizard", "calls": "wizard", "sweep": "wizard", "build": "build",
	"decisions": "decisions", "session": "decisions", "receipt": "decisions", "escalations": "escalations", "escalation": "escalations",
	"agents": "agents", "keys": "keys", "exports": "exports",
}

func (f frame) Caller() *workspace.Caller { return f.visit.caller }

func (f frame) Workspace() string { return f.visit.workspace.Name }

func (f frame) May(operation string) bool { return f.visit.may(operation) }

func (f frame) Faults() []string { return f.visit.faults[noField] }

// Here returns this page's address, with changes to its query.
func (f frame) Here(pairs ...any) string {
	query := f.visit.URL.Query()
	query.Del("done")
	return address(strings.TrimPrefix(f.visit.URL.Path, Root), query, pairs)
}

// Done says what the request before this one did. The address holds only a word, so a link cannot make the console lie in its own voice.
func (f frame) Done() string { return deeds[f.visit.URL.Query().Get("done")] }

var deeds = map[string]string{
	"ratified":   "Ratified, and sealed in the ledger with its difference and its impact.",
	"standing":   "This very version is in force already, so nothing was sealed.",
	"proposed":   "Proposed. It takes effect when another key ratifies it.",
	"withdrawn":  "The proposal is withdrawn.",
	"paused":     "Paused. Every call that it governs is blocked until you resume it.",
	"resumed":    "Resumed. Its rules decide again.",
	"retired":    "Retired. It judges no more calls.",
	"registered": "Registered. Typed rules can now be built on these fields.",
	"unchanged":  "That schema was registered already, so nothing changed.",
	"approved":   "Approved. The agent may send this very call once more. What stopped it is waived then, unless the policy has changed.",
	"rejected":   "Rejected. The call does not go ahead.",
	"set":        "The agent's departments are saved.",
	"revoked":    "The key is revoked, and so is every sign-in with it.",
}
