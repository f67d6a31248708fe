package main

import (
	"errors"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/sqlfile"
)

func TestAnEditedProjectionIsNamedAndRebuiltUnderAServer(t *testing.T) {
	s := openShop(t, 1)
	s.run(strings.Repeat(refundCall(0, ""), 2), "decide")
	if said := s.run("", "verify", "--projection"); !strings.Contains(said, "2 in decisions") {
		t.Errorf("the check said %s", said)
	}
	server := s.serve()
	db, err := sqlfile.Connect(filepath.Join(s.data, "workspaces", "default", "cache", "projection.db"), sqlfile.Checked)
	if err == nil {
		_, err = db.Exec(`UPDATE call_rows SET decision = 'allow'; DROP VIEW outcomes; CREATE VIEW outcomes AS SELECT 1 AS seq`)
		err = errors.Join(err, db.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		`(?s)decisions +\d+ +changed +\w{26} +decision\n.*writ project --rebuild`:                        {"verify", "--projection"},
		`\{"view":"decisions","seq":\d+,"kind":"changed","columns":\["decision"\],"decision_id":"\w+"\}`: {"verify", "--projection", "--json"},
	} {
		if said, err := writCommand(s.data, args...).Output(); exitStatus(err) != 1 || !regexp.MustCompile(want).Match(said) {
			t.Errorf("writ %s gave %v: %s", args, err, said)
		}
	}
	s.run("", "project", "--rebuild")
	s.race(new(tally), 1, server)
	s.run("", "verify", "--projection")
}
