package layout

import (
	"bytes"
	"cmp"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// A listed package is one as `go list` gives it: with the files that count on one system.
type listed struct {
	ImportPath, Dir string
	Standard        bool
	GoFiles         []string
	ImportMap       map[string]string
}

// linked returns the packages of the binary, each after those that it imports.
func linked(t *testing.T, system string) (packages []listed) {
	t.Helper()
	var said strings.Builder
	list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,Standard,GoFiles,ImportMap", module+"cmd/writ")
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH=amd64", "CGO_ENABLED=0"), &said
	printed, err := list.Output()
	if err != nil {
		t.Fatalf("go list: %v\n%s", err, said.String())
	}
	for decoder := json.NewDecoder(bytes.NewReader(printed)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	return packages
}

type importerFunc func(path string) (*types.Package, error)

func (f importerFunc) Import(path string) (*types.Package, error) { return f(path) }

// Checking the types takes seconds, where a build for another system takes minutes.
func TestTheBinaryTypeChecksForOtherSystems(t *testing.T) {
	for _, system := range []string{"darwin", "linux", "windows"} {
		if system == runtime.GOOS {
			continue
		}
		t.Run(system, func(t *testing.T) {
			t.Parallel()
			positions, checked := token.NewFileSet(), map[string]*types.Package{"unsafe": types.Unsafe}
			for _, p := range linked(t, system) {
				if p.ImportPath == "unsafe" {
					continue
				}
				var files []*ast.File
				for _, name := range p.GoFiles {
					file, err := parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
					if err != nil {
						t.Fatal(err)
					}
					files = append(files, file)
				}
				config := types.Config{
					IgnoreFuncBodies: p.Standard || p.ImportPath == "modernc.org/sqlite/lib", // both are large, and made for each system
					Sizes:            types.SizesFor("gc", "amd64"),
					Error:            func(err error) { t.Error(err) },
					Importer:         importerFunc(func(path string) (*types.Package, error) { return checked[cmp.Or(p.ImportMap[path], path)], nil }),
				}
				checked[p.ImportPath], _ = config.Check(p.ImportPath, positions, files, nil) // Error has heard of it
			}
		})
	}
}
