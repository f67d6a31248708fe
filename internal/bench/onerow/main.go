// Command onerow opens a SQLite file and durably commits one row: the least that a hook could do.
package main

import (
	"database/sql"
	"io"
	"log"
	"os"

	_ "modernc.org/sqlite"
)

func main() {
	if err := commit(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func commit(path string) error {
	event, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(1)")
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec("CREATE TABLE IF NOT EXISTS calls (event BLOB); INSERT INTO calls VALUES (?)", event)
	return err
}
