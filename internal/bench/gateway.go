package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// With this word, the program is an MCP server whose tools do nothing: the hardest case for a gateway.
const toolsWord = "tools"

func serveTools() error {
	var list mcp.ListToolsResult
	if err := json.Unmarshal([]byte(withRules(100).schemas()), &list); err != nil {
		return err
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "bench"}, nil)
	for _, tool := range list.Tools {
		server.AddTool(tool, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil
		})
	}
	return server.Run(context.Background(), &mcp.StdioTransport{})
}

// A lane is a way to make the nth call, and its mean time in each round.
type lane struct {
	name   string
	call   func(n int) error
	made   int
	micros series
}

func (l *lane) run(spell time.Duration) error {
	start, before := time.Now(), l.made
	for ; l.made == before || time.Since(start) < spell; l.made++ {
		if err := l.call(l.made); err != nil {
			return fmt.Errorf("%s: %w", l.name, err)
		}
	}
	l.micros = append(l.micros, time.Since(start).Seconds()*1e6/float64(l.made-before))
	return nil
}

func (b *bench) gateway() error {
	w, served := withRules(100), &target{}
	var refused call
	for _, c := range w.calls() { // a refusal would spare the gateway its server
		if c.blocked {
			refused = c
		} else {
			served.calls = append(served.calls, c)
		}
	}
	self, err := os.Executable()
	if err == nil {
		served.address, err = freeAddress()
	}
	if err != nil {
		return err
	}
	caughtUp, stop, err := b.startWrit("gated", w, served)
	if err != nil {
		return err
	}
	defer stop()
	key, err := output(b.writ, b.in("gated", "keys", "create", "--role", "agent")...)
	if err != nil {
		return err
	}
	if err := b.ratify("own", w); err != nil {
		return err
	}
	intercept := &lane{name: "An intercept", call: func(n int) error { return interceptOnce(served, key, n) }}
	direct, remote, local := &lane{name: "A direct MCP call"}, &lane{name: "Through the gateway, with a server"}, &lane{name: "Through the gateway, on the data folder"}
	var sessions []*mcp.ClientSession
	for l, command := range map[*lane][]string{
		direct: {self, toolsWord},
		remote: {b.writ, "mcp", "--agent", "gated", "--server", "http://" + served.address, "--api-key", key, "--", self, toolsWord},
		local:  append(b.in("own", b.writ, "mcp", "--agent", "gated"), "--", self, toolsWord),
	} {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Stderr = os.Stderr
		session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(context.Background(), &mcp.CommandTransport{Command: cmd}, nil)
		if err != nil {
			return err
		}
		defer session.Close()
		sessions = append(sessions, session)
		l.call = func(n int) error { return callTool(session, served.calls[n%len(served.calls)]) }
		if l != direct {
			if err := callTool(session, refused); err != nil {
				return err
			}
		}
	}

	lanes := []*lane{direct, intercept, remote, local}
	for range b.rounds {
		for _, l := range lanes {
			if err := errors.Join(l.run(b.spell), caughtUp()); err != nil {
				return err
			}
		}
	}
	for _, session := range sessions {
		if err := session.Close(); err != nil {
			return err
		}
	}
	for data, l := range map[string]*lane{"gated": remote, "own": local} {
		counted, err := output(b.writ, b.in(data, "query", "SELECT count(*) FROM outcomes WHERE status = 'ok'", "--json")...)
		if err != nil {
			return err
		} else if !strings.Contains(counted, fmt.Sprintf("[[%d]]", l.made)) {
			return fmt.Errorf("%d calls ran, but the outcomes are %s", l.made, counted)
		}
	}

	fmt.Println("The MCP gateway, one call at a time, 100 rules (every verdict checked; every outcome recorded)")
	for _, l := range lanes {
		fmt.Printf("  %-46s %6.0f µs\n", l.name, l.micros.median())
	}
	var budget series
	for round := range b.rounds {
		budget = append(budget, 2*direct.micros[round]+2*intercept.micros[round])
	}
	atMost("With a server, over 2 calls and 2 intercepts", remote.micros.over(budget), 1)
	atMost("On the data folder, over the same", local.micros.over(budget), 1)
	return nil
}

func callTool(session *mcp.ClientSession, c call) error {
	result, err := session.CallTool(context.Background(), &mcp.CallToolParams{Name: c.tool, Arguments: json.RawMessage(c.arguments)})
	if err == nil && result.IsError != c.blocked {
		return fmt.Errorf("the result of %s is %v", c.fields(), result.Content[0])
	}
	return err
}

func interceptOnce(t *target, key string, n int) error {
	c := t.calls[n%len(t.calls)]
	request, err := http.NewRequest(http.MethodPost, "http://"+t.address+"/v1/enforce/intercept", strings.NewReader("{"+c.fields()+"}"))
	if err != nil {
		return err
	}
	request.Header.Set("X-Api-Key", key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && !bytes.Contains(answer, verdicts[c.blocked]) {
		return fmt.Errorf("the answer to %s is %s", c.fields(), answer)
	}
	return err
}
