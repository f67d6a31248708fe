package hook

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/workspace"
)

// pauseNote returns the file that names the mandate file which has paused a policy.
func (d Dir) pauseNote(r Route, policyID string) string {
	return d.hashed("paused", strings.TrimSuffix(r.Server, "/"), r.Workspace, policyID)
}

// PausedByFile reports whether the policy's pause is one that the mandate file caused, and so may lift.
func (h *Hook) PausedByFile() bool {
	by, err := os.ReadFile(h.Dir.pauseNote(h.Route, h.PolicyID))
	return err == nil && string(by) == h.Mandate
}

// Overrule is for a person who pauses, resumes or retires a policy: no mandate file lifts the pause
// that stands after that. They call done once the change is sealed.
func (d Dir) Overrule(ctx context.Context, r Route, policyID string) (done func()) {
	if _, err := os.Stat(d.path()); err != nil {
		return func() {}
	}
	unlock, err := d.lock(ctx)
	_ = os.Remove(d.pauseNote(r, policyID))
	if err != nil { // a stuck hook must not hold up a kill switch
		return func() {}
	}
	return unlock
}

// A Switch is the kill switch in the mandate file.
type Switch struct {
	Off    bool
	Sealed bool // it is off, and the ledger has the policy paused
}

// FollowSwitch reads the mandate file's status, and seals a change of it. While it stays active, that
// takes no lock and no request. It may return Off together with why that could not be sealed.
func (h *Hook) FollowSwitch(ctx context.Context) (s Switch, err error) {
	if h.Mandate == "" {
		return s, nil
	}
	if s.Off, err = readSwitch(h.Mandate); err != nil || !s.Off && !h.PausedByFile() {
		return s, err
	}
	unlock, err := h.Dir.lock(ctx)
	if err != nil {
		return s, err
	}
	defer unlock()
	// Another hook may have acted on a later state of the file while this one waited.
	switch s.Off, err = readSwitch(h.Mandate); {
	case err != nil:
	case s.Off:
		err = h.pause(ctx)
		s.Sealed = err == nil
	case h.PausedByFile():
		err = h.resume(ctx)
	}
	return s, err
}

// pause notes only a pause that it made. A crash before the note leaves one that waits for `writ resume`.
func (h *Hook) pause(ctx context.Context) error {
	if h.PolicyID == "" {
		return errors.New("no policy was installed from this file")
	}
	var switched workspace.Switched
	if _, err := h.Writ.Post(ctx, "policies/"+client.Segment(h.PolicyID)+"/pause", nil, &switched); err != nil || !switched.Changed {
		return err
	}
	return h.Dir.note(h.Dir.pauseNote(h.Route, h.PolicyID), h.Mandate)
}

func (h *Hook) resume(ctx context.Context) error {
	_, err := h.Writ.Post(ctx, "policies/"+client.Segment(h.PolicyID)+"/resume", nil, nil)
	switch code := codeOf(err); {
	case code == fault.Forbidden: // the ledger goes on blocking
		return nil
	case err != nil && code != fault.NotFound && code != fault.Conflict: // those two leave no pause to lift
		return fmt.Errorf("resuming the mandate: %w", err)
	}
	return os.Remove(h.Dir.pauseNote(h.Route, h.PolicyID))
}

// codeOf returns the code of a failure that the API reported, or "".
func codeOf(err error) fault.Code {
	if reported, ok := errors.AsType[*client.Error](err); ok {
		return reported.Failure.Error.Code
	}
	return ""
}
