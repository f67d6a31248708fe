package cli

import (
	"cmp"
	"errors"
	"log/slog"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/node"
	"github.com/writ-ledger/writ/internal/trace"
)

// settings are the flags that every command takes.
type settings struct {
	stack
	model                            model.Settings
	data, server, apiKey, signingKey string
	workspaces                       []string
	json                             bool
}

func (a *app) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&a.data, "data", "", "the data `folder` (WRIT_DATA; default ~/.writ)")
	flags.StringSliceVar(&a.workspaces, "workspace", nil, "the workspace's `name` (WRIT_WORKSPACE; default \"default\")")
	flags.StringVar(&a.server, "server", "", "call the server at this `URL`, not the data folder (WRIT_SERVER)")
	flags.StringVar(&a.apiKey, "api-key", "", "the `key` for that server (WRIT_API_KEY)")
	flags.StringVar(&a.signingKey, "signing-key", "", "the signing key's `file` (WRIT_SIGNING_KEY; default signing.key in the data folder)")
	a.stack.addFlags(root)
	a.addModelFlags(flags)
	flags.BoolVar(&a.json, "json", false, "print the API's reply")
}

// settle fills the flags that were left out from their variables.
func (a *app) settle(cmd *cobra.Command) error {
	flags := cmd.Flags()
	if name := emptyFlag(flags); name != "" {
		return usagef("--%s is empty", name)
	}
	if flags.Changed("server") && cmd.Name() == "serve" {
		return usagef("serve takes its address from --listen, not from --server")
	}
	if flags.Changed("data") && flags.Changed("server") && !isHook(cmd) {
		return usagef("give --data or --server, not both")
	}
	names := slices.Concat(modelFlags, []string{"workspace", "api-key", "signing-key", "listen", "advertise", "no-projector", "webhook", "escalation-webhook", "block-webhook", "log-level"}, stackFlags)
	if !flags.Changed("data") { // which says outright that no server is meant
		names = append(names, "data", "server")
	}
	for _, name := range names {
		variable := "WRIT_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		if flag, text := flags.Lookup(name), a.Getenv(variable); flag != nil && !flag.Changed && text != "" {
			if err := flag.Value.Set(text); err != nil {
				return usagef("%s: %w", variable, err)
			}
		}
	}
	if err := a.checkKeyIsUsed(cmd); err != nil {
		return err
	}
	if err := a.checkModelFlags(cmd); err != nil {
		return err
	}
	if len(a.workspaces) > 1 && cmd.Name() != "serve" && cmd.Name() != "backup" {
		return usagef("only serve and backup take several workspaces")
	}
	if cmd.Name() != "serve" { // whose requests name their own
		a.ctx = trace.Parent{Traceparent: a.Getenv("TRACEPARENT"), Tracestate: a.Getenv("TRACESTATE")}.Onto(a.ctx)
	}
	return nil
}

// checkKeyIsUsed keeps a forgotten server from passing for the data folder, which has other rules and asks for no key.
// WRIT_API_KEY may be there for an SDK, so only the doors mind it, and only if no folder is named.
func (a *app) checkKeyIsUsed(cmd *cobra.Command) error {
	installs := isHook(cmd) && cmd.Name() == "install"
	switch {
	case a.apiKey == "" || a.server != "" || isHook(cmd) && !installs: // the other hook commands know the installed server
	case cmd.Flags().Changed("api-key"):
		return usagef("--api-key is for a server: name one with --server, or leave the key out to work on the data folder")
	case a.data == "" && (installs || cmd.Name() == "mcp"):
		return usagef("WRIT_API_KEY is set and WRIT_SERVER is not: name the server with --server, or the data folder with --data")
	}
	return nil
}

// emptyFlag names a flag that was given no text, as an unset shell variable does. To take it for
// left out would write to the default folder, or make a key that is bound to no agent.
func emptyFlag(flags *pflag.FlagSet) (name string) {
	flags.Visit(func(flag *pflag.Flag) {
		given := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			given = list.GetSlice()
		}
		if len(given) == 0 || slices.Contains(given, "") {
			name = flag.Name
		}
	})
	return name
}

// workspace returns the name that was given, or "".
func (a *app) workspace() string { return cmp.Or(a.workspaces...) }

func (a *app) home() string {
	home, _ := os.UserHomeDir()
	return cmp.Or(a.Getenv("HOME"), home)
}

func (a *app) dataFolder() (string, error) {
	if a.data == "" && a.home() == "" {
		return "", usagef("there is no home for the data folder, so name one with --data")
	}
	return cmp.Or(a.data, filepath.Join(a.home(), ".writ")), nil
}

// api returns the client, for the server if one is named and for the data folder otherwise.
func (a *app) api() (*client.Client, error) {
	var err error
	switch {
	case a.client != nil:
	case a.server != "" && a.apiKey == "":
		err = errors.New("a server needs a key: set WRIT_API_KEY, or give --api-key")
	case a.server != "":
		a.client, err = client.New(a.server, a.apiKey, a.workspace())
	default:
		if err = a.openNode(a.commandConfig()); err == nil {
			a.client = client.InProcess(api.Local(a.node, cmp.Or(a.workspace(), node.DefaultWorkspace), userName()))
		}
	}
	return a.client, err
}

// standAlone lets a command that needs no workspace run here, where a server is named without a key, as in a job of CI that has no secret.
func (a *app) standAlone(can bool) {
	if can && a.apiKey == "" {
		a.server = ""
	}
}

// openHere is for a command that has no route, and works on the data folder and its backends.
func (a *app) openHere(command string) (name string, err error) {
	if a.server != "" {
		return "", errors.New(command + " works on the storage itself, so it needs the data folder: give --data in place of the server")
	}
	return cmp.Or(a.workspace(), node.DefaultWorkspace), a.openNode(a.commandConfig())
}

// commandConfig is for a node that lives as long as one command.
func (a *app) commandConfig() node.Config {
	return node.Config{
		Logger:   slog.New(slog.NewTextHandler(a.err, &slog.HandlerOptions{Level: slog.LevelWarn})),
		Announce: func(message string) { a.bar.clear(); a.err.say("%s", dim(message)) },
		Progress: a.bar.show,
	}
}

func (a *app) openNode(config node.Config) (err error) {
	if config.Kafka, err = a.cluster(); err != nil {
		return err
	}
	if config.Model, err = model.New(a.model); err != nil {
		return usageError{err}
	}
	if a.data, err = a.dataFolder(); err != nil {
		return err
	}
	config.Folder, config.Clock = folder.Folder{Path: a.data, SigningKey: a.signingKey}, a.clock
	config.ClickHouse = a.clickHouse
	if config.Tracer == nil {
		// A command goes on without spans: the variables may be meant for the agent that runs the hook.
		if config.Tracer, err = trace.Open(trace.Config{Getenv: a.Getenv, Logger: config.Logger, Version: version}); err != nil {
			config.Logger.Warn("no spans are sent", "cause", err)
		}
	}
	a.node = node.New(config)
	return nil
}

// userName asks the system, since a variable would let anyone seal under another's name.
func userName() string {
	if current, err := user.Current(); err == nil && current.Username != "" {
		return strings.ToValidUTF8(current.Username, "?")
	}
	return "uid-" + strconv.Itoa(os.Getuid())
}
