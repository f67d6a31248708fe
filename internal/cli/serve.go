package cli

import (
	"fmt"
	"log/slog"
	"net"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/ballast"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/node"
	"github.com/writ-ledger/writ/internal/trace"
)

func (a *app) serveCommand() *cobra.Command {
	var address, advertise, level string
	var noProjector bool
	var hooks webhooks
	cmd := command("serve", "Serve the API and the console for each --workspace, or for all in the data folder", func([]string) error {
		var least slog.Level
		if least.UnmarshalText([]byte(level)) != nil {
			return usagef("--log-level is debug, info, warn or error")
		}
		if noProjector && a.clickHouse == "" {
			return usagef("--no-projector needs --clickhouse, where `writ project` can write the projection")
		}
		options := &slog.HandlerOptions{Level: least}
		logger := slog.New(slog.NewJSONHandler(a.err, options))
		if a.err.terminal {
			logger = slog.New(slog.NewTextHandler(a.err, options))
		}
		config := node.Config{Only: a.workspaces, Logger: logger, Announce: func(message string) { logger.Info(message) }, ProjectionMaxWait: limit.ProjectionMaxWait, ProjectedElsewhere: noProjector}
		var err error
		if config.Webhooks, err = hooks.endpoints(a.Getenv("WRIT_WEBHOOK_SECRET")); err != nil {
			return usageError{err}
		}
		if config.Tracer, err = trace.Open(trace.Config{Getenv: a.Getenv, Logger: logger, Version: version, Lasting: true}); err != nil {
			return usageError{err}
		}
		listener, err := listen(address)
		if err != nil {
			return err
		}
		defer listener.Close()
		if a.kafka != "" {
			config.Address, err = advertised(advertise, listener.Addr())
		}
		if err == nil {
			err = a.openNode(config)
		}
		if err != nil {
			return err
		}
		defer a.interruptible()()
		defer ballast.Hold()()
		return a.node.Serve(a.ctx, listener, version())
	})
	cmd.Flags().StringVar(&address, "listen", defaultAddress, "the `address` to listen on; a port alone is on 127.0.0.1 (WRIT_LISTEN)")
	cmd.Flags().StringVar(&advertise, "advertise", "", "the `URL` at which the other nodes on Kafka reach this one (WRIT_ADVERTISE; default from --listen)")
	cmd.Flags().BoolVar(&noProjector, "no-projector", false, "leave writing ClickHouse to other nodes, or to writ project (WRIT_NO_PROJECTOR)")
	hooks.addFlags(cmd)
	cmd.Flags().StringVar(&level, "log-level", "info", "debug, which logs every request, info, warn or error (WRIT_LOG_LEVEL)")
	return cmd
}

const defaultAddress = "127.0.0.1:7433"

// listen takes a port alone for one on 127.0.0.1.
func listen(address string) (net.Listener, error) {
	if _, err := strconv.ParseUint(address, 10, 16); err == nil {
		address = "127.0.0.1:" + address
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("%w: name another address with --listen", err)
	}
	return listener, nil
}
