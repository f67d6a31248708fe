package report

import (
	"crypto/sha256"
	"encoding/base64"
	"strings"

	"github.com/writ-ledger/writ/events"
)

// A page is report.html in the making.
type page struct {
	Scope
	out []byte
}

func (p *page) line(format html, args ...any) {
	p.out = append(append(p.out, h(format, args...)...), '\n')
}

// period returns the part of the window that the folder vouches for.
func (s *Scope) period() (from, to events.Time) {
	from, to = s.From, s.To
	if s.fromLogStart() {
		from = s.Start
	}
	if s.toLogEnd() {
		to = s.End
	}
	return from, to
}

func (s *Scope) fromLogStart() bool { return s.From == 0 || s.Start >= s.From }

func (s *Scope) toLogEnd() bool { return s.To == 0 || s.ReachesEnd }

// missesLog reports whether the window lies wholly before the log's first event or after its last.
func (s *Scope) missesLog() bool {
	return s.To != 0 && s.Start >= s.To && s.fromLogStart() || s.From != 0 && s.End < s.From && s.toLogEnd()
}

// days names the period's first and last days.
func (s *Scope) days() html {
	from, to := s.period()
	if s.missesLog() {
		return "A period outside the log"
	} else if !s.toLogEnd() {
		to--
	}
	first, last := date(from, "2 January 2006"), date(to, "2 January 2006")
	return either(first == last, first, first+" to "+last)
}

func (p *page) head() {
	sum := sha256.Sum256([]byte(style))
	p.line(`<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-{}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Writ report: {}</title>
<style>{}</style>
</head>
<body>
<header>
<p class="brand"><b>Writ</b> Report on the actions of AI agents</p>
<h1>{}</h1>`, html(base64.StdEncoding.EncodeToString(sum[:])), p.days(), html(style), p.days())
	p.line(`<p class="lead">Workspace <b>{}</b> · {} · All times are UTC</p>`,
		p.Workspace, either(p.AgentID == "", "All agents", h("Agent <b>{}</b> only", p.AgentID)))
	p.line(`<nav aria-label="Sections"><a href="#summary">Summary</a> <a href="#policies">Policies</a> <a href="#decisions">Decisions</a> <a href="#rules">Rules</a> <a href="#escalations">Escalations</a> <a href="#break-glass">Break-glass</a> <a href="#imports">Imports</a> <a href="#log">Keys and clock</a> <a href="#verify">How to verify</a></nav>
</header>
<main>`)
}

func (p *page) foot() {
	p.line("</main>\n<footer>Report format {}. Made from sealed events alone, so it shows no argument of any call.</footer>\n</body>\n</html>", Format)
}

func (p *page) section(id, title html) { p.line(`<h2 id="{}">{}</h2>`, id, title) }

func (p *page) say(format html, args ...any) { p.line("<p>"+format+"</p>", args...) }

func (p *page) none(sentence html) { p.line(`<p class="none">{}</p>`, sentence) }

func (p *page) notice(format html, args ...any) { p.line(`<p class="notice">`+format+"</p>", args...) }

// cut owns up to rows that are left out, if any are.
func (p *page) cut(n int64, noun, where html) {
	if n > 0 {
		p.notice("This list is cut: it leaves out {}. The totals cover them all. {}", count(n, noun), where)
	}
}

const inEvents html = "Every event is in <code>events.jsonl</code>."

func (p *page) inCSV() html {
	return either(p.CSV, "<code>decisions.csv</code> has a row for every call.",
		"Every call is in <code>events.jsonl</code>, and an export with CSV has a row for each.")
}

func fact(term, definition html) html {
	return when(definition != "", h("<dt>{}</dt><dd>{}</dd>\n", term, definition))
}

func facts(all ...html) html {
	rows := join("", all...)
	return when(rows != "", "<dl>\n"+rows+"</dl>")
}

func tile(label html, n int64, note html) html {
	return h("<li><span>{}</span><b>{}</b>{}</li>\n", label, n, small(note))
}

func (p *page) tiles(all ...html) { p.line("<ul class=\"tiles\">\n{}</ul>", join("", all...)) }

func tag(class, words html) html { return h(`<span class="tag {}">{}</span>`, class, words) }

// A grid is a table. On a narrow screen its rows are stacked, so each cell carries its heading.
type grid struct {
	class    html
	headings []html // one that begins with # is over numbers
	rows     []html
}

func newGrid(class html, headings ...html) *grid { return &grid{class: class, headings: headings} }

func (g *grid) column(i int) (heading, class html) {
	text, numeric := strings.CutPrefix(string(g.headings[i]), "#")
	return html(text), when(numeric, ` class="n"`)
}

// row returns the size of what it has added.
func (g *grid) row(cells ...html) int {
	row := html("<tr>")
	for i, cell := range cells {
		heading, class := g.column(i)
		row += h(`<td{} data-label="{}">{}</td>`, class, heading, cell)
	}
	g.rows = append(g.rows, row+"</tr>\n")
	return len(row)
}

func (g *grid) html() html {
	var head html
	for i := range g.headings {
		heading, class := g.column(i)
		head += h(`<th{} scope="col">{}</th>`, class, heading)
	}
	return when(len(g.rows) > 0, h("<table class=\"{}\">\n<thead><tr>{}</tr></thead>\n<tbody>\n{}</tbody>\n</table>", g.class, head, join("", g.rows...)))
}

// grid writes nothing, not even the title, if there is no row.
func (p *page) grid(title html, g *grid) {
	if len(g.rows) > 0 {
		p.line("{}{}", when(title != "", "<h3>"+title+"</h3>\n"), g.html())
	}
}
