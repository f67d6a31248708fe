package clickhouse

import (
	"context"
	"fmt"
	"hash/crc32"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/vault"
)

// A generation is one filling of a workspace's tables. Its high half counts the times that they were
// cleared. Its low half comes from the ledger's id, so that two ledgers that both find the tables
// empty do not mix their rows.
type generation uint64

func (g generation) next() generation { return (g>>32 + 1) << 32 }

func (g generation) of(logID string) generation {
	return g>>32<<32 | generation(crc32.ChecksumIEEE([]byte(logID)))
}

type mark struct {
	generation generation
	head       vault.Head
}

func (s *store) mark(ctx context.Context) (m mark, err error) {
	var head string
	err = s.one(ctx, "SELECT generation, head FROM watermark_rows WHERE workspace = "+quote(s.workspace)+
		" ORDER BY generation DESC, size DESC LIMIT 1", (*uint64)(&m.generation), &head)
	if err == nil && head != "" {
		err = json.Unmarshal([]byte(head), &m.head)
	}
	return m, err
}

// scope is the condition that picks the workspace's rows of one generation.
func (s *store) scope(g generation) string {
	return fmt.Sprintf("workspace = %s AND generation = %d", quote(s.workspace), g)
}

func (s *store) Watermark(ctx context.Context) (vault.Head, error) {
	m, err := s.mark(ctx)
	return m.head, err
}

func (s *store) setMark(ctx context.Context, g generation, size int64, head []byte) error {
	return s.insert(ctx, "watermark_rows", g, 1, func(_ int, values []any) []any { return append(values, size, head) })
}

// Clear takes effect with its first write. ClickHouse frees the old rows in its own time, and the
// next Clear frees any that this one misses.
func (s *store) Clear(ctx context.Context) error {
	m, err := s.mark(ctx)
	if err != nil {
		return err
	}
	if err := s.setMark(ctx, m.generation.next(), 0, []byte{}); err != nil {
		return err
	}
	for _, table := range []string{"event_rows", "call_rows", "case_rows", "import_rows", "node_rows"} {
		if err := s.exec(ctx, fmt.Sprintf("ALTER TABLE %s DELETE WHERE workspace = %s AND generation < %d SETTINGS mutations_sync = 0", table, quote(s.workspace), m.generation.next())); err != nil {
			return err
		}
	}
	return nil
}
