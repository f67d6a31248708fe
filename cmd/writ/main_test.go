package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts the test binary on the PATH as writ.
func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"writ": main}) }

// quickExit spares each process the race detector's second of waiting.
const quickExit = "GORACE=atexit_sleep_ms=0"

// writCommand gives a process its data folder and none of the user's own settings.
func writCommand(data string, args ...string) *exec.Cmd {
	cmd := exec.Command("writ", args...)
	cmd.Env = []string{"WRIT_DATA=" + data, "TMPDIR=" + os.TempDir(), "GOCOVERDIR=" + os.Getenv("GOCOVERDIR"), quickExit}
	return cmd
}

func exitStatus(err error) int {
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		return exited.ExitCode()
	} else if err != nil {
		return -1
	}
	return 0
}

// A serverProcess is `writ serve` on a port of the system's choosing.
type serverProcess struct {
	url string
	pid int
	log *strings.Builder // to be read once it has ended

	// end sends a signal and returns the exit status. Only its first call does anything.
	end func(os.Signal) int
}

func startServer(data string, env ...string) (*serverProcess, error) {
	cmd := writCommand(data, "serve", "--listen", "127.0.0.1:0")
	cmd.Env = append(cmd.Env, env...)
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		var line struct{ Msg, Address string }
		if json.Unmarshal(lines.Bytes(), &line) != nil || line.Msg != "listening" {
			continue
		}
		exited := make(chan int, 1)
		go func() {
			_, _ = io.Copy(&said, log)
			exited <- exitStatus(cmd.Wait())
		}()
		var once sync.Once
		var status int
		return &serverProcess{line.Address, cmd.Process.Pid, &said, func(signal os.Signal) int {
			once.Do(func() { _ = cmd.Process.Signal(signal); status = <-exited })
			return status
		}}, nil
	}
	return nil, fmt.Errorf("the server did not start (%w): %s", cmd.Wait(), said.String())
}
