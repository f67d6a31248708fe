// Command dist builds the archives of a release, and a file of their checksums. `make dist` runs it in the
// checkout's root. The same sources, toolchain and version give the same bytes.
package main

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

func main() {
	out, version := flag.String("out", "dist", "the folder to write to"), flag.String("version", "", "what `writ version` prints")
	flag.Parse()
	if err := release(*out, *version, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func release(out, version string, targets []string) error {
	if !regexp.MustCompile(`^\w[\w.+-]*$`).MatchString(version) {
		return fmt.Errorf("%q cannot be part of a file's name: give a version such as VERSION=v1.2.0", version)
	}
	if len(targets) == 0 {
		return errors.New("there is nothing to build: give targets such as TARGETS=linux/amd64")
	}
	shared, err := contents()
	if err != nil {
		return err
	}
	if err := clean(out); err != nil {
		return err
	}
	var checksums bytes.Buffer
	for _, target := range targets {
		system, processor, _ := strings.Cut(target, "/")
		if system == "" || processor == "" {
			return errors.New("write a target as SYSTEM/PROCESSOR, as `go tool dist list` does")
		}
		env := append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor)
		binary, err := build(env, version)
		if err != nil {
			return fmt.Errorf("building for %s: %w", target, err)
		}
		licences, err := notices(env)
		if err != nil {
			return err
		}
		pack, extension := packTar, ".tar.gz"
		if system == "windows" {
			pack, extension, binary.name = packZip, ".zip", binary.name+".exe"
		}
		var archive bytes.Buffer
		folder := fmt.Sprintf("writ-%s-%s-%s", version, system, processor)
		if err := pack(&archive, folder, append([]file{binary, licences}, shared...)); err != nil {
			return err
		}
		path := filepath.Join(out, folder+extension)
		if err := os.WriteFile(path, archive.Bytes(), 0o644); err != nil {
			return err
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive.Bytes()), filepath.Base(path))
		fmt.Println(path)
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), checksums.Bytes(), 0o644)
}

// clean removes what an earlier run wrote, so that the checksums cover every archive in out.
func clean(out string) error {
	for _, pattern := range []string{"checksums.txt", "writ-*.tar.gz", "writ-*.zip"} {
		old, _ := filepath.Glob(filepath.Join(out, pattern))
		for _, path := range old {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
	}
	return os.MkdirAll(out, 0o755)
}

// build compiles with the flags of `make build`, so the two share the build cache.
func build(env []string, version string) (file, error) {
	dir, err := os.MkdirTemp("", "writ-dist-")
	if err != nil {
		return file{}, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "writ")
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags", "-w -X github.com/writ-ledger/writ/internal/cli.release="+version, "-o", path, "./cmd/writ")
	cmd.Env, cmd.Stderr = env, os.Stderr
	if err := cmd.Run(); err != nil {
		return file{}, err
	}
	data, err := os.ReadFile(path)
	return file{"writ", 0o755, data}, err
}
