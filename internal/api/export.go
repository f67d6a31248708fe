package api

import (
	"archive/zip"
	"bufio"
	"context"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"time"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// The forms of an export. A zip archive can be read only once it has all arrived, and the parts as they come.
const (
	archiveType = "application/zip"
	PartsType   = "multipart/form-data"
)

// FailureTrailer holds the Failure of an export that had begun. The archive then lacks its
// directory, and the parts their end, so no reader can take either for whole.
const FailureTrailer = "Writ-Failure"

func export(x *exchange) error {
	var r workspace.ExportRequest
	if err := x.decodeQuery(&r); err != nil {
		return err
	}
	for _, name := range []string{"agent_id", "agent", "from", "to"} { // an unset variable must not widen what is handed over
		if query := x.URL.Query(); query.Has(name) && strings.TrimSpace(query.Get(name)) == "" {
			return fault.Malformed.Errorf("%s is empty: give it a value, or leave it out", name)
		}
	}
	w, err := x.open()
	if err != nil {
		return err
	}
	x.streaming, err = SendExport(x.ctx, x.w, x.Header.Get("Accept"), w, x.caller, r)
	return err
}

// SendExport replies with an export in the form that is accepted, and reports whether the reply has begun.
func SendExport(ctx context.Context, reply http.ResponseWriter, accept string, w *workspace.Workspace, c *workspace.Caller, r workspace.ExportRequest) (begun bool, err error) {
	control := http.NewResponseController(reply)
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	body := bufio.NewWriter(patientWriter{reply, control})

	archive := zip.NewWriter(body)
	kind, finish, create := archiveType, archive.Close, func(name string) (io.Writer, error) {
		return archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store, Modified: time.Now()})
	}
	if accept == PartsType {
		parts := multipart.NewWriter(body)
		kind, finish, create = parts.FormDataContentType(), parts.Close, func(name string) (io.Writer, error) { return parts.CreateFormFile("file", name) }
	}
	err = w.Export(ctx, c, r, func(name string) (io.Writer, error) {
		if header := reply.Header(); !begun {
			header.Set("Content-Type", kind)
			header.Set("Content-Disposition", `attachment; filename="evidence.zip"`)
			header.Set("Cache-Control", "no-store")
			header.Set("Trailer", FailureTrailer)
			reply.WriteHeader(http.StatusOK)
			begun = true
		}
		return create(name)
	})
	if err == nil {
		err = finish()
	}
	if err == nil {
		return begun, body.Flush()
	}
	if begun {
		_ = body.Flush()
		reply.Header().Set(FailureTrailer, string(encodeFailure(err)))
	}
	return begun, err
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
