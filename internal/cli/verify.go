package cli

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

func (a *app) verifyCommand() *cobra.Command {
	var given string
	var cmd *cobra.Command
	cmd = command("verify [PATH]", "Verify an export, a receipt or a certificate offline or, with no PATH, the ledger", func(args []string) (err error) {
		var key string
		if cmd.Flags().Changed("key") {
			if key, err = a.verifierKey(given); err != nil {
				return err
			}
		}
		switch {
		case len(args) == 0:
			return get(a, "verify", api.VerifyQuery{Key: key}, a.showVerified)
		case key == "":
			return usagef("give the verifier key with --key: evidence proves nothing under a key that came with it")
		}
		return a.verifyPath(args[0], key)
	})
	cmd.Flags().StringVar(&given, "key", "", "the verifier `key`, or a file that holds it")
	return cmd
}

func (a *app) verifierKey(given string) (string, error) {
	key := strings.TrimSpace(given)
	if vault.CheckKey(key) == nil {
		return key, nil
	}
	// What was given may be a secret, by mistake, so no message repeats it.
	file, err := a.document(given, fault.Malformed)
	if key = strings.TrimSpace(file.Source); err != nil || vault.CheckKey(key) != nil {
		return "", usagef("--key is neither a verifier key, as `writ vault key` prints it, nor a file that holds one")
	}
	return key, nil
}

func (a *app) verifyPath(name, key string) error {
	var export fs.FS
	if info, err := os.Stat(a.path(name)); err == nil && info.IsDir() {
		export = os.DirFS(a.path(name))
	} else if err == nil && strings.EqualFold(filepath.Ext(name), ".zip") {
		archive, err := zip.OpenReader(a.path(name))
		if err != nil {
			return broken(name, err)
		}
		defer archive.Close()
		export = archive
	} else {
		return a.verifyReceipt(name, key)
	}
	summary, err := vault.VerifyExport(export, key)
	if err != nil {
		return broken(name, err)
	}
	return a.showOwn(&summary, func() { a.showVerified(&summary) })
}

func broken(name string, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("cannot read %s: %w", name, err)
	}
	return fault.BrokenEvidence.Errorf("%s does not verify: %w", label(name), err)
}

func (a *app) verifyReceipt(name, key string) error {
	file, err := a.documentUpTo(limit.CertificateMaxBytes, name, fault.BrokenEvidence)
	if err != nil {
		return err
	}
	if given, _ := value.Parse([]byte(file.Source), limit.DocumentMaxLevels); given.Get("certificate_id") != nil {
		certificate, checkpoint, err := vault.VerifyCertificate([]byte(file.Source), key)
		if err != nil {
			return broken(name, err)
		}
		return a.showOwn(certificate, func() {
			a.out.say("%s: this certificate is sealed in %s, under a checkpoint of %s.\n", green("Verified"), checkpoint.Origin, count(checkpoint.Size, "event"))
			a.showCertificate(certificate)
		})
	}
	receipt, checkpoint, err := vault.VerifyReceipt([]byte(file.Source), key)
	if err != nil {
		return broken(name, err)
	}
	return a.showOwn(receipt, func() {
		a.out.say("%s: this decision is sealed in %s, under a checkpoint of %s.\n", green("Verified"), checkpoint.Origin, count(checkpoint.Size, "event"))
		a.showReceipt(receipt)
	})
}

func (a *app) showVerified(s *vault.Summary) {
	a.out.say("%s: %s, with %s, from %s to %s.", green("Verified"), count(s.Events, "event"), count(s.Decisions, "decision"), s.From, s.To)
	a.out.say("They are all of %s up to that time; %s checked, %s left out.", s.Origin, count(s.Payloads, "payload"), changed(s.PayloadsLeftOut, yellow))
}

func (a *app) vaultCommand() *cobra.Command {
	return parent("vault", "Print the verifier key or a checkpoint",
		command("key", "Print the public key that verifies this workspace's evidence", func([]string) error {
			return get(a, "vault/key", nil, func(reply *api.VerifierKey) { a.out.say("%s", reply.Key) })
		}),
		command("checkpoint", "Print a signed checkpoint of the ledger's head", func([]string) error {
			return get(a, "vault/checkpoint", nil, func(reply *workspace.Checkpoint) {
				for line := range strings.Lines(reply.Checkpoint) {
					a.out.say("%s", strings.TrimSuffix(line, "\n"))
				}
			})
		}))
}
