package sqlfile

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/writ-ledger/writ/internal/disk"
)

// Advise adds the way out to an error that comes from a full disk or a lack of permission.
func Advise(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok || errors.Is(err, disk.ErrNoSpace) || errors.Is(err, disk.ErrNoAccess) {
		return disk.Advise(err)
	}
	switch code := failure.Code(); {
	case is(err, codes.SQLITE_FULL), code == codes.SQLITE_IOERR_WRITE, code == codes.SQLITE_IOERR_SHMSIZE, code == codes.SQLITE_IOERR_SHMOPEN,
		code == codes.SQLITE_IOERR_TRUNCATE, code == codes.SQLITE_IOERR_FSYNC:
		return fmt.Errorf("%w; %w", err, disk.ErrNoSpace)
	case is(err, codes.SQLITE_READONLY), is(err, codes.SQLITE_CANTOPEN), is(err, codes.SQLITE_PERM):
		return fmt.Errorf("%w; %w", err, disk.ErrNoAccess)
	}
	return err
}
