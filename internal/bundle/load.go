package bundle

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
)

// Load gathers the YAML and JSON files outside dot-folders and _drafts. It also returns an error
// for each file that it cannot gather, and for each other file that looks like a policy.
func Load(root fs.FS, name string) (*Folder, []source.Diagnostic, error) {
	folder, entries := &Folder{Name: name, Files: map[string]string{}}, 0
	var problems []source.Diagnostic
	err := fs.WalkDir(root, ".", func(at string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("cannot read %s: %w", path.Join(name, at), cause(err))
		}
		if entries++; entries > limit.FolderMaxEntries {
			return fault.TooLarge.Errorf("%s has more than the limit of %d entries: check its path", name, limit.FolderMaxEntries)
		}
		if entry.IsDir() && at != "." && (hidden(at) || entry.Name() == DraftsFolder) {
			return fs.SkipDir
		} else if entry.IsDir() {
			return nil
		}
		report := &source.Report{File: strings.ToValidUTF8(path.Join(name, at), "?")}
		text, wanted := gather(root, at, report)
		if problems = Merge(problems, report.Errors); !wanted {
			return nil
		}
		folder.Files[strings.ToValidUTF8(at, "?")] = string(text)
		return folder.checkSize()
	})
	return folder, problems, err
}

func hidden(name string) bool { return path.Base(name)[0] == '.' }

// IsDocument reports whether a file of that name is read.
func IsDocument(name string) bool {
	return !hidden(name) && hasExtension(name, ".yaml", ".yml", ".json")
}

func hasExtension(name string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(path.Ext(name)))
}

// A rule's verdict, or the setting that needs no rule. It is not parsed, so that a policy with a
// mistake in it is found too.
var policyMark = lazy.Regexp(`(?i)\b(decision|on_fail|unknown_agent|unknown_tool)["']?\s*:\s*["']?(block|escalate|allow)\b|\bcharter_dsl["']?\s*:`)

func gather(root fs.FS, name string, report *source.Report) (text []byte, wanted bool) {
	wanted = IsDocument(name)
	if hasExtension(name, ".md", ".markdown", ".rst", ".adoc", ".jsonl", ".ndjson", ".csv") { // prose quotes rules, and past calls have verdicts
		return nil, false
	}
	if isEditorsCopy(root, name) {
		return nil, false
	}
	text, err := readFile(root, name)
	switch {
	case err != nil && !hidden(name):
		report.ErrorAt(1, "unreadable", "cannot read it: %s", cause(err))
	case !wanted:
		if at := policyMark().FindIndex(text); at != nil {
			report.ErrorAt(strings.Count(string(text[:at[0]]), "\n")+1, "misplaced", "this looks like a policy, but only files named *.yaml, *.yml or *.json, with no dot in front, are applied: rename it, or move it to a dot-folder")
		}
	case len(text) > limit.DocumentMaxBytes:
		report.ErrorAt(1, "too_large", "the file is larger than the limit of %d MiB", limit.DocumentMaxBytes/limit.MiB)
	default:
		return text, report.CheckText(text)
	}
	return nil, false
}

// isEditorsCopy finds a swap file, or the backup of a file that is still there.
func isEditorsCopy(root fs.FS, name string) bool {
	if original, isBackup := strings.CutSuffix(name, "~"); isBackup {
		_, err := fs.Stat(root, original)
		return err == nil
	}
	return hidden(name) && hasExtension(name, ".swp", ".swo")
}

// readFile stops just past the limit.
func readFile(root fs.FS, name string) ([]byte, error) {
	switch info, err := fs.Stat(root, name); {
	case err != nil:
		return nil, err
	case info.IsDir():
		return nil, errors.New("a link to a folder is not followed")
	case !info.Mode().IsRegular():
		return nil, errors.New("it is no ordinary file")
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(source.Text(file), limit.DocumentMaxBytes+1))
}

func cause(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}
