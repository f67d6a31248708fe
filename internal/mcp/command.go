package mcp

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A Command is a server on standard input and output. It gets this process's environment, without
// Writ's variables.
type Command struct {
	Args   []string
	Stderr io.Writer
}

// A process is not the SDK's CommandTransport, which would leave behind what a launcher such as
// npx has started.
type process struct {
	cmd           *exec.Cmd
	stdin, stdout *os.File
	lines         *bufio.Reader
	patience      time.Duration
	exited        chan struct{}
}

func (c Command) connect(patience time.Duration) (upstream, error) {
	input, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer input.Close()
	stdout, output, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, stdin.Close())
	}
	defer output.Close()
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(entry string) bool { return strings.HasPrefix(strings.ToUpper(entry), "WRIT_") })
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = input, output, c.Stderr, limit.MCPExitMaxWait/4, ownGroup()
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(fmt.Errorf("the MCP server did not start: %w", err), stdin.Close(), stdout.Close())
	}
	p := &process{cmd, stdin, stdout, bufio.NewReader(stdout), patience, make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ProcessState says how it went
		signalGroup(cmd.Process, syscall.SIGKILL)
		_ = stdout.SetReadDeadline(time.Now().Add(limit.MCPDrainMaxWait)) // one that left the group may hold the pipe
		close(p.exited)
	}()
	return p, nil
}

func (p *process) send(_ context.Context, message jsonrpc.Message) error {
	_ = p.stdin.SetWriteDeadline(time.Now().Add(p.patience)) // without one, a ping still finds it out
	_, err := p.stdin.Write(append(encode(message), '\n'))
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("the MCP server did not read its input for %s (--timeout)", p.patience)
	} else if err != nil {
		return p.gone("input")
	}
	return nil
}

func (p *process) receive() (jsonrpc.Message, error) {
	for {
		line, err := readLine(p.lines)
		if errors.Is(err, errTooLarge) {
			return nil, fmt.Errorf("the MCP server was stopped: %w", err)
		} else if err != nil {
			return nil, p.gone("output")
		}
		message, err := decode(line)
		if err == nil {
			return message, nil
		}
		if all := members(line); all["error"] == nil || idOf(all["id"]).IsValid() { // an error about no request has no taker
			return nil, fmt.Errorf("the MCP server wrote what is not a JSON-RPC message, and was stopped: %s", value.Quote(string(line)))
		}
	}
}

func (p *process) gone(pipe string) error {
	if within(limit.MCPExitMaxWait, p.exited) {
		return fmt.Errorf("the MCP server has exited (%s)", p.cmd.ProcessState)
	}
	return fmt.Errorf("the MCP server has closed its %s", pipe)
}

func (p *process) close() {
	_ = p.stdin.Close()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		if !within(limit.MCPExitMaxWait, p.exited) {
			signalGroup(p.cmd.Process, signal)
		}
	}
	<-p.exited
	_ = p.stdout.Close()
}
