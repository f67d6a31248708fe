package sqlite

import (
	"context"
	"errors"
	"fmt"

	"github.com/writ-ledger/writ/internal/sqlfile"
)

var errEmptied = errors.New("it has been emptied, and is being rebuilt: try again shortly")

// explain empties a file that err shows to be damaged, so that whoever follows the ledger fills it again.
func (s *store) explain(err error) error {
	if !sqlfile.IsDamage(err) {
		return sqlfile.Advise(err)
	}
	if failure := sqlfile.Reset(context.Background(), s.path, schema, formatVersion); failure != nil {
		return fmt.Errorf("the projection %s is damaged, and could not be emptied: %w; or stop Writ and delete it", s.path, sqlfile.Advise(failure))
	}
	return fmt.Errorf("the projection %s was damaged (%w); %w", s.path, err, errEmptied)
}

// scan reads one row, from the emptied file if it finds damage.
func (s *store) scan(ctx context.Context, statement string, target any) error {
	err := s.explain(s.db.QueryRowContext(ctx, statement).Scan(target))
	if errors.Is(err, errEmptied) {
		err = s.explain(s.db.QueryRowContext(ctx, statement).Scan(target))
	}
	return err
}

// Epoch changes whenever any process empties the file.
func (s *store) Epoch(ctx context.Context) (epoch int64, err error) {
	err = s.scan(ctx, `PRAGMA schema_version`, &epoch)
	return epoch, err
}
