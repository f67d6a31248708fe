package main

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"

	"github.com/writ-ledger/writ/internal/cli"
)

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// These take no whole folder, since following the docs leaves evidence and data among the examples.
var shipped = []string{
	"README.md", "docs/*.md", "docs/*.png",
	"examples/*/*.yaml", "examples/*/tools.json", "examples/*/*.jsonl", "examples/*/*.py", "examples/*/scenarios/*.yaml", "examples/*/packs/*/*.yaml",
	"sdk/python/README.md", "sdk/python/pyproject.toml", "sdk/python/src/writ/*.py", "sdk/python/src/writ/py.typed",
	"deploy/README.md", "deploy/Dockerfile", "deploy/compose.yaml", "deploy/clickhouse/*.sql", "deploy/local/*.*", "deploy/local/up", "deploy/local/down",

	// The docs give these as the lists of what is built in.
	"evaluator/internal/contract/packs/*.yaml", "evaluator/internal/facts/builtin.go", "evaluator/internal/facts/secret.go",
}

// Each has the name under which its shell looks for it.
var completions = []struct{ shell, name string }{{"bash", "writ.bash"}, {"zsh", "_writ"}, {"fish", "writ.fish"}, {"powershell", "writ.ps1"}}

// contents returns what every archive holds besides its binary.
func contents() (files []file, err error) {
	for _, pattern := range shipped {
		names, _ := fs.Glob(os.DirFS("."), pattern)
		if len(names) == 0 {
			return nil, fmt.Errorf("there is no %s: run `make dist` in the checkout's root", pattern)
		}
		for _, name := range names {
			data, err := os.ReadFile(name)
			if err != nil {
				return nil, err
			}
			f := file{name, 0o644, data}
			if bytes.HasPrefix(data, []byte("#!")) {
				f.mode = 0o755
			}
			files = append(files, f)
		}
	}
	for _, c := range completions {
		var script bytes.Buffer
		env := cli.Env{Stdin: os.Stdin, Stdout: &script, Stderr: os.Stderr, Getenv: func(string) string { return "" }}
		if cli.Run(context.Background(), []string{"completion", c.shell}, env) != 0 {
			return nil, fmt.Errorf("`writ completion %s` failed", c.shell)
		}
		files = append(files, file{"completions/" + c.name, 0o644, script.Bytes()})
	}
	return files, nil
}
