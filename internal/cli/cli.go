// Package cli is the command line. Its commands call the HTTP API, over the network or in process,
// and print the replies for people.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/node"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// Env is the world that a command runs in.
type Env struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
}

// An app is one run of one command.
type app struct {
	Env
	settings
	ctx      context.Context
	dir      string // where relative paths begin; empty for the working directory
	out, err *printer
	bar      bar
	clock    func() time.Time

	node   *node.Node
	client *client.Client
}

// Run carries out a command and returns its exit status.
func Run(ctx context.Context, args []string, env Env) int {
	return newApp(ctx, env).run(args)
}

func newApp(ctx context.Context, env Env) *app {
	a := &app{Env: env, ctx: ctx, clock: time.Now, out: newPrinter(env.Stdout, env.Getenv), err: newPrinter(env.Stderr, env.Getenv)}
	a.bar.to = a.err
	return a
}

func (a *app) run(args []string) int {
	root := a.root(len(args) > 0 && args[0] == "hook")
	args = append([]string{}, args...)
	for i, arg := range args {
		if strings.HasPrefix(arg, "-- ") && slices.Contains(args[:i], "query") {
			args[i] = " " + arg // SQL that begins with a comment is no flag
		}
	}
	root.SetArgs(args)
	root.SetOut(a.Stdout)
	root.SetErr(a.Stderr)
	began := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()); err != nil {
			return err
		}
		began = true
		return a.settle(cmd)
	}
	cmd, err := root.ExecuteC()
	if _, misused := errors.AsType[usageError](err); misused || err != nil && !began {
		a.json = a.json || slices.Contains(args, "--json")
		err = usageError{fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())}
	}
	if errors.Is(err, exit(exitDone)) {
		err = nil // so that a failure to close or to write still shows
	}
	a.bar.clear()
	if a.node != nil {
		if closing := a.node.Close(); err == nil {
			err = closing
		}
	}
	if err == nil && a.out.failed != nil {
		err = fmt.Errorf("writing the output: %w", a.out.failed)
	}
	return a.report(err)
}

// root leaves out the other commands for the hook, which runs before each call of an agent.
func (a *app) root(hookAlone bool) *cobra.Command {
	root := parent("writ", "Writ decides what AI agents may do, and proves what it decided")
	root.Long = root.Short + ".\n\nNew here? Run `writ demo`.\nExit status: 0 done; 1 the answer is no; 2 wrong usage, or it could not run."
	root.SilenceErrors, root.SilenceUsage, root.Version = true, true, version()
	if a.addFlags(root); hookAlone {
		root.AddCommand(a.hookCommand())
		return root
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Start:", a.demoCommand(), a.toolsCommand(), a.agentsCommand(), a.importCommand())
	group("Write policy:", a.validateCommand(), a.testCommand(), a.probeCommand(), a.backtestCommand(), a.diffCommand(), a.suggestCommand(), a.authorCommand(), a.askCommand(),
		a.compileCommand(), a.charterCommand(), a.schemaCommand())
	group("Put it in force:", a.ratifyCommand(), a.applyCommand(), a.policiesCommand(), a.budgetsCommand(), a.shadowCommand(), a.proposalsCommand(), a.secondKeyCommand(),
		a.switchCommand("pause", "Block every call that a policy governs, at once"), a.switchCommand("resume", "Lift a pause"), a.switchCommand("retire", "Take a policy out of force"))
	group("Decide:", a.serveCommand(), a.mcpCommand(), a.hookCommand(), a.decideCommand(), a.outcomeCommand(), a.preflightCommand(), a.escalationsCommand(), a.breakGlassCommand(), a.caseCommand(), a.keysCommand())
	group("Audit:", a.decisionsCommand(), a.receiptCommand(), a.auditCommand(), a.certificatesCommand(), a.queryCommand(), a.exportCommand(), a.verifyCommand(), a.watchCommand(), a.vaultCommand())
	group("Operate:", a.projectCommand(), a.backupCommand(), a.migrateCommand(), a.clockCommand(), a.intakeCommand())
	root.AddCommand(command("version", "Print the version", func([]string) error {
		return a.showOwn(&struct {
			Version string `json:"version"`
		}{version()}, func() { a.out.say("writ %s", version()) })
	}))
	return root
}

// offer names the words that a shell completes a flag with.
func offer(cmd *cobra.Command, flag string, words ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // it has just been defined
}

func init() { cobra.EnableCommandSorting = false }

// command reads the number of arguments off use: FILE is one, [FILE] is optional, FILE... is many.
func command(use, short string, run func(args []string) error) *cobra.Command {
	words := strings.Fields(use)[1:]
	needed := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word[0] == '[' })
	return &cobra.Command{
		Use: use, Short: short,
		RunE: func(_ *cobra.Command, args []string) error { return run(args) },
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < len(needed) {
				return fmt.Errorf("%s is missing", strings.TrimSuffix(needed[len(args)], "..."))
			}
			if len(args) > len(words) && !strings.Contains(use, "...") {
				return fmt.Errorf("%s is one argument too many", value.Quote(args[len(words)]))
			}
			if i := slices.Index(args, ""); i >= 0 {
				return fmt.Errorf("%s is empty", strings.Trim(words[min(i, len(words)-1)], "[.]"))
			}
			return nil
		},
	}
}

// parent makes a command that only holds others.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ArbitraryArgs, RunE: func(cmd *cobra.Command, args []string) error {
		var names []string
		for _, child := range cmd.Commands() {
			names = append(names, child.Name())
		}
		switch {
		case len(args) > 0:
			return usagef("there is no command %s%s", value.Quote(args[0]), source.Suggest(args[0], names))
		case cmd.HasParent():
			return usagef("say what to do: %s", strings.Join(names, ", "))
		}
		return cmd.Help()
	}}
	cmd.AddCommand(children...)
	return cmd
}

// interruptible makes an interrupt end the context, for a command that has something to clean up.
// Any other is safe to kill, and so is this one: a second interrupt does.
func (a *app) interruptible() (stop func()) {
	a.ctx, stop = signal.NotifyContext(a.ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(a.ctx, stop)
	return stop
}

// release is set by the linker, in `make dist`.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return strings.Trim(info.Main.Version, "()")
	}
	return "devel"
}
