package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"time"

	"github.com/cli/browser"
	"golang.org/x/sync/errgroup"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/airport"
	"github.com/writ-ledger/writ/internal/console"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/node"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/workspace"
)

// serve runs the console on the airport until an interrupt. Of the user's settings it takes only the model.
func (d *demo) serve(address string) (err error) {
	config := node.Config{
		Folder: folder.Folder{Path: filepath.Join(d.folder, "data")}, Clock: time.Now, ProjectionMaxWait: limit.ProjectionMaxWait,
		Logger: slog.New(slog.NewTextHandler(d.err, &slog.HandlerOptions{Level: slog.LevelError})), Announce: func(string) {},
	}
	if config.Model, err = model.New(d.model); err != nil {
		return usageError{err}
	}
	listener, err := listen(address)
	if err != nil {
		return err
	}
	defer listener.Close()

	d.setUp()
	d.chapter("Ratified", "The agents of one terminal share 12 setpoint changes in 600 seconds, and no payment may pass 25,000 EUR.")
	d.prompt("ratify airport.yaml --yes")
	if d.execute(exitDone, "ratify airport.yaml --yes", ""); d.failed != nil {
		return d.failed
	}
	host, user := node.New(config), workspace.SystemUser(userName())
	defer func() { err = errors.Join(err, host.Close()) }()
	w, err := host.Open(d.ctx, node.DefaultWorkspace)
	if err != nil {
		return err
	}
	key, err := w.CreateKey(d.ctx, user, workspace.KeyRequest{Role: workspace.Admin, Name: "demo"})
	if err != nil {
		return err
	}

	link := "http://" + listener.Addr().String() + console.Root + "sign-in#key=" + key.Secret
	d.chapter("Live", "The agents are at work, and a crowd is about to fill terminal A. This link holds an admin's key:")
	d.out.say("\n  %s\n\nPress Ctrl-C to stop.", link)
	if d.out.terminal {
		browser.Stdout, browser.Stderr = io.Discard, io.Discard
		go func() { _ = browser.OpenURL(link) }() // without a browser, there is the link
	}
	group, ctx := errgroup.WithContext(d.ctx)
	group.Go(func() error { return host.Serve(ctx, listener, version()) })
	group.Go(func() error {
		if err := runAirport(ctx, w, user); ctx.Err() == nil {
			return err
		}
		return nil
	})
	return group.Wait()
}

// runAirport makes the agents' calls. As a real agent would, it sends an escalated one again once it is approved.
func runAirport(ctx context.Context, w *workspace.Workspace, c *workspace.Caller) error {
	waiting := map[string]string{} // calls, by their escalations
	send := func(text string) error {
		call, err := events.ParseCall([]byte(text))
		if err != nil {
			return err
		}
		outcomes, err := w.Decide(ctx, c, call)
		if err == nil && outcomes[0].Err == nil && outcomes[0].EscalationID != "" {
			waiting[outcomes[0].EscalationID] = text
		}
		return err
	}
	for pause, call := range airport.Live() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		due := []string{call}
		for id, text := range waiting {
			if e, err := w.AwaitEscalation(ctx, c, id, 0); err != nil || e.Status != state.Pending {
				if delete(waiting, id); err == nil && e.Status == state.Approved {
					due = append(due, text)
				}
			}
		}
		for _, text := range due {
			if err := send(text); err != nil {
				return err
			}
		}
	}
	return nil
}
