package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)([-._].*)?$`)

// notices gathers the licence of each module in the binary, which must travel with it. Go's own is
// that of the golang.org/x modules.
func notices(env []string) (file, error) {
	list := exec.Command("go", "list", "-deps", "-f",
		"{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}", "./cmd/writ")
	list.Env, list.Stderr = env, os.Stderr
	listed, err := list.Output()
	if err != nil {
		return file{}, err
	}
	var text []byte
	for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(strings.TrimSpace(string(listed)), "\n"))) {
		module, folder, _ := strings.Cut(line, "\t")
		entries, err := os.ReadDir(folder)
		if entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.IsDir() || !licenceName.MatchString(e.Name()) }); len(entries) == 0 {
			return file{}, fmt.Errorf("found no licence of %s in %s: %w", module, folder, cmp.Or(err, os.ErrNotExist))
		}
		for _, entry := range entries {
			licence, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			if err != nil {
				return file{}, err
			}
			text = fmt.Appendf(text, "==== %s: %s\n\n%s\n", module, entry.Name(), licence)
		}
	}
	return file{"THIRD-PARTY.txt", 0o644, text}, nil
}
