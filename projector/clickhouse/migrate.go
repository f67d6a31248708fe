package clickhouse

import (
	"context"
	"embed"
	"fmt"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/writ-ledger/writ/internal/fault"
)

// Migration n is the file migrations/n.sql, which never changes once it is released. No lock keeps
// processes from applying one at the same time, or again after a crash, so each statement must do
// no harm when it is repeated, even after later migrations.
//
//go:embed migrations/*.sql
var migrations embed.FS

const schemaVersion = 1

// ClickHouse's codes for errors.
const (
	codeUnknownTable    = 60
	codeUnknownDatabase = 81
)

func (s *store) migrate(ctx context.Context) error {
	var version int64
	err := s.one(ctx, "SELECT max(version) FROM schema_versions", &version)
	switch codeOf(err) {
	case codeUnknownDatabase:
		err = s.createDatabase(ctx)
	case codeUnknownTable:
		err = nil
	}
	if err != nil {
		return err
	}
	if version > schemaVersion {
		return fault.Unavailable.Errorf("the ClickHouse database %s is at version %d of the schema, and this Writ knows only %d: upgrade Writ",
			s.options.Auth.Database, version, schemaVersion)
	}
	for version++; version <= schemaVersion; version++ {
		text, err := migrations.ReadFile(fmt.Sprintf("migrations/%04d.sql", version))
		if err != nil {
			return err
		}
		for statement := range strings.SplitSeq(fmt.Sprintf("%sINSERT INTO schema_versions SELECT %d", text, version), ";\n") {
			if err := s.exec(ctx, statement); err != nil {
				return fmt.Errorf("migrating to version %d of the schema: %w", version, err)
			}
		}
	}
	return nil
}

// createDatabase needs a connection of its own, since the store's are refused until it exists.
func (s *store) createDatabase(ctx context.Context) error {
	options := *s.options
	options.Auth.Database = ""
	conn, err := clickhouse.Open(&options)
	if err != nil {
		return s.explain(err)
	}
	defer conn.Close()
	name := strings.ReplaceAll(quote(s.options.Auth.Database), "'", "`")
	return s.watch(ctx, nil, func(ctx context.Context, _ *pulse) error {
		return conn.Exec(ctx, "CREATE DATABASE IF NOT EXISTS "+name)
	})
}
