package cli

import (
	"strings"
	"testing"
)

type panickingReader struct{}

func (panickingReader) Read([]byte) (int, error) { panic("out of order") }

func TestAPanicInTheHookBlocksWithAReason(t *testing.T) {
	var out, said strings.Builder
	home := t.TempDir()
	getenv := func(name string) string { return map[string]string{"HOME": home}[name] }
	status := Run(t.Context(), []string{"hook", "run"}, Env{Stdin: panickingReader{}, Stdout: &out, Stderr: &said, Getenv: getenv})
	if status != exitCannot || out.Len() > 0 || said.String() != "writ: the hook crashed: out of order\n" {
		t.Errorf("exit %d: %s%s", status, &out, &said)
	}
}
