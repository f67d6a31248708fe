// Package layout holds the tests of the tree's shape.
package layout

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/writ-ledger/writ/"

var root = os.DirFS("../..")

// sources returns the files of each package of this module, without its tests.
func sources(t *testing.T) (*token.FileSet, map[string][]*ast.File) {
	t.Helper()
	positions, packages := token.NewFileSet(), map[string][]*ast.File{}
	if err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (name == "bin" || name == "internal/bench" || entry.Name() == "testdata" || name != "." && entry.Name()[0] == '.'):
			return fs.SkipDir
		case !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		text, err := fs.ReadFile(root, name)
		if err != nil {
			return err
		}
		file, err := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
		packages[path.Dir(name)] = append(packages[path.Dir(name)], file)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return positions, packages
}

func importsOf(files []*ast.File) (paths []string) {
	for _, file := range files {
		for _, spec := range file.Imports {
			paths = append(paths, strings.Trim(spec.Path.Value, `"`))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(paths)))
}

// rows reads the table of packages in the manual.
func rows(t *testing.T) map[string]int {
	t.Helper()
	page, err := fs.ReadFile(root, "docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "| Packages | Job |")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := map[string]int{}
	for row, m := range regexp.MustCompile("(?m)^\\| `(.*?)` \\|").FindAllStringSubmatch(table, -1) {
		for name := range strings.SplitSeq(m[1], "`, `") {
			rows[name] = row + 1
		}
	}
	return rows
}

func TestAPackageImportsOnlyRowsAboveItsOwn(t *testing.T) {
	_, packages := sources(t)
	rows := rows(t)
	for name := range rows {
		if packages[name] == nil {
			t.Errorf("docs/architecture.md lists %s, which does not exist", name)
		}
	}
	for name, files := range packages {
		if rows[name] == 0 {
			t.Errorf("docs/architecture.md has no row for %s", name)
		}
		for _, imported := range importsOf(files) {
			if inner, ours := strings.CutPrefix(imported, module); ours && rows[inner] >= rows[name] {
				t.Errorf("%s imports %s, which is not in a row above it", name, inner)
			}
		}
	}
}

// The verifier, the evaluator and the backtest must run anywhere, on nothing but their inputs.
func TestThePureCoreReachesNoDiskNetworkOrClock(t *testing.T) {
	positions, packages := sources(t)
	impure := regexp.MustCompile(`^(os|net/http|database|syscall|math/rand|modernc\.org)(/|$)|^net$`)
	seen := map[string]bool{}
	var visit func(name string)
	visit = func(name string) {
		if seen[name] {
			return
		}
		if seen[name] = true; packages[name] == nil {
			t.Fatalf("there is no package %s", name)
		}
		for _, imported := range importsOf(packages[name]) {
			if inner, ours := strings.CutPrefix(imported, module); ours {
				visit(inner)
			} else if impure.MatchString(imported) {
				t.Errorf("%s imports %s", name, imported)
			}
		}
		for _, file := range packages[name] {
			for node := range ast.Preorder(file) {
				if s, ok := node.(*ast.SelectorExpr); ok && slices.Contains([]string{"Now", "Since", "Until"}, s.Sel.Name) {
					if from, ok := s.X.(*ast.Ident); ok && from.Name == "time" {
						t.Errorf("%s reads the clock", positions.Position(s.Pos()))
					}
				}
			}
		}
	}
	for _, name := range []string{"vault", "evaluator", "backtest"} {
		visit(name)
	}
}
