package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"
)

// Lines reads text whose lines end in LF, CR LF or CR, and gives them all an LF. It never waits for
// input beyond the line that it returns, so it can serve a pipe.
type Lines struct {
	*bufio.Reader
	Number int // of the line that Next returned last
}

// ErrLineTooLong is a line past the limit. The next line can still be read.
var ErrLineTooLong = errors.New("the line is too long")

// NewLines reads r, as Text does, in lines of at most maxBytes.
func NewLines(r io.Reader, maxBytes int) *Lines {
	return &Lines{Reader: bufio.NewReaderSize(&lineEnds{r: Text(r)}, maxBytes+1)}
}

// Next returns the next line that is not blank, without its end, or io.EOF. The line is good until
// the next read.
func (l *Lines) Next() ([]byte, error) {
	for {
		line, err := l.ReadSlice('\n')
		l.Number++
		tooLong := false
		for errors.Is(err, bufio.ErrBufferFull) {
			tooLong = true
			_, err = l.ReadSlice('\n')
		}
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return nil, err
		case tooLong || err != nil && len(line) == l.Size():
			return nil, ErrLineTooLong
		case len(bytes.TrimSpace(line)) > 0:
			return bytes.TrimSuffix(line, []byte("\n")), nil
		case err != nil:
			return nil, err
		}
	}
}

type lineEnds struct {
	r       io.Reader
	afterCR bool
}

func (l *lineEnds) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	kept := p[:0]
	for _, c := range p[:n] {
		if c == '\r' {
			kept = append(kept, '\n')
		} else if c != '\n' || !l.afterCR {
			kept = append(kept, c)
		}
		l.afterCR = c == '\r'
	}
	return len(kept), err
}
