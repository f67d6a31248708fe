// Package clickhouse keeps projections in a ClickHouse database that many workspaces share.
//
// ClickHouse has no transaction across tables, so nothing here needs one. A row never changes, and
// is keyed by its workspace, its generation and its place in the ledger, so a row written twice is
// shown once. A write syncs its rows and then adds a watermark. The greatest watermark of the
// greatest generation counts, and readers stop at it. Clearing begins a new generation, which also
// hides whatever a slow writer still adds to the old one.
//
// Every address in the DSN must lead to the same server: the tables are not replicated.
package clickhouse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/projector"
)

const (
	dialMaxWait         = 5 * time.Second
	silenceMaxWait      = 10 * time.Second // a server that is working on a query reports its progress
	connectionsMaxCount = 16
)

type store struct {
	conn      clickhouse.Conn
	options   *clickhouse.Options
	workspace string
	silence   time.Duration
}

// Open returns one workspace's projection in the database that dsn names, as in
// clickhouse://user:password@host:9000/database. It creates the database and its tables if they are
// missing, and refuses those of a later version. Otherwise it costs one small query on a connection of its own.
func Open(ctx context.Context, dsn, workspace string) (projector.Store, error) {
	s, err := connect(dsn, workspace)
	if err != nil {
		return nil, err
	}
	if err := s.migrate(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// errDSN leaves out the parser's own message, which may quote any part of the DSN.
var errDSN = fault.Malformed.Errorf("the ClickHouse DSN must be of the form clickhouse://user:password@host:9000/database, " +
	"for the native protocol, with any special character of the password percent-encoded")

func connect(dsn, workspace string) (*store, error) {
	options, err := clickhouse.ParseDSN(dsn)
	if err != nil || options.Protocol != clickhouse.Native {
		return nil, errDSN
	}
	// A password with a bare /, ? or # is taken for part of the address, which errors do quote.
	_, rest, _ := strings.Cut(dsn, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 && strings.Contains(rest[end:], "@") {
		return nil, errDSN
	}
	options.Auth.Database = cmp.Or(options.Auth.Database, "default")
	options.DialTimeout = cmp.Or(options.DialTimeout, dialMaxWait)
	options.MaxOpenConns = cmp.Or(options.MaxOpenConns, connectionsMaxCount)
	options.ReadTimeout = 24 * time.Hour // the driver applies it to a whole result; watch bounds silence instead
	options.Settings["async_insert"] = 0
	s := &store{options: options, workspace: workspace, silence: silenceMaxWait}
	if s.conn, err = clickhouse.Open(options); err != nil {
		return nil, s.explain(err)
	}
	return s, nil
}

func (*store) Shared() bool { return true }

func (s *store) Close() error { return s.explain(s.conn.Close()) }

// A serverError says which server failed, and never the password.
type serverError struct {
	text string
	code int32 // ClickHouse's own, or 0 if it did not answer
}

func (e *serverError) Error() string { return e.text }

func (s *store) explain(err error) error {
	if err == nil {
		return nil
	}
	failure := &serverError{text: s.hide(fmt.Sprintf("ClickHouse at %s: %v", strings.Join(s.options.Addr, ","), err))}
	if exception, ok := errors.AsType[*clickhouse.Exception](err); ok {
		failure.code = exception.Code
	}
	return failure
}

func (s *store) hide(text string) string {
	if s.options.Auth.Password == "" {
		return text
	}
	return strings.ReplaceAll(text, s.options.Auth.Password, "***")
}

func codeOf(err error) int32 {
	if failure, ok := errors.AsType[*serverError](err); ok {
		return failure.code
	}
	return 0
}

// A pulse tells a watch that the server is not to blame for the time that passes.
type pulse struct {
	heard atomic.Bool
	away  atomic.Bool // the caller is busy with a row
}

// watch runs one exchange with the server, and ends it if the server falls silent.
func (s *store) watch(ctx context.Context, settings clickhouse.Settings, exchange func(context.Context, *pulse) error) error {
	watched, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p, silence := new(pulse), s.silence
	go func() {
		const checks = 10
		ticker := time.NewTicker(silence / checks)
		defer ticker.Stop()
		for quiet := 0; quiet < checks; {
			select {
			case <-watched.Done():
				return
			case <-ticker.C:
			}
			if quiet++; p.heard.Swap(false) || p.away.Load() {
				quiet = 0
			}
		}
		cancel(fmt.Errorf("no answer within the limit of %s", silence))
	}()
	options := []clickhouse.QueryOption{clickhouse.WithProgress(func(*clickhouse.Progress) { p.heard.Store(true) })}
	if settings != nil {
		options = append(options, clickhouse.WithSettings(settings))
	}
	switch err := exchange(clickhouse.Context(watched, options...), p); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		return s.explain(cmp.Or(context.Cause(watched), err))
	}
}

func (s *store) exec(ctx context.Context, statement string) error {
	return s.watch(ctx, nil, func(ctx context.Context, _ *pulse) error { return s.conn.Exec(ctx, statement) })
}

// read hands a statement's result to use, which may stop before its end.
func (s *store) read(ctx context.Context, statement string, settings clickhouse.Settings, use func(driver.Rows, *pulse) error) error {
	return s.watch(ctx, settings, func(ctx context.Context, p *pulse) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		rows, err := s.conn.Query(ctx, statement)
		if err != nil {
			return err
		}
		defer rows.Close()
		defer cancel() // first, or Close would read the rest
		return use(rows, p)
	})
}

// each scans every row of a result into targets and calls row, until that returns false.
func (s *store) each(ctx context.Context, statement string, settings clickhouse.Settings, targets []any, row func() bool) error {
	return s.read(ctx, statement, settings, func(rows driver.Rows, p *pulse) error {
		for rows.Next() {
			if err := rows.Scan(targets...); err != nil {
				return err
			}
			p.away.Store(true)
			if !row() {
				return nil
			}
			p.heard.Store(true)
			p.away.Store(false)
		}
		return rows.Err()
	})
}

// one scans the only row of a result, if it has any.
func (s *store) one(ctx context.Context, statement string, targets ...any) error {
	return s.each(ctx, statement, nil, targets, func() bool { return true })
}

// quote returns a string literal. Only letters, digits and a few marks stand for themselves, so
// neither the server nor the driver can take any of it for syntax.
func quote(text string) string {
	literal := []byte{'\''}
	for _, c := range []byte(text) {
		if 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '.' {
			literal = append(literal, c)
		} else {
			literal = fmt.Appendf(literal, `\x%02x`, c)
		}
	}
	return string(literal) + "'"
}

func quoteAll(texts []string) string {
	literals := make([]string, len(texts))
	for i, text := range texts {
		literals[i] = quote(text)
	}
	return strings.Join(literals, ",")
}
