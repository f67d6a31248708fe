package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) path(name string) string {
	if a.dir == "" || filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(a.dir, name)
}

// open takes "-" for standard input. The size is -1 if it is not known.
func (a *app) open(name string) (file io.ReadCloser, size int64, err error) {
	if name == "-" {
		return io.NopCloser(a.Stdin), -1, nil
	}
	info, err := os.Stat(a.path(name))
	if err == nil && info.IsDir() {
		err = errors.New("it is a folder")
	}
	if err == nil {
		file, err = os.Open(a.path(name))
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, 0, fmt.Errorf("cannot read %s: %w", name, err)
	}
	if !info.Mode().IsRegular() {
		return file, -1, nil
	}
	return file, info.Size(), nil
}

// label is how diagnostics name a file.
func label(name string) string {
	if name == "-" {
		return "stdin"
	}
	return filepath.ToSlash(strings.ToValidUTF8(name, "?"))
}

// document reads a file that a person wrote. code is how its route refuses one that is not text.
func (a *app) document(name string, code fault.Code) (workspace.Document, error) {
	return a.documentUpTo(limit.DocumentMaxBytes, name, code)
}

func (a *app) documentUpTo(maxBytes int, name string, code fault.Code) (workspace.Document, error) {
	file, _, err := a.open(name)
	if err != nil {
		return workspace.Document{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(source.Text(file), int64(maxBytes)+1))
	if err != nil {
		return workspace.Document{}, fmt.Errorf("cannot read %s: %w", name, err)
	}
	if len(data) > maxBytes {
		return workspace.Document{}, fault.TooLarge.Errorf("%s is larger than the limit of %d MiB for any file of this kind", name, maxBytes/limit.MiB)
	}
	report := &source.Report{File: label(name)}
	report.CheckText(data)
	return workspace.Document{Source: string(data), Name: report.File}, report.Err(code)
}

func (a *app) draft(name string) (workspace.Draft, error) {
	document, err := a.document(name, fault.Invalid)
	if err != nil {
		return workspace.Draft{}, err
	}
	packs, err := a.packs(filepath.Dir(name), source.Parse(name, []byte(document.Source), new(source.Report)))
	return workspace.Draft{Document: document, Packs: packs}, err
}

// packs reads those that the mandates in dir name, or all for a charter with a hook. The others are
// only listed, for "did you mean".
func (a *app) packs(dir string, mandates ...*value.Value) (evaluator.Packs, error) {
	named, hooks := bundle.PacksNamed(mandates...), slices.ContainsFunc(mandates, bundle.HasHooks)
	if len(named) == 0 && !hooks {
		return nil, nil
	}
	entries, err := os.ReadDir(a.path(filepath.Join(dir, bundle.PacksFolder)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the packs: %w", err)
	}
	packs, bytes := evaluator.Packs{}, 0
	for _, entry := range entries {
		name, at := entry.Name(), filepath.Join(dir, bundle.PacksFolder, entry.Name())
		stem := strings.TrimSuffix(name, filepath.Ext(name))
		if i := slices.IndexFunc(named, func(pack string) bool {
			return strings.EqualFold(pack, name) || strings.EqualFold(pack, stem) && bundle.IsDocument(name)
		}); i >= 0 && (!a.isFolder(at) || !slices.Contains(named, name)) {
			return nil, fault.Invalid.Errorf("%s would be passed over: the pack %s is the folder of exactly that name, with its files inside", label(at), value.Quote(named[i]))
		}
		if !a.isFolder(at) || name == bundle.DraftsFolder || !utf8.ValidString(name) {
			continue
		}
		if packs[name] = nil; !hooks && !slices.Contains(named, name) {
			continue
		}
		folder, problems, err := a.folder(at)
		if err = withProblems(err, problems); err != nil {
			return nil, err
		}
		for _, text := range folder.Files {
			bytes += len(text)
		}
		if packs[name] = folder.Files; bytes > len(mandates)*limit.PolicyMaxBytes {
			return nil, fault.TooLarge.Errorf("with the pack %s, the policy passes the limit of %d MiB", value.Quote(name), limit.PolicyMaxBytes/limit.MiB)
		}
	}
	return packs, nil
}

// drafts also reads the file of tools, if one is named.
func (a *app) drafts(names []string, tools string) (drafts []workspace.Draft, toolFile *workspace.Document, err error) {
	for _, name := range names {
		draft, err := a.draft(name)
		if err != nil {
			return nil, nil, err
		}
		drafts = append(drafts, draft)
	}
	if tools != "" {
		toolFile = new(workspace.Document)
		*toolFile, err = a.document(tools, fault.Malformed)
	}
	return drafts, toolFile, err
}

func (a *app) isFolder(name string) bool {
	info, err := os.Stat(a.path(name))
	return name != "-" && err == nil && info.IsDir()
}

// checkOut keeps --out from replacing a file that the command reads. Any of the names may be empty.
func (a *app) checkOut(out string, read ...string) error {
	written, _ := os.Stat(a.path(out))
	for _, name := range read {
		if info, _ := os.Stat(a.path(name)); name != "" && os.SameFile(info, written) {
			return usagef("--out names a file that is to be read")
		}
	}
	return nil
}

// folder follows no link out of the folder: in a pull request, a stranger may have made it.
func (a *app) folder(name string) (*bundle.Folder, []source.Diagnostic, error) {
	root, err := os.OpenRoot(a.path(name))
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return nil, nil, fmt.Errorf("cannot read the folder %s: %w", name, err)
	}
	defer root.Close()
	return bundle.Load(root.FS(), label(filepath.Clean(name)))
}

// withProblems joins the errors of the files that could not be sent to those of the others.
func withProblems(err error, problems []source.Diagnostic) error {
	if len(problems) == 0 {
		return err
	}
	if err != nil {
		problems = bundle.Merge(problems, failureOf(err).Errors)
	}
	return (&source.Report{Errors: problems}).Err(fault.Invalid)
}
