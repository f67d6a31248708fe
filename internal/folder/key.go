package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/vault"
)

// KeyPath returns where the signing key is.
func (f Folder) KeyPath() string {
	if f.SigningKey != "" {
		return f.SigningKey
	}
	return filepath.Join(f.Path, "signing.key")
}

// Signer reads the signing keys, and again whenever a log asks for one that it has not seen.
func (f Folder) Signer() (*vault.Signer, error) {
	signer, err := vault.OpenSigner(func() (string, error) {
		data, err := os.ReadFile(f.KeyPath())
		return string(data), err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Stopped.Errorf("the signing key %s is missing: put it back, or name it with --signing-key; if it is lost, `writ export --without-key` saves the evidence", f.KeyPath())
	} else if _, unread := errors.AsType[*fs.PathError](err); unread {
		return nil, fmt.Errorf("reading the signing key: %w", err)
	} else if err != nil {
		return nil, fault.Stopped.Errorf("%s: %w", f.KeyPath(), err)
	}
	return signer, nil
}

// AddKey durably adds a new key to the file, and returns its verifier key. It appends in place, which keeps
// the file's owner, its mode and any link or mount that leads to it.
func (f Folder) AddKey() (string, error) {
	if _, err := f.Signer(); err != nil {
		return "", err
	}
	private, err := vault.GenerateKey()
	if err != nil {
		return "", err
	}
	added, err := vault.NewSigner(private)
	if err != nil {
		return "", err
	}
	file, err := os.OpenFile(f.KeyPath(), os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		_, err = fmt.Fprintf(file, "\n# %s\n%s\n", added.Key(), private)
		err = errors.Join(err, file.Sync(), file.Close())
	}
	if err != nil {
		return "", fmt.Errorf("adding a key to the signing key's file: %w; run `writ vault rotate --prepare` on a copy that can be written, put that in its place, and rotate with --to", err)
	}
	return added.Key(), nil
}
