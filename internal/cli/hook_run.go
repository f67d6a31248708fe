package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/writ-ledger/writ/internal/hook"
	"github.com/writ-ledger/writ/internal/limit"
)

// runHook ends in time, with status 0 or 2. The work has a goroutine and an app of its own, and is
// left behind if it hangs: a read, a lock or a start cannot always be interrupted.
func (a *app) runHook(o *hookOptions) error {
	ctx, cancel := context.WithTimeout(a.ctx, limit.HookMaxWait)
	defer cancel()
	type result struct {
		reply []byte
		err   error
	}
	worker := &app{Env: a.Env, settings: a.settings, ctx: ctx, dir: a.dir, clock: a.clock, out: a.out, err: a.err}
	worker.bar.to = a.err
	var ran atomic.Bool
	answered, closed := make(chan result, 1), make(chan struct{})
	go func() {
		defer close(closed)
		var r result
		r.err = unpanicked(func() error {
			event, err := hook.ReadEvent(worker.Stdin)
			if err == nil {
				ran.Store(event.Ran())
				r.reply, err = worker.serveHook(o, event)
			}
			return err
		})
		if answered <- r; worker.node != nil {
			_ = unpanicked(worker.node.Close) // the answer is durable, and stands
		}
	}()

	r := result{err: context.DeadlineExceeded}
	select {
	case r = <-answered:
	case <-ctx.Done():
	}
	if r.err != nil && ctx.Err() != nil {
		r.err = fmt.Errorf("there was no answer within %.0f seconds: another process may have the ledger locked, or the server or the start is slow; "+
			"run `writ hook status`, which waits for as long as a start takes", limit.HookMaxWait.Seconds())
	}
	var status error
	switch {
	case r.err != nil && ran.Load():
		a.err.say("writ: the outcome was not recorded: %s", r.err)
	case r.err != nil:
		a.err.say("writ: %s", r.err)
		status = exit(exitCannot)
	case r.reply != nil:
		a.out.jsonLine(r.reply)
	}
	select {
	case <-closed:
	case <-ctx.Done():
	}
	return status
}

func unpanicked(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the hook crashed: %v", cause)
		}
	}()
	return work()
}

func (a *app) serveHook(o *hookOptions, event *hook.Event) (reply []byte, err error) {
	in, err := a.installed(o)
	if err != nil {
		return nil, err
	}
	if in == nil || a.server != "" && a.server != in.Server {
		if a.server == "" || o.settings != "" {
			return nil, notInstalled(o)
		}
		in = &hook.Installation{Client: o.client, Agent: string(o.client), Route: a.route()} // a server and a key are enough
		in.Settings, _ = a.settingsFile(o)
	}
	h := a.hookOf(o, *in)
	self, _ := os.Executable()
	h.Binary = cmp.Or(h.Binary, self)
	if err := a.connect(h); err != nil {
		return nil, err
	}
	if event.Ran() {
		return nil, h.Record(a.ctx, event)
	}
	return h.Judge(a.ctx, event)
}
