package console

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

type deadlineRecorder struct {
	*httptest.ResponseRecorder
	deadline time.Time
}

func (r *deadlineRecorder) SetWriteDeadline(t time.Time) error {
	r.deadline = t
	return nil
}

func TestEveryKindOfReplyHasADeadline(t *testing.T) {
	for kind, reply := range map[string]func(*visit) error{
		"a page": signInPage,
		"a file": func(v *visit) error { return v.download("a.txt", "text/plain", nil) },
		"a job":  func(v *visit) error { return (&job{w: v.w}).send(nil) },
	} {
		w := &deadlineRecorder{ResponseRecorder: httptest.NewRecorder()}
		v := &visit{Request: httptest.NewRequest(http.MethodGet, Root, nil), w: w, status: http.StatusOK}
		if err := reply(v); err != nil || w.deadline.IsZero() {
			t.Errorf("%s: %v, with the deadline %v", kind, err, w.deadline)
		}
	}
}
