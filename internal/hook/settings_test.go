package hook

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/fault"
)

type site struct {
	*testing.T
	Dir
	Installation
}

func newSite(t *testing.T, settings string) *site {
	dir := t.TempDir()
	s := &site{t, Dir{filepath.Join(dir, "data")}, Installation{Client: Claude, Binary: "/bin/writ", Settings: filepath.Join(dir, "settings.json"), Route: Route{Workspace: "default"}}}
	s.put(settings)
	return s
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *site) put(text string) { s.must(os.WriteFile(s.Settings, []byte(text), 0o644)) }

func (s *site) text() string {
	data, err := os.ReadFile(s.Settings)
	s.must(err)
	return string(data)
}

func (s *site) install(wantChange bool) {
	s.Helper()
	changed, err := s.Install(s.Context(), s.Installation)
	s.must(err)
	settings, err := ReadSettings(s.Settings)
	s.must(err)
	if changed != wantChange || !settings.holds(s.Dir, &s.Installation) || len(settings.ours(Claude.moments()...)) != len(s.Client.moments()) {
		s.Fatalf("changed is %v, and the settings are\n%s", changed, s.text())
	}
}

func (s *site) uninstall() {
	s.Helper()
	_, err := s.Uninstall(s.Context(), s.Settings)
	s.must(err)
}

const theirs = `{"matcher": "Bash", "hooks": [{"type": "command", "command": "writ hook run"}]}`

func TestUninstallingGivesBackEveryByte(t *testing.T) {
	for _, before := range []string{
		"", " \n", "{}", "{ }\n", "\n{\n}\n", `{"model":"kept"}`, "\ufeff{\"a\": 1}",
		"{\n    \"z\": 1.50,\n    \"a\": [1e400, 9007199254740993,\"\\u00e9<\"]\n}\n",
		"{\r\n\t\"z\" : true\r\n}\r\n",
		`{"hooks":{}}`, "{\n  \"hooks\": {\n  },\n  \"z\": {}\n}", `{"hooks": {"PreToolUse": [ ], "Stop": []}}`,
		`{"hooks": {"PostToolUse": [], "PreToolUse": [` + theirs + `, null, {"hooks": 3}]}}`,
		"{\n  \"hooks\": {\n    \"PreToolUse\": [\n      " + theirs + "\n    ]\n  }\n}\n",
	} {
		for _, client := range []Client{Claude, Codex} {
			s := newSite(t, before)
			s.Client = client
			s.install(true)
			once := s.text()
			if s.install(false); s.text() != once {
				t.Errorf("installing again gave\n%s\nafter\n%s", s.text(), once)
			}
			if strings.Contains(before, "\r") && strings.Count(once, "\n") != strings.Count(once, "\r\n") {
				t.Errorf("the line endings are mixed: %q", once)
			}
			s.Binary = "/it's moved/w"
			s.install(true)
			if s.uninstall(); s.text() != before {
				t.Errorf("%q became %q", before, s.text())
			}
		}
	}
}

func TestEntriesTakeTheIndentationOfTheFile(t *testing.T) {
	s := newSite(t, "{\n\t\"model\": \"kept\"\n}\n")
	s.install(true)
	want := "{\n\t\"model\": \"kept\",\n\t\"hooks\": {\n\t\t\"PreToolUse\": [\n\t\t\t{\n\t\t\t\t\"matcher\": \"*\",\n\t\t\t\t\"hooks\": [\n\t\t\t\t\t{\n\t\t\t\t\t\t\"type\""
	if got := s.text(); !strings.HasPrefix(got, want) || !strings.HasSuffix(got, "\n\t\t\t}\n\t\t]\n\t}\n}\n") {
		t.Error(got)
	}
}

func TestLaterEditsOutlastTheHook(t *testing.T) {
	s := newSite(t, "")
	s.install(true)
	s.put(strings.Replace(strings.Replace(s.text(), `"hooks": [`, `"hooks": [{"command": "mine"},`, 1), "{", `{"model": 1,`, 1))
	s.install(false)
	s.uninstall()
	if got := strings.Join(strings.Fields(s.text()), ""); got != `{"model":1,"hooks":{"PreToolUse":[{"matcher":"*","hooks":[{"command":"mine"}]}]}}` {
		t.Error(got)
	}
}

func TestInstallingRepairsANarrowedEntry(t *testing.T) {
	s := newSite(t, "{}")
	s.install(true)
	s.put(strings.Replace(s.text(), `"*"`, `"Bash"`, 1))
	if s.checkEntry().OK {
		t.Error("an entry for one tool passes")
	}
	if s.install(true); strings.Contains(s.text(), "Bash") {
		t.Error(s.text())
	}
}

func (s *site) checkEntry() Check {
	return (&Hook{Installation: s.Installation, Dir: s.Dir}).checkEntry()
}

func TestALinkAndAModeAreKept(t *testing.T) {
	s := newSite(t, "{}")
	file := s.Settings
	s.Settings += ".link"
	s.must(errors.Join(os.Chmod(file, 0o640), os.Symlink(filepath.Base(file), s.Settings)))
	s.install(true)
	link, _ := os.Lstat(s.Settings)
	linked, _ := os.Stat(file)
	record, _ := os.Stat(s.path(installedName))
	if link.Mode()&fs.ModeSymlink == 0 || linked.Mode() != 0o640 || record.Mode() != 0o600 {
		t.Errorf("the link is %s, its file %s, and the record %s", link.Mode(), linked.Mode(), record.Mode())
	}

	s.uninstall()
	s.must(os.Remove(file))
	s.install(true)
	s.uninstall()
	if _, err := os.Stat(file); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a file that only the hook needed is left: %v", err)
	}
	_, err := os.Readlink(s.Settings)
	s.must(err)
}

func TestBadSettingsAreRefusedWithTheirLine(t *testing.T) {
	for _, text := range []string{"{\n\"a\": 1,}", "{\"a\": 1,\n\"a\": 2}", "{\n// no\n}", "\n[]", "{\n\"hooks\": []}", "{\"hooks\": {\n\"PreToolUse\": {}}}"} {
		s := newSite(t, text)
		if _, err := s.Install(t.Context(), s.Installation); !errors.Is(err, fault.Malformed) || !strings.Contains(err.Error(), "settings.json:2: ") || s.text() != text {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestEntriesAreKnownWhateverTheDataFolderIsCalled(t *testing.T) {
	s := newSite(t, "{}")
	settings, err := ReadSettings(s.Settings)
	s.must(err)
	if settings.add(s.entries(Dir{"/two\nlines"})); !settings.remove(Traces{}) || settings.text != "{}" {
		t.Errorf("the settings are %s", settings.text)
	}
}
