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

func (s *store) selectMark(columns string) string {
	return "SELECT " + columns + " FROM watermark_rows WHERE workspace = " + quote(s.workspace) + " ORDER BY generation DESC, size DESC LIMIT 1"
}

func (s *store) mark(ctx context.Context) (m mark, err error) {
	var head string
	err = s.one(ctx, s.selectMark("generation, head"), (*uint64)(&m.generation), &head)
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

var rowTables = []string{"event_rows", "call_rows", "case_rows", "import_rows", "node_rows"}

// Clear takes effect with its new watermark. ClickHouse frees the old rows in its own time, and the
// next Clear frees any that this one misses.
func (s *store) Clear(ctx context.Context) error {
	if err := s.apply(ctx, 1, true); err != nil {
		return err
	}
	next, err := s.unusedGeneration(ctx)
	if err == nil {
		err = s.setMark(ctx, next, 0, []byte{})
	}
	for _, table := range rowTables {
		if err == nil {
			err = s.exec(ctx, fmt.Sprintf("ALTER TABLE %s DELETE WHERE workspace = %s AND generation < %d SETTINGS mutations_sync = 0", table, quote(s.workspace), next))
		}
	}
	return err
}

// generationMax is beyond any that clearing could reach, and leaves room after it.
const generationMax generation = 1 << 63

// unusedGeneration does not go by the watermark alone: that may be lost, or rows planted ahead of it.
func (s *store) unusedGeneration(ctx context.Context) (generation, error) {
	var last generation
	for _, table := range append([]string{"watermark_rows"}, rowTables...) {
		var used, absurd uint64
		ours := "workspace = " + quote(s.workspace)
		err := s.one(ctx, fmt.Sprintf("SELECT maxIf(generation, generation < %d), countIf(generation >= %[1]d) FROM %s WHERE %s", generationMax, table, ours), &used, &absurd)
		if err == nil && absurd > 0 {
			err = s.exec(ctx, fmt.Sprintf("ALTER TABLE %s DELETE WHERE %s AND generation >= %d SETTINGS mutations_sync = 1", table, ours, generationMax))
		}
		if err != nil {
			return 0, err
		}
		last = max(last, generation(used))
	}
	return last.next(), nil
}
