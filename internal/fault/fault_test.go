package fault

import (
	"errors"
	"fmt"
	"io"
	"testing"
)

func TestOf(t *testing.T) {
	for _, c := range []struct {
		err  error
		want Code
	}{
		{NotFound.Errorf("no"), NotFound},
		{fmt.Errorf("reading: %w", TooLarge.Errorf("no")), TooLarge},
		{Stopped.Errorf("stopped: %w", Malformed.Errorf("no")), Stopped},
		{io.EOF, Unavailable},
	} {
		if got := Of(c.err); got != c.want {
			t.Errorf("%q has the code %s, want %s", c.err, got, c.want)
		}
	}
}

func TestACodeLeavesTheMessageAndTheCause(t *testing.T) {
	err := Invalid.Errorf("line %d: %w", 3, io.EOF)
	if err.Error() != "line 3: EOF" || !errors.Is(err, io.EOF) || !errors.Is(err, Invalid) || errors.Is(err, Malformed) {
		t.Errorf("the error is %#v", err)
	}
}
