package console

import (
	"cmp"
	"context"
	"errors"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A visit is one request, and its reply.
type visit struct {
	*http.Request
	*console
	w   http.ResponseWriter
	ctx context.Context

	workspace *workspace.Workspace // these two are nil before sign-in
	caller    *workspace.Caller

	status  int
	faults  map[string][]string // by the name of their field
	job     *job                // if the script waits for the reply
	replied bool
}

// noField is where a fault stands that is about the whole page.
const noField = ""

const pageRows = 25

func (v *visit) get(name string) string { return v.Form.Get(name) }

func (v *visit) typed(name string) string { return strings.TrimSpace(v.get(name)) }

func (v *visit) has(name string) bool { return v.get(name) != "" }

func (v *visit) number(name string) int {
	n, _ := strconv.ParseUint(v.get(name), 10, 31)
	return int(n)
}

func (v *visit) may(operation string) bool {
	return v.caller != nil && api.Permit(v.caller.Role, operation) == nil
}

// field gives a control what was sent for it, and what is wrong with that.
func (v *visit) field(c form.Control) *form.Control {
	if c.Value, c.Errors = cmp.Or(v.get(c.Name), c.Value), v.faults[c.Name]; c.Options != nil {
		c.Choose(c.Value)
	}
	return &c
}

func (v *visit) fields(controls ...form.Control) (filled []*form.Control) {
	for _, c := range controls {
		filled = append(filled, v.field(c))
	}
	return filled
}

// blame notes an error beside a field. It returns those that the person cannot mend there.
func (v *visit) blame(field string, err error) error {
	if err == nil || v.ctx.Err() != nil || errors.Is(err, fault.Unauthenticated) {
		return err
	}
	if v.faults == nil {
		v.faults = map[string][]string{}
	}
	v.status, v.faults[field] = api.StatusOf(err), append(v.faults[field], messagesOf(err)...)
	return nil
}

// refuse shows a page again, with an error beside a field.
func (v *visit) refuse(field string, err error, page func(*visit) error) error {
	if err := v.blame(field, err); err != nil {
		return err
	}
	return page(v)
}

func messagesOf(err error) (messages []string) {
	for _, d := range source.ErrorsIn(err) {
		if d.Line > 0 {
			d.Message = "line " + strconv.Itoa(d.Line) + ": " + d.Message
		}
		messages = append(messages, d.Message)
	}
	if messages == nil {
		return []string{err.Error()}
	}
	return messages
}

func (v *visit) fail(err error) {
	switch v.status = api.StatusOf(err); {
	case v.replied || v.ctx.Err() != nil:
	case errors.Is(err, fault.Unauthenticated):
		next := ""
		if v.Method == http.MethodGet && v.URL.Path != Root {
			next = v.URL.RequestURI()
		} else if v.URL.Path == link("build") {
			next = v.URL.Path
		}
		_ = v.goTo(link("sign-in", "next", next, "ended", v.Method == http.MethodPost && v.URL.Path != link("sign-out")))
	case v.show("failure", data{"Title": http.StatusText(v.status), "Messages": messagesOf(err)}) != nil:
		http.Error(v.w, err.Error(), v.status)
	}
}

// link returns the address of a page. It takes names and values in turns, and leaves out empty ones.
func link(path string, pairs ...any) string {
	return address(path, url.Values{}, pairs)
}

func address(path string, query url.Values, pairs []any) string {
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(text(pair[0]), text(pair[1]))
	}
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	return (&url.URL{Path: Root + path, RawQuery: query.Encode()}).String()
}

func (v *visit) goTo(address string) error {
	if v.job != nil {
		return v.job.send(map[string]any{"go": address})
	}
	v.status = http.StatusSeeOther
	http.Redirect(v.w, v.Request, address, v.status)
	return nil
}

func (v *visit) download(name, kind string, content []byte) error {
	v.w.Header().Set("Content-Type", kind)
	v.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	v.replied = true
	_, err := timed(v.w).Write(content)
	return err
}

// timed starts the time for a write. A reader who takes nothing must not hold a reply in memory for good.
func timed(w http.ResponseWriter) http.ResponseWriter {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(limit.BodyMaxWait))
	return w
}
