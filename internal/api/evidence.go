package api

import (
	"archive/zip"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

const archiveType = "application/zip"

// FailureTrailer holds the Failure of an export that had begun. The archive then lacks its
// directory, so no reader can take it for a whole one.
const FailureTrailer = "Writ-Failure"

func export(x *exchange) error {
	w, err := x.open()
	if err != nil {
		return err
	}
	control := http.NewResponseController(x.w)
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	archive := zip.NewWriter(patientWriter{x.w, control})
	err = w.Export(x.ctx, x.caller, func(name string) (io.Writer, error) {
		if header := x.w.Header(); !x.streaming {
			header.Set("Content-Type", archiveType)
			header.Set("Content-Disposition", `attachment; filename="evidence.zip"`)
			header.Set("Trailer", FailureTrailer)
			x.streaming = true
		}
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, Modified: time.Now()})
	})
	if err == nil {
		return archive.Close()
	}
	if x.streaming {
		_ = archive.Flush()
		x.w.Header().Set(FailureTrailer, string(encodeFailure(err)))
	}
	return err
}

// A patientWriter lets a download take any time, as long as it is being read.
type patientWriter struct {
	w       io.Writer
	control *http.ResponseController
}

func (w patientWriter) Write(p []byte) (int, error) {
	_ = w.control.SetWriteDeadline(time.Now().Add(limit.BodyMaxWait))
	return w.w.Write(p)
}

// A VerifyQuery names the key to trust.
type VerifyQuery struct {
	Key string `json:"key,omitempty" jsonschema:"A verifier key. The default is that of the server's signing key"`
}

func verify(x *exchange, q VerifyQuery) (*vault.Summary, error) {
	w, err := x.open()
	if errors.Is(err, ledger.ErrDamaged) {
		return nil, fault.BrokenEvidence.Errorf("%w", err)
	} else if err != nil {
		return nil, err
	}
	return w.Verify(x.ctx, q.Key)
}

// A VerifierKey is public. It is all that an auditor needs.
type VerifierKey struct {
	Key string `json:"key"`
}

func vaultKey(x *exchange, _ none) (*VerifierKey, error) {
	w, err := x.open()
	if err != nil {
		return nil, err
	}
	checkpoint, err := w.Checkpoint(x.ctx, x.caller)
	if err != nil {
		return nil, err
	}
	return &VerifierKey{checkpoint.Key}, nil
}
