package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/hook"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/node"
	"github.com/writ-ledger/writ/internal/workspace"
)

// hookOptions are the flags of a hook command. Once they are settled, their paths are absolute.
type hookOptions struct {
	client                   hook.Client
	mandate, settings, agent string
	fieldFlags               fieldFlags

	fields map[string]string
	flags  *pflag.FlagSet
	dir    hook.Dir
	home   string
}

func (a *app) hookCommand() *cobra.Command {
	o := new(hookOptions)
	child := func(use, short string, run func(*hookOptions) error) (cmd *cobra.Command) {
		cmd = command(use, short, func([]string) error {
			if err := a.settleHook(o, cmd.Flags()); err != nil {
				return err
			}
			return run(o)
		})
		return cmd
	}
	cmd := parent("hook", "Guard Claude Code or Codex, and decide each of its tool calls",
		child("install", "Ratify a mandate, and add the hook to the client's settings", a.installHook),
		child("uninstall", "Take the hook out of the client's settings", a.uninstallHook),
		child("status", "Check that the hook guards its agent, and report edits that are not ratified", a.hookStatus),
		child("run", "Decide the tool call on standard input; the client runs this", a.runHook))
	flags := cmd.PersistentFlags()
	flags.StringVar((*string)(&o.client), "client", string(hook.Claude), "claude or codex")
	flags.StringVar(&o.mandate, "mandate", "", "the mandate's `file` (default mandate.yaml in the data folder)")
	flags.StringVar(&o.settings, "settings", "", "the client's settings `file` (default: the user's own)")
	flags.StringVar(&o.agent, "agent", "", "the agent's `id` (default: the client's name)")
	offer(cmd, "client", string(hook.Claude), string(hook.Codex))
	o.fieldFlags = addFieldFlags(flags)
	return cmd
}

// isHook reports whether cmd is one of those that need the data folder even with a server.
func isHook(cmd *cobra.Command) bool { return cmd.HasParent() && cmd.Parent().Name() == "hook" }

func (a *app) settleHook(o *hookOptions, flags *pflag.FlagSet) (err error) {
	if err := cmp.Or(o.client.Check(), limit.CheckName("--agent", cmp.Or(o.agent, "-"))); err != nil {
		return usageError{err}
	} else if o.mandate == "-" {
		return usagef("--mandate must be a file, since the hook reads its status on every call")
	}
	if o.fields, err = o.fieldFlags.given(); err != nil {
		return err
	}
	if a.data, err = a.dataFolder(); err != nil {
		return err
	}
	o.flags, o.home, a.server = flags, a.home(), strings.TrimSuffix(a.server, "/")
	for _, path := range []*string{&a.data, &a.signingKey, &a.kafkaCA, &o.mandate, &o.settings} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(a.path(*path))
		}
	}
	o.dir = hook.Dir{Data: a.data}
	return err
}

// settingsFile returns the one that was named, or else the user's own.
func (a *app) settingsFile(o *hookOptions) (string, error) {
	path := cmp.Or(o.settings, o.client.Settings(o.home, a.Getenv))
	if o.home == "" && !filepath.IsAbs(path) {
		return "", usagef("there is no home for the client's settings, so name them with --settings")
	}
	return filepath.Abs(path)
}

// installed returns the installation that the flags mean, or nil: without --settings, that in the
// user's own settings, or else the newest.
func (a *app) installed(o *hookOptions) (*hook.Installation, error) {
	all, err := o.dir.Installed()
	settings, _ := a.settingsFile(o)
	return cmp.Or(hook.Find(all, o.client, settings), hook.Find(all, o.client, o.settings)), err
}

func notInstalled(o *hookOptions) error {
	return fmt.Errorf("no hook for %s is installed from %s: run `writ hook install`", cmp.Or(o.settings, o.client.Title()), o.dir.Data)
}

// route returns the way to the workspace that the flags and their variables give.
func (a *app) route() hook.Route {
	if a.server != "" {
		name, _ := workspace.OfKey(strings.TrimSpace(a.apiKey)) // the server refuses a key that is none
		return hook.Route{Workspace: cmp.Or(a.workspace(), name), Server: strings.TrimSuffix(a.server, "/"), APIKey: strings.TrimSpace(a.apiKey)}
	}
	r := hook.Route{Workspace: cmp.Or(a.workspace(), node.DefaultWorkspace), SigningKey: a.signingKey, ClickHouse: a.clickHouse}
	if a.model.URL != "" {
		r.ModelURL, r.ModelName, r.ModelKey, r.GuardWaitMS = a.model.URL, a.model.Name, a.model.Key, a.model.GuardWait.Milliseconds()
	}
	if r.Kafka = a.kafka; r.Kafka != "" {
		r.KafkaTLS, r.KafkaCA, r.KafkaSASL, r.KafkaUser = a.kafkaTLS, a.kafkaCA, a.kafkaSASL, a.kafkaUser
		r.KafkaPassword = a.Getenv("WRIT_KAFKA_PASSWORD")
	}
	return r
}

// hookOf sets an installation to work. A flag overrules it, and a variable does not: the client's
// environment is not the one in which it was installed.
func (a *app) hookOf(o *hookOptions, in hook.Installation) *hook.Hook {
	in.Agent, in.Mandate = cmp.Or(o.agent, in.Agent), cmp.Or(o.mandate, in.Mandate)
	if kept := in.Fields; o.fields != nil {
		in.Fields = map[string]string{}
		maps.Copy(in.Fields, kept)
		maps.Copy(in.Fields, o.fields)
	}
	overrule := func(flag string, kept *string, given string) {
		if o.flags.Changed(flag) {
			*kept = given
		}
	}
	overrule("workspace", &in.Workspace, a.workspace())
	overrule("api-key", &in.APIKey, a.apiKey)
	overrule("signing-key", &in.SigningKey, a.signingKey)
	overrule("kafka", &in.Kafka, a.kafka)
	overrule("clickhouse", &in.ClickHouse, a.clickHouse)
	overrule("model-url", &in.ModelURL, a.model.URL)
	overrule("model-name", &in.ModelName, a.model.Name)
	if o.flags.Changed("model-url") || o.flags.Changed("model-key") { // a key is for the endpoint that it came with
		in.ModelKey = a.model.Key
	}
	if o.flags.Changed("guard-timeout") {
		in.GuardWaitMS = a.model.GuardWait.Milliseconds()
	}
	return &hook.Hook{Installation: in, Dir: o.dir, Home: o.home}
}

// connect takes the hook's route, and creates nothing.
func (a *app) connect(h *hook.Hook) (err error) {
	a.workspaces, a.server, a.apiKey, a.signingKey = []string{h.Workspace}, h.Server, h.APIKey, h.SigningKey
	if h.Server != "" {
		h.Writ, err = a.api()
		return err
	}
	a.stack = stack{kafka: h.Kafka, kafkaTLS: h.KafkaTLS, kafkaCA: h.KafkaCA, kafkaSASL: h.KafkaSASL, kafkaUser: h.KafkaUser, clickHouse: h.ClickHouse}
	a.model = model.Settings{URL: h.ModelURL, Name: h.ModelName, Key: h.ModelKey, GuardWait: time.Duration(h.GuardWaitMS) * time.Millisecond}
	getenv := a.Getenv
	a.Getenv = func(name string) string {
		if name == "WRIT_KAFKA_PASSWORD" {
			return h.KafkaPassword
		}
		return getenv(name)
	}
	if err := a.openNode(a.commandConfig()); err != nil {
		return err
	}
	if !a.node.Folder.Workspace(h.Workspace).Exists() { // Open would adopt one from Kafka
		return fmt.Errorf("there is no workspace %q in %s: run `writ hook install`", h.Workspace, a.data)
	}
	go func() { // the ledger is read while the call is made ready, which meets any failure again
		if w, err := a.node.Open(a.ctx, h.Workspace); err == nil {
			_ = w.Ready(a.ctx)
		}
	}()
	a.client = client.InProcess(api.Local(openOnly{a.node}, h.Workspace, userName()))
	h.Writ = a.client
	return nil
}

// openOnly keeps a call from beginning a new ledger in place of a lost one, which would allow everything.
type openOnly struct{ *node.Node }

func (n openOnly) Create(ctx context.Context, name string) (*workspace.Workspace, error) {
	return n.Open(ctx, name)
}

// overruleHook keeps a mandate file from lifting a pause that a person has since made their own.
func (a *app) overruleHook(policyID string) (done func()) {
	data, err := a.dataFolder()
	if err != nil { // then no hook is installed here
		return func() {}
	}
	return hook.Dir{Data: data}.Overrule(a.ctx, a.route(), policyID)
}
