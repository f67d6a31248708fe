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
	version, err := s.version(ctx, true)
	if err != nil {
		return err
	}
	return s.apply(ctx, version+1, false)
}

// apply runs the migrations from version on. With replace, each view is defined anew.
func (s *store) apply(ctx context.Context, version int64, replace bool) error {
	for ; version <= schemaVersion; version++ {
		text, err := migrations.ReadFile(fmt.Sprintf("migrations/%04d.sql", version))
		if err != nil {
			return err
		}
		for statement := range strings.SplitSeq(fmt.Sprintf("%sINSERT INTO schema_versions SELECT %d", text, version), ";\n") {
			if replace {
				statement = strings.Replace(statement, "CREATE VIEW IF NOT EXISTS", "CREATE OR REPLACE VIEW", 1)
			}
			if err := s.exec(ctx, statement); err != nil {
				return fmt.Errorf("migrating to version %d of the schema: %w", version, err)
			}
		}
	}
	return nil
}

// version returns the version of the schema, and refuses a later one. It uses a connection of its
// own, since ClickHouse refuses one that names a missing database. With create, it makes that.
func (s *store) version(ctx context.Context, create bool) (version int64, err error) {
	outside, options := *s, *s.options
	options.Auth.Database = ""
	if outside.conn, err = clickhouse.Open(&options); err != nil {
		return 0, s.explain(err)
	}
	defer outside.Close()
	name := strings.ReplaceAll(quote(s.options.Auth.Database), "'", "`")
	switch err = outside.one(ctx, "SELECT max(version) FROM "+name+".schema_versions", &version); {
	case codeOf(err) == codeUnknownDatabase && create:
		return 0, outside.exec(ctx, "CREATE DATABASE IF NOT EXISTS "+name)
	case codeOf(err) == codeUnknownTable:
		return 0, nil
	case version > schemaVersion:
		return 0, fault.Unavailable.Errorf("the ClickHouse database %s is at version %d of the schema, and this Writ knows only %d: upgrade Writ",
			s.options.Auth.Database, version, schemaVersion)
	}
	return version, err
}
