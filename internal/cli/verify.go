package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/node"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/sheaf"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/witness"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

func (a *app) verifyCommand() *cobra.Command {
	var key, since string
	var r workspace.VerifyRequest
	cmd := command("verify [PATH]", "Verify an export, a receipt or a certificate offline or, with no PATH, the ledger", func(args []string) (err error) {
		if key != "" {
			r.Key, err = a.verifierKey("--key", key)
		}
		if since != "" && err == nil {
			r.Since, _, err = a.keptCheckpoint(since)
		}
		switch {
		case err != nil:
			return err
		case len(args) == 0:
			return a.verifyLedger(r)
		case r.Key == "":
			return usagef("give the verifier key with --key: evidence proves nothing under a key that came with it")
		case r.Projection:
			return usagef("--projection compares the SQL views with the ledger itself: leave out the PATH")
		case a.isFolder(args[0]) || isArchive(args[0]):
			return a.verifyExport(args[0], r)
		case slices.Contains(sheaf.Names, filepath.Base(args[0])):
			return usagef("%s is one file of an export: name its folder", args[0])
		case slices.Contains([]string{".tar", ".gz", ".tgz", ".xz", ".7z", ".rar"}, strings.ToLower(filepath.Ext(args[0]))):
			return usagef("unpack %s first: the one kind of archive that is read as it stands is zip", args[0])
		}
		return a.verifyReceipt(args[0], r)
	})
	flags := cmd.Flags()
	flags.StringVar(&key, "key", "", keyUsage)
	flags.StringVar(&since, "since", "", "require the log to extend this `checkpoint`: a file, an earlier export, or the folder of a watch")
	flags.BoolVar(&r.Replay, "replay", false, "decide every call again, and report any that the ratified policies would not have decided so")
	flags.BoolVar(&r.Projection, "projection", false, "compare the SQL views with the ledger")
	return cmd
}

const keyUsage = "the verifier `key`, or a file that holds it"

func (a *app) verifierKey(flag, given string) (string, error) {
	key := strings.TrimSpace(given)
	if vault.CheckKey(key) == nil {
		return key, nil
	}
	// What was given may be a secret, by mistake, so no message repeats it.
	file, err := a.document(given, fault.Malformed)
	if key = strings.TrimSpace(file.Source); err != nil || vault.CheckKey(key) != nil {
		return "", usagef("%s is neither a verifier key, as `writ vault key` prints it, nor a file that holds one", flag)
	}
	return key, nil
}

func (a *app) verifyLedger(r workspace.VerifyRequest) error {
	raw, v, err := fetch(a, func(c *client.Client, v *workspace.Verified) ([]byte, error) {
		if r.Since != "" && a.server != "" { // the server's own word is no proof
			if _, _, err := witness.Check(a.ctx, c, r.Key, []byte(r.Since)); err != nil {
				return nil, err
			}
		}
		return c.Get(a.ctx, "verify", r, v)
	})
	if err != nil {
		return err
	}
	a.show(raw, func() {
		if a.showVerified(v); a.server != "" {
			a.out.say("%s", dim("The server has checked itself. To take its word for nothing, verify an export."))
		} else if a.workspace() == "" {
			a.noteOthers(node.DefaultWorkspace, "Each must be verified by itself")
		}
	})
	return verdict(v)
}

func verdict(v *workspace.Verified) error {
	if !v.Passed {
		return exit(exitNo)
	}
	return nil
}

func broken(name string, err error) error {
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read %s: %w", name, err)
	}
	return fault.BrokenEvidence.Errorf("%s does not verify: %w", label(name), err)
}

func (a *app) verifyReceipt(name string, r workspace.VerifyRequest) error {
	file, err := a.documentUpTo(limit.CertificateMaxBytes, name, fault.BrokenEvidence)
	if err != nil {
		return err
	}
	if r.Since != "" || r.Replay {
		return usagef("--since and --replay go with an export or the ledger, not with a single file")
	}
	switch given, _ := value.Parse([]byte(file.Source), 2*limit.DocumentMaxLevels); {
	case given.Get("certificate_id") != nil:
		return verifyFile(a, "certificate", file, r.Key, vault.VerifyCertificate, a.showCertificate)
	case given.Get("ratification_id") != nil:
		return verifyFile(a, "ratification", file, r.Key, vault.VerifyRatification, a.showRatification)
	}
	return verifyFile(a, "decision", file, r.Key, vault.VerifyReceipt, a.showReceipt)
}

func verifyFile[T any](a *app, what string, file workspace.Document, key string, verify func([]byte, string) (*T, vault.Checkpoint, error), show func(*T)) error {
	proved, checkpoint, err := verify([]byte(file.Source), key)
	if err != nil {
		return broken(file.Name, err)
	}
	return a.showOwn(proved, func() {
		a.out.say("%s: this %s is sealed in %s, under a checkpoint of %s.\n", green("Verified"), what, checkpoint.Origin, phrase.Count(checkpoint.Size, "event"))
		show(proved)
	})
}
