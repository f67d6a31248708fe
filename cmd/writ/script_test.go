package main

import (
	"archive/zip"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

// TestScripts runs the transcripts. Each begins with the files of testdata/shop, and no data folder.
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	golden := filepath.Join(examples, "..", "cmd", "writ", "testdata", "golden")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "WRIT_DATA="+filepath.Join(env.WorkDir, "data"), "EXAMPLES="+examples, "GOLDEN="+golden, quickExit)
			return os.CopyFS(env.WorkDir, os.DirFS("testdata/shop"))
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": scriptExits, "capture": scriptCapture, "replace": scriptReplace, "empty": scriptEmpty, "serving": scriptServing,
			"copy": scriptCopy, "zip": scriptZip,
		},
	})
}

// exits STATUS COMMAND... runs a command that must end with exactly that status.
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	if got := strconv.Itoa(exitStatus(ts.Exec(args[1], args[2:]...))); got != args[0] {
		ts.Fatalf("the exit status is %s, not %s", got, args[0])
	}
}

// capture VARIABLE PATTERN keeps the pattern's group, as found in the last output.
func scriptCapture(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if found == nil {
		ts.Fatalf("the output has no %s", args[1])
	}
	ts.Setenv(args[0], found[1])
}

// replace FILE OLD NEW changes every OLD.
func scriptReplace(ts *testscript.TestScript, _ bool, args []string) {
	if ledgertest.IsFile(args[0]) {
		ts.Check(ledgertest.Forge(ts.MkAbs(args[0]), args[1], args[2]))
		return
	}
	text := ts.ReadFile(args[0])
	if !strings.Contains(text, args[1]) {
		ts.Fatalf("%s has no %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, args[1], args[2])), 0o600))
}

// empty FOLDER checks that nothing is in it.
func scriptEmpty(ts *testscript.TestScript, _ bool, args []string) {
	if entries, err := os.ReadDir(ts.MkAbs(args[0])); err != nil || len(entries) > 0 {
		ts.Fatalf("%s holds %v (%v)", args[0], entries, err)
	}
}

// copy FROM TO copies a folder.
func scriptCopy(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), os.DirFS(ts.MkAbs(args[0]))))
}

// zip FOLDER FILE archives what is in a folder.
func scriptZip(ts *testscript.TestScript, _ bool, args []string) {
	file, err := os.Create(ts.MkAbs(args[1]))
	ts.Check(err)
	archive := zip.NewWriter(file)
	ts.Check(errors.Join(archive.AddFS(os.DirFS(ts.MkAbs(args[0]))), archive.Close(), file.Close()))
}

// serving FOLDER serves a data folder until the script ends, at $SERVER.
func scriptServing(ts *testscript.TestScript, _ bool, args []string) {
	server, err := startServer(ts.MkAbs(args[0]))
	ts.Check(err)
	ts.Defer(func() { server.end(os.Kill) })
	ts.Setenv("SERVER", server.url)
}
