package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func FuzzLinesDoNotDependOnHowTheyArrive(f *testing.F) {
	for _, seed := range []string{"a\r\nb\rc\n\n \nd", "\xef\xbb\xbfa\n", "\xff\xfea\x00\r\x00\n\x00b\x00", strings.Repeat("x", 33) + "\r\n" + strings.Repeat("y", 32)} {
		f.Add([]byte(seed))
	}
	const maxBytes = 32
	f.Fuzz(func(t *testing.T, data []byte) {
		read := func(r io.Reader) (all []string) {
			for lines := NewLines(r, maxBytes); ; {
				line, err := lines.Next()
				if err != nil && !errors.Is(err, ErrLineTooLong) {
					return all
				} else if len(line) > maxBytes || bytes.ContainsAny(line, "\r\n") {
					t.Fatalf("line %d is %q", lines.Number, line)
				}
				all = append(all, fmt.Sprintf("%d %q %v", lines.Number, line, err))
			}
		}
		if whole, dripped := read(bytes.NewReader(data)), read(iotest.OneByteReader(bytes.NewReader(data))); !slices.Equal(whole, dripped) {
			t.Fatalf("at once: %v\nbyte by byte: %v", whole, dripped)
		}
	})
}
