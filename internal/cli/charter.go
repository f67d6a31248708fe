package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/api"
)

func (a *app) charterCommand() *cobra.Command {
	return parent("charter", "Work on a charter's file", command("seal FILE", "Check a charter, and write its true hash into it", func(args []string) error {
		if args[0] == "-" {
			return usagef("seal changes a file, so name one")
		}
		draft, err := a.draft(args[0])
		if err != nil {
			return err
		}
		raw, sealed, err := fetchPost[api.Sealed](a, "charters/seal", draft)
		if err == nil && sealed.Changed {
			err = a.rewrite(args[0], sealed.Source)
		}
		if err != nil {
			return err
		}
		a.show(raw, func() {
			if a.warn(sealed.Warnings); sealed.Changed {
				a.out.say("%s %s in %s.\n%s", green("Sealed"), bold(sealed.CharterID), args[0], dim(sealed.Hash))
			} else {
				a.out.say("%s has its true hash already.\n%s", args[0], dim(sealed.Hash))
			}
		})
		return nil
	}))
}

// rewrite replaces a file's text, whole or not at all, and keeps its mode and any link to it.
func (a *app) rewrite(name, text string) error {
	path, err := filepath.EvalSymlinks(a.path(name))
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".writ-")
	if err != nil {
		return fmt.Errorf("writing beside %s: %w", name, err)
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.WriteString(text)
	if err = errors.Join(err, temporary.Chmod(info.Mode().Perm()), temporary.Sync(), temporary.Close()); err != nil {
		return fmt.Errorf("writing %s: %w", name, err)
	}
	return os.Rename(temporary.Name(), path)
}
