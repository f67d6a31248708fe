package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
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
			r.Key, err = a.verifierKey(key)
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
		case a.isFolder(args[0]) || strings.EqualFold(filepath.Ext(args[0]), ".zip"):
			return a.verifyExport(args[0], r)
		case r.Since != "" || r.Replay:
			return usagef("--since and --replay go with an export or the ledger, not with a single file")
		}
		return a.verifyReceipt(args[0], r.Key)
	})
	flags := cmd.Flags()
	flags.StringVar(&key, "key", "", keyUsage)
	flags.StringVar(&since, "since", "", "require the log to extend this `checkpoint`: a file, an earlier export, or the folder of a watch")
	flags.BoolVar(&r.Replay, "replay", false, "decide every call again, and report any that the ratified policies would not have decided so")
	flags.BoolVar(&r.Projection, "projection", false, "compare the SQL views with the ledger")
	return cmd
}

const keyUsage = "the verifier `key`, or a file that holds it"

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

// keptCheckpoint reads one as a shell or an editor may have saved it. It checks no signature.
func (a *app) keptCheckpoint(name string) (signed string, claims vault.Checkpoint, err error) {
	if a.isFolder(name) {
		latest, err := witness.Latest(a.path(name))
		if err != nil {
			return "", claims, err
		}
		name = filepath.Join(name, cmp.Or(latest, sheaf.Checkpoint))
	}
	file, err := a.document(name, fault.Malformed)
	if err != nil {
		return "", claims, err
	}
	if reply, _ := value.Parse([]byte(file.Source), limit.DocumentMaxLevels); reply.Get("checkpoint").Is(value.String) {
		file.Source = reply.Get("checkpoint").Text
	}
	for line := range strings.Lines(strings.TrimSpace(file.Source)) {
		signed += strings.TrimSpace(line) + "\n"
		if len(signed) > limit.CheckpointMaxBytes {
			return "", claims, fault.Malformed.Errorf("%s is not a checkpoint: it is larger than the limit of %d KiB", label(name), limit.CheckpointMaxBytes/limit.KiB)
		}
	}
	if claims, err = vault.PeekCheckpoint([]byte(signed)); err != nil {
		return "", claims, fault.Malformed.Errorf("%s is not a checkpoint, as `writ vault checkpoint` prints it: five lines in UTF-8, of which the fourth is empty and the last begins with an em dash", label(name))
	}
	return signed, claims, nil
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
	a.show(raw, func() { a.showVerified(v) })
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
