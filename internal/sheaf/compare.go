package sheaf

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
)

// A Comparer holds a file against what is written to it. A write never fails: Close has the verdict.
type Comparer struct {
	name    string
	file    fs.File
	content *bufio.Reader
	line    int64
	failure error
}

// Compare returns one for a file that the export must have.
func Compare(folder fs.FS, name string) *Comparer {
	c := &Comparer{name: name, line: 1}
	if c.file, c.failure = Open(folder, name); c.failure == nil {
		c.content = bufio.NewReaderSize(c.file, BufferBytes)
	}
	return c
}

func (c *Comparer) Write(p []byte) (int, error) {
	for due := p; len(due) > 0 && c.failure == nil; {
		n := min(len(due), BufferBytes)
		found, err := c.content.Peek(n)
		if !bytes.Equal(found, due[:n]) {
			for n = 0; n < len(found) && found[n] == due[n]; {
				n++
			}
			c.line += int64(bytes.Count(due[:n], []byte("\n")))
			c.differ(err)
			break
		}
		c.line += int64(bytes.Count(due[:n], []byte("\n")))
		_, _ = c.content.Discard(n)
		due = due[n:]
	}
	return len(p), nil
}

func (c *Comparer) differ(err error) {
	if c.failure = fmt.Errorf("reading %s: %w", c.name, err); err == nil || errors.Is(err, io.EOF) {
		c.failure = fmt.Errorf("%s disagrees with the sealed lines, from its line %d on: it was changed, or saved again by another program", c.name, c.line)
	}
}

// Close fails unless the file holds exactly what was written.
func (c *Comparer) Close() error {
	if c.content == nil {
		return c.failure
	}
	if _, err := c.content.Peek(1); c.failure == nil && !errors.Is(err, io.EOF) {
		c.differ(err)
	}
	return errors.Join(c.failure, c.file.Close())
}
