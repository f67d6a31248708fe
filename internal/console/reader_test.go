package console_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/writ-ledger/writ/internal/servetest"
)

const examples = "../../examples/"

// A reader is a browser that runs no script.
type reader struct {
	*testing.T
	*servetest.Server
	client http.Client
	key    string
}

// A page is one reply.
type page struct {
	*http.Response
	reader *reader
	body   string
	root   *html.Node
}

func stranger(t *testing.T, s *servetest.Server) *reader {
	r := &reader{T: t, Server: s}
	r.client.Jar, _ = cookiejar.New(nil)
	return r
}

func signedIn(t *testing.T, s *servetest.Server, role, name string) *reader {
	t.Helper()
	r := stranger(t, s)
	r.key = strings.TrimSpace(s.Run("", "keys", "create", "--role", role, "--name", name))
	r.open("").press("Sign in", "API key", r.key).shows("Sign out")
	return r
}

func (r *reader) send(method, address string, fields url.Values, headers ...string) *page {
	r.Helper()
	request, err := http.NewRequestWithContext(r.Context(), method, r.URL+address, strings.NewReader(fields.Encode()))
	if err != nil {
		r.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := r.client.Do(request)
	if err != nil {
		r.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		r.Fatal(err)
	}
	root, _ := html.Parse(strings.NewReader(string(body)))
	return &page{response, r, string(body), root}
}

func (r *reader) open(path string) *page {
	r.Helper()
	return r.send(http.MethodGet, "/console/"+path, nil)
}

// decide returns the answer's fields.
func (r *reader) decide(call string) (answer map[string]any) {
	r.Helper()
	if err := json.Unmarshal([]byte(r.Server.Run(call, "decide")), &answer); err != nil {
		r.Fatal(err)
	}
	return answer
}

func attribute(n *html.Node, name string) (string, bool) {
	i := slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
	if i < 0 {
		return "", false
	}
	return n.Attr[i].Val, true
}

func valueOf(n *html.Node, name string) string {
	text, _ := attribute(n, name)
	return text
}

func elements(root *html.Node, tags ...string) (found []*html.Node) {
	for n := range root.Descendants() {
		if n.Type == html.ElementNode && (tags == nil || slices.Contains(tags, n.Data)) {
			found = append(found, n)
		}
	}
	return found
}

func rawText(root *html.Node) string {
	var text strings.Builder
	for n := range root.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return text.String()
}

func textOf(root *html.Node) string { return strings.Join(strings.Fields(rawText(root)), " ") }

func (p *page) shows(texts ...string) *page {
	p.reader.Helper()
	for _, text := range texts {
		if !strings.Contains(textOf(p.root), text) {
			p.reader.Fatalf("%s (%s) lacks %q:\n%s", p.Request.URL, p.Status, text, textOf(p.root))
		}
	}
	return p
}

func (p *page) lacks(text string) *page {
	p.reader.Helper()
	if strings.Contains(textOf(p.root), text) {
		p.reader.Fatalf("%s shows %q:\n%s", p.Request.URL, text, textOf(p.root))
	}
	return p
}

func (p *page) named(tag, text string) *html.Node {
	p.reader.Helper()
	for _, n := range elements(p.root, tag) {
		if strings.HasPrefix(textOf(n), text) {
			return n
		}
	}
	p.reader.Fatalf("%s has no %s %q:\n%s", p.Request.URL, tag, text, textOf(p.root))
	return nil
}

func (p *page) byID(id string) *html.Node {
	all := elements(p.root)
	return all[slices.IndexFunc(all, func(n *html.Node) bool { return valueOf(n, "id") == id })]
}

func (p *page) follow(text string) *page {
	p.reader.Helper()
	return p.reader.send(http.MethodGet, valueOf(p.named("a", text), "href"), nil)
}

// field returns the last one with that label, which is that of the newest rule.
func (p *page) field(within *html.Node, label string) *html.Node {
	p.reader.Helper()
	for _, n := range slices.Backward(elements(within, "label")) {
		if textOf(n) == label {
			return p.byID(valueOf(n, "for"))
		}
	}
	p.reader.Fatalf("%s has no field %q:\n%s", p.Request.URL, label, textOf(within))
	return nil
}

// faults checks what is said beside a field.
func (p *page) faults(label, message string) *page {
	p.reader.Helper()
	field := p.field(p.root, label)
	if said := textOf(p.byID(valueOf(field, "aria-describedby"))); valueOf(field, "aria-invalid") != "true" || !strings.Contains(said, message) {
		p.reader.Fatalf("beside %q stands %q, and no error with %q:\n%s", label, said, message, textOf(p.root))
	}
	return p
}

func fieldsIn(form *html.Node) url.Values {
	fields := url.Values{}
	for _, n := range elements(form, "input", "textarea", "option") {
		_, checked := attribute(n, "checked")
		_, selected := attribute(n, "selected")
		switch name, value := valueOf(n, "name"), valueOf(n, "value"); {
		case n.Data == "textarea":
			fields.Add(name, strings.ReplaceAll(rawText(n), "\n", "\r\n"))
		case selected:
			fields.Add(valueOf(n.Parent, "name"), value)
		case checked && value == "":
			fields.Add(name, "on")
		case checked || n.Data == "input" && valueOf(n, "type") != "checkbox":
			fields.Add(name, value)
		}
	}
	return fields
}

// press takes labels and values in turns, and sends the button's form.
func (p *page) press(text string, entries ...string) *page {
	p.reader.Helper()
	button := p.named("button", text)
	form := button
	if id, ok := attribute(button, "form"); ok {
		form = p.byID(id)
	}
	for form.Data != "form" {
		form = form.Parent
	}
	fields, action := fieldsIn(form), valueOf(form, "action")
	for pair := range slices.Chunk(entries, 2) {
		fields.Set(valueOf(p.field(form, pair[0]), "name"), pair[1])
	}
	if name, ok := attribute(button, "name"); ok {
		fields.Add(name, valueOf(button, "value"))
	}
	if other, ok := attribute(button, "formaction"); ok {
		action = other
	}
	if valueOf(form, "method") != "post" {
		return p.reader.send(http.MethodGet, action+"?"+fields.Encode(), nil)
	}
	return p.reader.send(http.MethodPost, action, fields)
}

// crawl opens every page that links lead to, but only a few with the same path and parameters.
func (r *reader) crawl(visit func(*page)) {
	r.Helper()
	seen, shapes := map[string]bool{}, map[string]int{}
	for queue := []string{"/console/"}; len(queue) > 0; queue = queue[1:] {
		p := r.send(http.MethodGet, queue[0], nil)
		if p.StatusCode != http.StatusOK {
			r.Fatalf("a link leads to %s, which gives %s:\n%s", queue[0], p.Status, textOf(p.root))
		} else if !strings.HasPrefix(p.Header.Get("Content-Type"), "text/html") {
			continue
		}
		visit(p)
		for _, a := range elements(p.root, "a") {
			to, _, _ := strings.Cut(valueOf(a, "href"), "#")
			if shape := strings.Map(letters, to); to != "" && !seen[to] && shapes[shape] < 4 {
				seen[to], queue = true, append(queue, to)
				shapes[shape]++
			}
		}
	}
}

func letters(r rune) rune {
	if 'a' <= r && r <= 'z' {
		return r
	}
	return -1
}
