package api_test

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/sqlfile"
	"github.com/writ-ledger/writ/internal/squeeze"
	"github.com/writ-ledger/writ/vault"
)

func (r *reply) archive() (*zip.Reader, error) {
	return zip.NewReader(strings.NewReader(r.text), int64(len(r.text)))
}

func TestAnExportIsAnArchiveThatVerifies(t *testing.T) {
	r := newRig(t)
	r.ask(r.admin, "POST intercept", smallCall).expect(200, "")
	got := r.ask(r.admin, "GET export", "")
	summary, err := vault.VerifyExport(must(got.archive()), r.ask(r.admin, "GET vault/key", "").at("key").(string))
	if err != nil || summary.Decisions != 1 || summary.Payloads != 1 || got.trailer.Get(api.FailureTrailer) != "" {
		t.Errorf("got %+v, %v, and the trailer %q", summary, err, got.trailer)
	}
}

func TestAnExportThatFailsMidwayIsNoArchive(t *testing.T) {
	r := newRig(t)
	r.ask(r.admin, "POST intercept", smallCall).expect(200, "")
	db := must(sqlfile.Connect(r.node.Folder.Workspace("shop").Ledger()))
	defer db.Close()
	var batch []byte
	must(0, db.QueryRow(`SELECT batch FROM batches WHERE first = 2`).Scan(&batch))
	must(db.Exec(`UPDATE batches SET batch = ? WHERE first = 2`, bytes.Replace(must(squeeze.UnpackQuickly(batch)), []byte(`"amount":5`), []byte(`"amount":6`), 1)))

	got := r.ask(r.admin, "GET export", "")
	if _, err := got.archive(); err == nil || got.status != 200 {
		t.Errorf("status %d, and an archive that opens with the error %v", got.status, err)
	}
	if failure := got.trailer.Get(api.FailureTrailer); !strings.Contains(failure, `"broken_evidence"`) || !strings.Contains(failure, `"bad_event":2`) {
		t.Errorf("the trailer is %q", failure)
	}
	r.ask(r.admin, "GET verify", "").expect(409, "broken_evidence").says(`"bad_event":2`)
}

func TestAnImportStreamsItsProgressOnRequest(t *testing.T) {
	r := newRig(t)
	size := r.size()
	r.ask(r.admin, "POST import?dry_run=true", pastCall).expect(200, "").says(`"finished":false`)
	if r.size() != size {
		t.Error("a dry run wrote")
	}
	request := r.request(r.admin, "POST import", strings.NewReader(pastCall))
	request.Header.Set("Accept", api.StreamType)
	got := r.send(request)
	lines := strings.Split(strings.TrimSpace(got.text), "\n")
	if last := lines[len(lines)-1]; got.header.Get("Content-Type") != api.StreamType || !strings.HasPrefix(lines[0], `{"progress":`) || !strings.HasPrefix(last, `{"ok":true`) || !strings.Contains(last, `"added":1`) {
		t.Errorf("got %s", got.text)
	}
}
