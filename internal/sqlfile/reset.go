package sqlfile

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"modernc.org/sqlite"
)

// Reset gives a checked file this schema and version and no rows, however damaged it is. That is one
// transaction, so other processes may keep the file open; they find that its schema_version has changed.
func Reset(ctx context.Context, path, schema string, version int) error {
	dir, err := os.MkdirTemp(filepath.Dir(path), "reset-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	model := filepath.Join(dir, "empty.db")
	empty, err := Open(ctx, model, schema, version, Checked, "_synchronous=OFF")
	if err != nil {
		return err
	}
	defer empty.Close()
	source, err := address(model, Checked)
	if err != nil {
		return err
	}

	// With a writable schema, SQLite accepts a file that is shorter than its header says.
	db, err := Connect(path, "vfs="+resettingVFS, "_pragma=writable_schema(1)")
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Raw(func(driver any) error {
		restorer, ok := driver.(interface {
			NewRestore(string) (*sqlite.Backup, error)
		})
		if !ok {
			return errors.New("the SQLite driver cannot restore a file")
		}
		restore, err := restorer.NewRestore(source)
		if err != nil {
			return err
		}
		_, err = restore.Step(-1)
		if finished := restore.Finish(); err == nil {
			err = finished
		}
		return err
	})
}
