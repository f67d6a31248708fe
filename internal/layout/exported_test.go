package layout

import (
	"flag"
	"go/ast"
	"go/printer"
	"go/token"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "write the listing of exported names again")

// What stands in the listing at a release is promised for good.
func TestTheExportedNamesAreTheListedOnes(t *testing.T) {
	_, packages := sources(t)
	var lines []string
	for name, files := range packages {
		if strings.Contains(name+"/", "internal/") {
			continue
		}
		for _, file := range files {
			ast.FileExports(file)
			for _, declaration := range file.Decls {
				for _, line := range describe(declaration) {
					lines = append(lines, name+": "+line)
					for _, named := range qualified.FindAllStringSubmatch(line, -1) {
						lines = append(lines, reached(packages, file, named[1], named[2])...)
					}
				}
			}
		}
	}
	slices.Sort(lines)
	lines = slices.Compact(lines)

	const listing = "testdata/exported.txt"
	if *update {
		if err := os.WriteFile(listing, []byte(strings.Join(lines, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	text, err := os.ReadFile(listing)
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, line := range listed {
		if !slices.Contains(lines, line) {
			t.Errorf("gone or changed, which breaks its users: %s", line)
		}
	}
	for _, line := range lines {
		if !slices.Contains(listed, line) {
			t.Errorf("newly exported; if that is meant, run this test with -update: %s", line)
		}
	}
}

var qualified = regexp.MustCompile(`(\w+)\.([A-Z]\w*)`)

// reached describes an internal type that an exported line names, since users can then use its fields and methods.
func reached(packages map[string][]*ast.File, from *ast.File, qualifier, name string) (lines []string) {
	about := regexp.MustCompile(`^(type ` + name + ` \w+, |func \(\w+ \*?` + name + `\) )`)
	for folder, files := range packages {
		if path.Base(folder) != qualifier || !strings.Contains(folder, "internal/") || !slices.Contains(importsOf([]*ast.File{from}), module+folder) {
			continue
		}
		for _, file := range files {
			ast.FileExports(file)
			for _, declaration := range file.Decls {
				for _, line := range describe(declaration) {
					if about.MatchString(line) {
						lines = append(lines, folder+": "+line)
					}
				}
			}
		}
	}
	return lines
}

// describe gives a line for each name, and for each field or method of a type.
func describe(declaration ast.Decl) (lines []string) {
	if f, ok := declaration.(*ast.FuncDecl); ok {
		if f.Body = nil; f.Recv != nil && !ast.IsExported(strings.TrimPrefix(text(f.Recv.List[0].Type), "*")) {
			return nil
		}
		return []string{text(f)}
	}
	group := declaration.(*ast.GenDecl)
	for _, spec := range group.Specs {
		switch spec := spec.(type) {
		case *ast.ValueSpec:
			for _, name := range spec.Names {
				lines = append(lines, group.Tok.String()+" "+name.Name)
			}
		case *ast.TypeSpec:
			lines = append(lines, describeType(spec)...)
		}
	}
	return lines
}

func describeType(spec *ast.TypeSpec) []string {
	var members *ast.FieldList
	head := "type " + spec.Name.Name
	switch t := spec.Type.(type) {
	case *ast.StructType:
		head, members = head+" struct", t.Fields
	case *ast.InterfaceType:
		head, members = head+" interface", t.Methods
	default:
		return []string{"type " + text(spec)}
	}
	lines := []string{head}
	for _, member := range members.List {
		rest := text(member.Type)
		if member.Tag != nil {
			rest += " " + member.Tag.Value
		}
		if member.Names == nil {
			lines = append(lines, head+", embeds "+rest)
		}
		for _, name := range member.Names {
			lines = append(lines, head+", "+name.Name+" "+rest)
		}
	}
	return lines
}

func text(node any) string {
	var out strings.Builder
	_ = printer.Fprint(&out, token.NewFileSet(), node) // it was parsed, so it prints
	return strings.Join(strings.Fields(out.String()), " ")
}
