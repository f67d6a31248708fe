package hook

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// Settings are a client's file of hooks. Both clients give it this shape:
//
//	{"hooks": {"<moment>": [{"matcher": "*", "hooks": [<entry>]}]}}
type Settings struct {
	document
	path   string
	absent bool    // there is no file, or there is to be none
	blank  *string // the file's text, if it holds no JSON or is to hold none
}

// Traces are what uninstalling cannot tell from the settings: which of the parts that hold only
// Writ's entries were there before.
type Traces struct {
	Absent bool              `json:"absent,omitzero"`
	Blank  *string           `json:"blank,omitzero"`
	Empty  map[string]string `json:"empty,omitempty"` // the text of each empty object or list, by its key
}

type group struct {
	Matcher string  `json:"matcher"`
	Hooks   []entry `json:"hooks"`
}

// ReadSettings refuses a file that entries could not be added to. A missing or blank one is fine.
func ReadSettings(path string) (*Settings, error) {
	data, err := os.ReadFile(path)
	s := &Settings{path: path, absent: errors.Is(err, fs.ErrNotExist)}
	if err != nil && !s.absent {
		return nil, fmt.Errorf("cannot read the settings: %w", err)
	}
	body := strings.TrimPrefix(string(data), byteOrderMark)
	if strings.Trim(body, spaces) == "" {
		s.blank = new(string(data))
		s.set("{}\n")
		return s, nil
	}
	refuse := func(line int, why string) error {
		return fault.Malformed.Errorf("%s:%d: %s; correct the file, which was left as it is", path, line, why)
	}
	_, err = value.Parse([]byte(body), limit.DocumentMaxLevels)
	if invalid, ok := errors.AsType[*value.SyntaxError](err); ok {
		return nil, refuse(invalid.Line, invalid.Cause)
	}
	s.set(string(data))
	hooks := s.root.get("hooks")
	if s.root.kind != '{' {
		return nil, refuse(s.line(s.root), "the settings must be an object")
	} else if hooks != nil && hooks.kind != '{' {
		return nil, refuse(s.line(hooks), "hooks must be an object")
	}
	for _, moment := range Claude.moments() {
		if groups := hooks.get(moment); groups != nil && groups.kind != '[' {
			return nil, refuse(s.line(groups), moment+" must be a list")
		}
	}
	return s, nil
}

func (s *Settings) write() error {
	switch {
	case s.absent:
		return os.Remove(target(s.path))
	case s.blank != nil:
		return replace(s.path, []byte(*s.blank))
	}
	return replace(s.path, []byte(s.text))
}

func (s *Settings) traces() Traces {
	t, hooks := Traces{Absent: s.absent, Blank: s.blank}, s.root.get("hooks")
	for _, n := range []*node{s.root, hooks, hooks.get(beforeTool), hooks.get(afterTool), hooks.get(afterFailure)} {
		if n != nil && len(n.children) == 0 {
			if t.Empty == nil {
				t.Empty = map[string]string{}
			}
			t.Empty[n.key] = s.text[n.begin:n.end]
		}
	}
	return t
}

// ours returns Writ's entries for these moments.
func (s *Settings) ours(moments ...string) (found []*node) {
	for _, moment := range moments {
		for _, g := range s.root.get("hooks").get(moment).items() {
			for _, e := range g.get("hooks").items() {
				if command := e.get("command"); command != nil && ourCommand().MatchString(command.text) {
					found = append(found, e)
				}
			}
		}
	}
	return found
}

func (s *Settings) hasEntries() bool { return len(s.ours(Claude.moments()...)) > 0 }

func forEveryTool(e *node) bool {
	matcher := e.parent.parent.get("matcher")
	return matcher == nil || matcher.text == "" || matcher.text == "*"
}

// holds reports whether the settings have an installation's entries, and no others of Writ's.
func (s *Settings) holds(d Dir, in *Installation) bool {
	trial := *s
	return !trial.add(in.entries(d))
}

// disabled reports whether the settings turn every hook off.
func (s *Settings) disabled() bool {
	off := s.root.get("disableAllHooks")
	return off != nil && off.kind == 't'
}

// add leaves an entry where it stands if it can, since Codex ties its trust in each hook to its place.
func (s *Settings) add(entries []entry) (changed bool) {
	before := s.text
	for _, moment := range Claude.moments() {
		i := slices.IndexFunc(entries, func(e entry) bool { return e.moment == moment })
		for old := s.ours(moment); len(old) > 1 || len(old) == 1 && (i < 0 || !forEveryTool(old[0])); old = s.ours(moment) {
			s.takeOut(old[len(old)-1], nil)
		}
		if i < 0 {
			continue
		}
		hooks, added := s.root.get("hooks"), group{"*", entries[i : i+1]}
		switch old := s.ours(moment); {
		case len(old) > 0 && old[0].get("command").text == entries[i].Command:
		case len(old) > 0:
			s.splice(old[0].begin, old[0].end, s.render(entries[i], s.gap(old[0])))
		case hooks == nil:
			s.append(s.root, "hooks", map[string][]group{moment: {added}})
		case hooks.get(moment) == nil:
			s.append(hooks, moment, []group{added})
		default:
			s.append(hooks.get(moment), "", added)
		}
	}
	s.absent, s.blank = false, nil
	return s.text != before
}

func (s *Settings) remove(before Traces) (changed bool) {
	for ; s.hasEntries(); changed = true {
		s.takeOut(s.ours(Claude.moments()...)[0], before.Empty)
	}
	if changed && len(s.root.children) == 0 {
		s.absent, s.blank = before.Absent, before.Blank
	}
	return changed
}

// takeOut removes an entry, and whatever was there only to hold it.
func (s *Settings) takeOut(n *node, wasEmpty map[string]string) {
	if len(n.parent.children) == 1 {
		n = n.parent.parent // its group
	}
	for ; len(n.parent.children) == 1; n = n.parent {
		if text, was := wasEmpty[n.parent.key]; was {
			s.splice(n.parent.begin, n.parent.end, text)
			return
		} else if n.parent == s.root {
			s.splice(s.root.begin, s.root.end, "{}")
			return
		}
	}
	s.cut(n)
}
