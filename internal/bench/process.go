package main

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

func (b *bench) file(name, content string) (string, error) {
	path := filepath.Join(b.dir, name)
	return path, os.WriteFile(path, []byte(content), 0o600)
}

func output(program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s%s", program, strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}

// in returns the arguments of a command on the data folder of that name.
func (b *bench) in(data string, args ...string) []string {
	return append(args, "--data", filepath.Join(b.dir, data), "--workspace", "default")
}

// register makes a data folder with the workload's tools.
func (b *bench) register(data string, w workload) error {
	tools, err := b.file("tools.json", w.schemas())
	if err == nil {
		_, err = output(b.writ, b.in(data, "tools", "register", tools)...)
	}
	return err
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// start runs a server, with its output in the file log, and waits until the URL ready answers.
func (b *bench) start(log, ready, program string, args ...string) (stop func(), err error) {
	file, err := os.Create(filepath.Join(b.dir, log))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	cmd := exec.Command(program, args...)
	cmd.Stdout, cmd.Stderr = file, file
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	stop = func() { _, _ = cmd.Process.Signal(os.Interrupt), cmd.Wait() }
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if fetch(ready, "") == nil {
			return stop, nil
		}
	}
	stop()
	said, _ := os.ReadFile(file.Name())
	return nil, fmt.Errorf("%s did not get ready: %s", program, said)
}

func fetch(url, key string) error {
	request, err := http.NewRequest(http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	request.Header.Set("X-Api-Key", key)
	return send(request)
}

func send(request *http.Request) error {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(request.URL.String() + ": " + response.Status)
	}
	return nil
}

// A cost is what one run of a command took.
type cost struct{ seconds, mebibytes float64 }

// A child's peak memory counts its parent's at the time of the fork. So a command is measured from
// a fresh copy of this program, which this word asks for.
const measureWord = "measure"

func measure(program string, args ...string) (c cost, out string, err error) {
	self, err := os.Executable()
	if err == nil {
		out, err = output(self, append([]string{measureWord, program}, args...)...)
	}
	if err != nil {
		return c, "", err
	}
	figures, out, _ := strings.Cut(out, "\n")
	_, err = fmt.Sscan(figures, &c.seconds, &c.mebibytes)
	return c, out, err
}

func measureChild(command []string) error {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr = os.Stderr
	start := time.Now()
	out, err := cmd.Output()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	kibibytes := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		kibibytes /= 1024
	}
	_, err = fmt.Printf("%f %f\n%s", time.Since(start).Seconds(), kibibytes/1024, out)
	return err
}
