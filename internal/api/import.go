package api

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// StreamType is JSON Lines. A reply of this type is any number of Updates, then the reply proper,
// which may be a Failure although the status was 200.
const StreamType = "application/x-ndjson"

// An Update is a line of progress.
type Update struct {
	Progress *workspace.Progress `json:"progress"`
}

const updateInterval = 100 * time.Millisecond

func importCalls(x *exchange) error {
	var r workspace.ImportRequest
	if err := x.decodeQuery(&r); err != nil {
		return err
	}
	if x.ContentLength > limit.ImportMaxBytes {
		return tooLarge("the file", limit.ImportMaxBytes)
	}
	w, err := x.openIfAny()
	if err != nil {
		return err
	}
	control := http.NewResponseController(x.w)
	file, err := w.CheckImport(x.ctx, x.caller, patientReader{http.MaxBytesReader(x.w, x.Body, limit.ImportMaxBytes), control}, r)
	if err != nil {
		return err
	}
	defer file.Close()
	if r.DryRun {
		return x.reply(file.Summary(), nil)
	}
	if w, err = x.create(); err != nil {
		return err
	}
	if !strings.Contains(x.Header.Get("Accept"), StreamType) {
		return x.reply(w.Import(x.ctx, x.caller, file, func(workspace.Progress) {}))
	}

	x.streaming = true
	x.w.Header().Set("Content-Type", StreamType)
	send := func(line []byte) {
		_ = control.SetWriteDeadline(time.Now().Add(limit.BodyMaxWait))
		_, _ = x.w.Write(append(line, '\n')) // if the caller has gone, the context ends the import
		_ = control.Flush()
		_ = control.SetWriteDeadline(time.Time{})
	}
	var last time.Time
	result, err := w.Import(x.ctx, x.caller, file, func(p workspace.Progress) {
		if time.Since(last) >= updateInterval {
			line, _ := json.Marshal(Update{&p})
			send(line)
			last = time.Now()
		}
	})
	var line []byte
	if err == nil {
		line, err = Encode(result)
	}
	if err != nil {
		line = encodeFailure(err)
	}
	send(line)
	return err
}

// A patientReader lets an upload take any time, as long as it keeps coming.
type patientReader struct {
	body    io.Reader
	control *http.ResponseController
}

func (r patientReader) Read(p []byte) (int, error) {
	_ = r.control.SetReadDeadline(time.Now().Add(limit.BodyMaxWait)) // in process there is none to move
	n, err := r.body.Read(p)
	if errors.Is(err, io.EOF) {
		_ = r.control.SetReadDeadline(time.Time{}) // or its passing would end the request
		return n, io.EOF
	}
	return n, explainRead("the file", err)
}
