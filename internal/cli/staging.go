package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/internal/sheaf"
	"github.com/writ-ledger/writ/vault"
)

const incomplete = "incomplete"

// A staging is an export on its way to a folder. A crash leaves the files in a subfolder that says it is
// incomplete, or else leaves the folder without its manifest, and then it does not verify.
type staging struct {
	out      string
	isNew    bool
	names    []string // of the files so far
	file     *os.File // the last of those
	buffered *bufio.Writer
}

// newStaging makes nothing yet, so that a refusal leaves no folder behind.
func newStaging(out string) (*staging, error) {
	_, err := os.Stat(out) // on Windows, ReadDir takes a file for a missing folder
	isNew := errors.Is(err, fs.ErrNotExist)
	if entries, err := os.ReadDir(out); len(entries) > 0 || err != nil && !isNew {
		return nil, fmt.Errorf("%s is in the way: export to a folder that is new or empty", out)
	}
	return &staging{out: out, isNew: isNew}, nil
}

func (s *staging) path(name string) string { return filepath.Join(s.out, incomplete, name) }

// create ends the file before.
func (s *staging) create(name string) (_ io.Writer, err error) {
	switch {
	case !slices.Contains(sheaf.Names, name):
		return nil, errors.New("it holds a file that this version of Writ does not know")
	case s.names != nil:
		err = s.endFile()
	default:
		if err = os.MkdirAll(s.out, 0o700); err == nil { // it will hold arguments
			err = os.Mkdir(s.path(""), 0o700)
		}
	}
	if err != nil {
		return nil, err
	}
	s.names = append(s.names, name)
	s.file, err = os.OpenFile(s.path(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	s.buffered = bufio.NewWriterSize(s.file, sheaf.BufferBytes)
	return struct{ io.Writer }{s.buffered}, err // without ReadFrom, which would pass the buffer by
}

func (s *staging) endFile() error {
	return errors.Join(s.buffered.Flush(), s.file.Sync(), s.file.Close())
}

// finish moves the files in their order, which ends with the manifest.
func (s *staging) finish() (summary *vault.Summary, err error) {
	var listing []byte
	if err = s.endFile(); err == nil {
		listing, err = os.ReadFile(s.path(sheaf.Manifest))
	}
	if err == nil {
		err = json.Unmarshal(listing, &summary)
	}
	for i := 0; err == nil && i < len(s.names); i++ {
		err = os.Rename(s.path(s.names[i]), filepath.Join(s.out, s.names[i]))
	}
	if err != nil {
		return nil, err
	}
	s.names = nil
	return summary, os.Remove(s.path(""))
}

// clear removes all that it has made, unless it has finished.
func (s *staging) clear() {
	if s.names == nil {
		return
	}
	_, _ = s.file.Close(), os.RemoveAll(s.path(""))
	for _, name := range s.names {
		_ = os.Remove(filepath.Join(s.out, name))
	}
	if s.isNew {
		_ = os.Remove(s.out)
	}
}
