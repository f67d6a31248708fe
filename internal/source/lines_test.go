package source

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func listLines(r io.Reader) (got string) {
	for lines := NewLines(r, 20); ; {
		line, err := lines.Next()
		switch {
		case errors.Is(err, io.EOF):
			return got
		case errors.Is(err, ErrLineTooLong):
			got += fmt.Sprintf("%d:long ", lines.Number)
		case err != nil:
			return got + err.Error()
		default:
			got += fmt.Sprintf("%d:%s ", lines.Number, line)
		}
	}
}

func TestNextLine(t *testing.T) {
	full := strings.Repeat("x", 20)
	for _, c := range [][2]string{
		{"", ""},
		{"a\nb\r\nc\rd", "1:a 2:b 3:c 4:d "},
		{"\ufeffa\r\r\n\n \t\n b\n\n", "1:a 5: b "},
		{full + "\r\n" + full, "1:" + full + " 2:" + full + " "},
		{full + "x\na\n" + full + full + full + "\nb\n" + full + "x", "1:long 2:a 3:long 4:b 5:long "},
	} {
		for _, r := range []io.Reader{strings.NewReader(c[0]), iotest.OneByteReader(strings.NewReader(c[0])), iotest.DataErrReader(strings.NewReader(c[0]))} {
			if got := listLines(r); got != c[1] {
				t.Errorf("%q: got %q, want %q", c[0], got, c[1])
			}
		}
	}
}

func TestAFailedReadYieldsNoPartOfALine(t *testing.T) {
	if got := listLines(io.MultiReader(strings.NewReader("one\ntw"), iotest.ErrReader(errors.New("broken")))); got != "1:one broken" {
		t.Error(got)
	}
}

func TestNextReadsNoFurtherThanItsLine(t *testing.T) {
	for _, end := range []string{"\n", "\r", "\r\n"} {
		rest := strings.NewReader("two")
		line, err := NewLines(io.MultiReader(strings.NewReader("one"+end), rest), 20).Next()
		if string(line) != "one" || err != nil || rest.Len() != 3 {
			t.Errorf("%q: got %q, %v, with %d bytes unread", end, line, err, rest.Len())
		}
	}
}
