package cli

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/mcp"
	"github.com/writ-ledger/writ/internal/node"
)

func (a *app) mcpCommand() *cobra.Command {
	var config mcp.Config
	var remote, address string
	var headers []string
	var fields fieldFlags
	cmd := &cobra.Command{Use: "mcp --agent ID (--url U | -- COMMAND...)", Short: "Stand between an MCP client and its server, and decide each tool call", DisableFlagsInUseLine: true}
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		switch {
		case len(args) > 0 && cmd.ArgsLenAtDash() != 0:
			return usagef("put -- before the server's command")
		case (remote == "") == (len(args) == 0):
			return usagef("name the server, either with --url or by its command after --")
		case remote == "" && len(headers) > 0:
			return usagef("--header goes with --url")
		case config.Hold < 0 || config.Timeout <= 0:
			return usagef("--hold cannot be negative, and --timeout must be more than 0")
		}
		if err := limit.CheckName("--agent", config.Agent); err != nil {
			return usageError{err}
		}
		if err := limit.CheckName("--session", cmp.Or(config.Session, "-")); err != nil {
			return usageError{err}
		}
		if config.Fields, err = fields.given(); err != nil {
			return err
		}
		if config.Server, err = a.mcpServer(remote, headers, args); err != nil {
			return err
		}
		if config.Writ, err = a.api(); err != nil {
			return err
		}
		if a.node != nil { // a mistyped folder must not become a new workspace, which would allow everything
			if _, err := a.node.Open(a.ctx, cmp.Or(a.workspace(), node.DefaultWorkspace)); err != nil {
				return err
			}
		}
		config.Logger = slog.New(slog.NewTextHandler(a.Stderr, nil))
		defer a.interruptible()()
		broken := make(chan os.Signal, 1) // a client that has gone must not kill the gateway before it has cleaned up
		signal.Notify(broken, syscall.SIGPIPE)
		defer signal.Stop(broken)
		if !cmd.Flags().Changed("listen") { // WRIT_LISTEN is for serve
			return mcp.ServeStdio(a.ctx, config, a.Stdin, a.Stdout)
		}
		if port := strings.TrimPrefix(address, ":"); !strings.Contains(port, ":") {
			address = "127.0.0.1:" + port
		}
		listener, err := listen(address)
		if err != nil {
			return err
		}
		defer listener.Close()
		return mcp.ServeHTTP(a.ctx, config, listener, a.Getenv("WRIT_MCP_TOKEN"))
	}
	flags := cmd.Flags()
	flags.StringVar(&config.Agent, "agent", "", "the `id` of the agent whose calls these are")
	flags.StringVar(&config.Session, "session", "", "one session `id` for every call, so that an approval outlasts the gateway (default: a new one for each MCP session)")
	flags.StringVar(&remote, "url", "", "the `URL` of a server on streamable HTTP")
	flags.StringArrayVar(&headers, "header", nil, "a `header` for that server, as 'Authorization: Bearer ${TOKEN}'; ${TOKEN} is read from the environment")
	flags.StringVar(&address, "listen", "", "serve streamable HTTP at this `address`, not standard input and output; a port alone is on 127.0.0.1")
	flags.DurationVar(&config.Hold, "hold", 0, "how long an escalated call waits for a person, such as 2m")
	flags.DurationVar(&config.Timeout, "timeout", limit.MCPAnswerWait, "how long the server may take to answer, or to report progress")
	fields = addFieldFlags(flags)
	_ = cmd.MarkFlagRequired("agent")
	return cmd
}

var (
	headerLine     = lazy.Regexp(`^([\w!#$%&'*+.^|~-]+):[ \t]*([^\x00-\x1f\x7f]+)$`)
	headerVariable = lazy.Regexp(`\$\{\w+\}`)
)

// mcpServer quotes neither the URL nor a header, since both may hold secrets.
func (a *app) mcpServer(remote string, headers, command []string) (mcp.Server, error) {
	if remote == "" {
		if _, err := exec.LookPath(command[0]); err != nil {
			return nil, fmt.Errorf("the MCP server cannot start: %w", err)
		}
		return mcp.Command{Args: command, Stderr: a.Stderr}, nil
	}
	address, err := url.Parse(remote)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		return nil, usagef("--url must look like https://example.com/mcp")
	}
	server := mcp.Remote{URL: address, Header: http.Header{}}
	for _, line := range headers {
		for _, variable := range headerVariable().FindAllString(line, -1) {
			if a.Getenv(strings.Trim(variable, "${}")) == "" {
				return nil, usagef("--header needs %s, which is not set", variable)
			}
		}
		parts := headerLine().FindStringSubmatch(headerVariable().ReplaceAllStringFunc(line, func(variable string) string {
			return strings.TrimSpace(a.Getenv(strings.Trim(variable, "${}")))
		}))
		if parts == nil {
			return nil, usagef("--header must look like 'Name: value'")
		}
		server.Header.Add(parts[1], parts[2])
	}
	return server, nil
}
