package cli

import (
	"path/filepath"
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/sheaf"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/witness"
	"github.com/writ-ledger/writ/vault"
)

// keptCheckpoint reads one as a shell or an editor may have saved it. It checks no signature. Its errors are
// of usage, since they say nothing about the evidence.
func (a *app) keptCheckpoint(name string) (signed string, claims vault.Checkpoint, err error) {
	text, err := a.keptText(name)
	if err != nil {
		return "", claims, usagef("--since: %s", err)
	}
	if reply, _ := value.Parse([]byte(text), limit.DocumentMaxLevels); reply.Get("checkpoint").Is(value.String) {
		text = reply.Get("checkpoint").Text
	}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		signed += strings.TrimSpace(line) + "\n"
		if len(signed) > limit.CheckpointMaxBytes {
			return "", claims, usagef("%s is not a checkpoint: it is larger than the limit of %d KiB", label(name), limit.CheckpointMaxBytes/limit.KiB)
		}
	}
	if claims, err = vault.PeekCheckpoint([]byte(signed)); err != nil {
		return "", claims, usagef("%s is not a checkpoint, as `writ vault checkpoint` prints it: five lines in UTF-8, of which the fourth is empty and the last begins with an em dash", label(name))
	}
	return signed, claims, nil
}

// keptText takes a file, a watch's folder or an export.
func (a *app) keptText(name string) (string, error) {
	if a.isFolder(name) {
		if latest, err := witness.Latest(a.path(name)); err != nil {
			return "", err
		} else if latest != "" {
			name = filepath.Join(name, latest)
		}
	}
	if !a.isFolder(name) && !isArchive(name) {
		file, err := a.document(name, fault.Malformed)
		return file.Source, err
	}
	export, _, done, err := a.openExport(name)
	if err != nil {
		return "", err
	}
	defer done()
	signed, err := sheaf.ReadSmall(export, sheaf.Checkpoint)
	return string(signed), err
}
