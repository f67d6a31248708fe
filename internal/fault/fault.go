// Package fault classifies the errors that a caller can act on. Each door maps a Code to its own
// terms: an HTTP status, an exit status.
package fault

import (
	"errors"
	"fmt"
)

// A Code is the stable name of a kind of failure. It works as a target of errors.Is.
type Code string

// The codes that appear in error replies.
const (
	Malformed        Code = "malformed"
	Unauthenticated  Code = "unauthenticated"
	Forbidden        Code = "forbidden"
	NotFound         Code = "not_found"
	NoWorkspace      Code = "no_workspace"
	Conflict         Code = "conflict"
	AtCapacity       Code = "at_capacity"
	TooLarge         Code = "too_large"
	Invalid          Code = "invalid"
	BrokenEvidence   Code = "broken_evidence"
	Overloaded       Code = "overloaded"
	Stopped          Code = "gate_stopped"
	ProjectionBehind Code = "projection_behind"
	Unavailable      Code = "unavailable"
)

func (c Code) Error() string { return string(c) }

// Errorf is fmt.Errorf for an error of this code.
func (c Code) Errorf(format string, args ...any) error {
	return &coded{c, fmt.Errorf(format, args...)}
}

// Of returns the outermost code in err. An error that nobody classified is Unavailable: the
// request may be sound, and Writ could not serve it.
func Of(err error) Code {
	if c, ok := errors.AsType[*coded](err); ok {
		return c.code
	}
	return Unavailable
}

type coded struct {
	code Code
	err  error
}

func (e *coded) Error() string        { return e.err.Error() }
func (e *coded) Unwrap() error        { return e.err }
func (e *coded) Is(target error) bool { return target == e.code }
