package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/ballast"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) importCommand() *cobra.Command {
	var request workspace.ImportRequest
	cmd := command("import FILE", "Import past calls, as JSON Lines or CSV, for backtests", func(args []string) error {
		file, size, err := a.open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		defer ballast.Hold()()
		if request.Name = label(args[0]); size >= 0 { // a read from a pipe could not be cut short
			defer a.interruptible()()
		}
		upload := &upload{ctx: a.ctx, Reader: io.TeeReader(file, &meter{&a.bar, workspace.Progress{Stage: checking, Total: size}})}
		return ask(a, a.showImported, func(c *client.Client, reply *workspace.Imported) ([]byte, error) {
			raw, err := c.Import(a.ctx, request, upload, a.bar.show, reply)
			if err != nil && a.ctx.Err() != nil {
				return nil, errors.New("interrupted: none of the file counts until its import has finished, and importing it again goes on from where this stopped")
			}
			if cause := upload.failed.Load(); cause != nil {
				return nil, fmt.Errorf("cannot read %s: %w", args[0], *cause)
			}
			return raw, err
		})
	})
	cmd.Long = cmd.Short + ".\n\nEach call has time, agent and tool, and may have session, arguments, decision and request_id.\nThe file is checked whole first, and importing it again adds no call twice."
	cmd.Flags().StringVar(&request.DateOrder, "date-order", "", "dmy or mdy, for dates such as 01/02/2026")
	cmd.Flags().StringVar(&request.Decimal, "decimal", "", "point or comma, for cells such as 1,234")
	offer(cmd, "date-order", "dmy", "mdy")
	offer(cmd, "decimal", "point", "comma")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "check the file, and import nothing")
	return cmd
}

// An upload keeps the error of its file, which the API could only take for a bad request.
type upload struct {
	io.Reader
	ctx    context.Context
	failed atomic.Pointer[error]
}

func (u *upload) Read(p []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := u.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		u.failed.Store(&err)
	}
	return n, err
}

func (a *app) showImported(r *workspace.Imported) {
	switch {
	case r.Calls == 0:
		a.out.say("The file holds no call.")
	case !r.Finished:
		a.out.say("The file is sound: %s by %s, from %s to %s. Nothing was imported.", phrase.Count(r.Calls, "call"), phrase.Count(r.Agents, "agent"), r.From, r.To)
	case r.Added == 0:
		a.out.say("Nothing to add: the calls in this file are imported already.")
	default:
		a.out.say("Imported %s by %s, from %s to %s.", phrase.Count(r.Calls-r.Repeats, "call"), phrase.Count(r.Agents, "agent"), r.From, r.To)
	}
	if r.Repeats > 0 {
		a.out.say("Left out %s that came before under the same request_id.", phrase.Count(r.Repeats, "call"))
	}
	for _, note := range r.Notes {
		a.out.say("%s", yellow(note))
	}
}
