package sqlite

import (
	"context"
	"database/sql"
)

// A moment is the file as one transaction sees it.
type moment struct {
	ctx context.Context
	tx  *sql.Tx
}

// each scans every row of a statement into targets, and then calls row.
func (m moment) each(targets []any, row func() error, statement string, args ...any) error {
	rows, err := m.tx.QueryContext(m.ctx, statement, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := row(); err != nil {
			return err
		}
	}
	return rows.Err()
}
