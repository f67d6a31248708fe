package charter

import (
	"time"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

const (
	semverNumber = `(0|[1-9]\d*)`
	semverLabel  = `(0|[1-9]\d*|\d*[A-Za-z-][\dA-Za-z-]*)`
)

var (
	semverPattern = lazy.Regexp(`^` + semverNumber + `(\.` + semverNumber + `){2}(-` + semverLabel + `(\.` + semverLabel + `)*)?(\+[\dA-Za-z-]+(\.[\dA-Za-z-]+)*)?$`)
	hashPattern   = lazy.Regexp(`^sha256:[0-9a-f]{64}$`)
)

func (r *fileReader) metadata(v *value.Value) {
	if !r.mapping(v, "metadata", "incomplete_metadata", "charter_id version status policy_release authored_by implemented_by ratification", "") {
		return
	}
	f := &r.form
	f.CharterID, f.PolicyRelease = r.name(v.Get("charter_id")), r.name(v.Get("policy_release"))
	f.AuthoredBy, f.ImplementedBy = r.name(v.Get("authored_by")), r.name(v.Get("implemented_by"))
	r.status = r.word(v.Get("status"), "bad_status", "draft", "proposed", "accepted", "superseded")
	if version := v.Get("version"); r.usable(version) {
		if f.Version = version.Text; len(f.Version) > limit.NameMaxBytes || !semverPattern().MatchString(f.Version) {
			r.Errorf(version, "bad_version", `version must be a semantic version such as "1.0.0", not %s`, version.Show())
		}
	}
	ratification := v.Get("ratification")
	if ratification.Is(value.Null) || !r.mapping(ratification, "ratification", "", "", "hash signed_at") {
		return
	}
	if at := ratification.Get("signed_at"); r.usable(at) && !at.Is(value.Null) {
		_, notTime := time.Parse(time.RFC3339, at.Text)
		if _, notDate := time.Parse(time.DateOnly, at.Text); notTime != nil && notDate != nil {
			r.Errorf(at, "bad_signed_at", `signed_at must be a date, or a time such as "2026-01-05T09:00:00Z", not %s`, at.Show())
		}
	}
}

// checkHash takes nil for the normal form of a charter that has none. A draft may keep a stale hash.
func (r *fileReader) checkHash(ratification *value.Value, normal []byte) {
	if r.given.Sealing || !ratification.Is(value.Object|value.Null) {
		return
	}
	const remedy = "writ charter seal writes the true one"
	switch hash := ratification.Get("hash"); {
	case hash == nil || hash.Is(value.Null):
		if r.status == "accepted" || r.status == "superseded" {
			r.Errorf(ratification, "missing_hash", "a charter that is %s needs ratification.hash: %s", r.status, remedy)
		}
	case !hashPattern().MatchString(hash.Text):
		r.Errorf(hash, "bad_hash", "hash must be sha256: and 64 hex digits in lower case, not %s: %s", hash.Show(), remedy)
	case r.status == "accepted" && normal != nil && hash.Text != value.Hash(normal):
		r.Errorf(hash, "hash_mismatch", "the charter's hash is %s, not %s: it was never sealed, or it or a hook's contract has changed since. If that is meant, %s", value.Hash(normal), hash.Text, remedy)
	}
}

func (r *fileReader) trace(v *value.Value) {
	if !r.mapping(v, "trace", "incomplete_trace", "stamp require_spans require_evidence", "") {
		return
	}
	for _, stamp := range r.words(v.Get("stamp"), "unknown_stamp", stampWords...) {
		r.form.Trace = append(r.form.Trace, Traced{Stamp: stamp})
	}
	for _, span := range r.words(v.Get("require_spans"), "unknown_span", spanWords...) {
		r.form.Trace = append(r.form.Trace, Traced{Span: span})
	}
	r.form.Evidence = r.evidence(v.Get("require_evidence"), "")
}
