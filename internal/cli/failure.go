package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/source"
)

// The exit statuses.
const (
	exitDone   = 0
	exitNo     = 1
	exitCannot = 2
)

// An exit ends a command that has already said why.
type exit int

func (e exit) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func failureOf(err error) *api.Failure {
	if reported, ok := errors.AsType[*client.Error](err); ok {
		return &reported.Failure
	}
	f := api.FailureOf(err)
	if _, misused := errors.AsType[usageError](err); misused {
		f.Error.Code = "usage"
	} else if errors.Is(err, context.Canceled) {
		f.Error.Message = "interrupted"
	}
	return f
}

func exitFor(code fault.Code) int {
	switch code {
	case fault.Malformed, fault.NotFound, fault.Conflict, fault.AtCapacity, fault.TooLarge, fault.Invalid, fault.BrokenEvidence:
		return exitNo
	}
	return exitCannot
}

// report says what went wrong, if anything did, and returns the exit status.
func (a *app) report(err error) int {
	if status, said := errors.AsType[exit](err); said || err == nil {
		return int(status)
	}
	f := failureOf(err)
	switch {
	case a.json && a.out.failed == nil:
		data, _ := json.Marshal(f, jsontext.AllowInvalidUTF8(true))
		a.out.jsonLine(data)
	case len(f.Errors) > 0:
		a.warn(f.Warnings)
		a.diagnose(red("error"), f.Errors)
		count := phrase.Count(len(f.Errors), "error")
		if len(f.Errors) == limit.ImportMaxErrors && f.Errors[0].Code == "bad_line" {
			count += ", and the rest of the file was not read"
		}
		a.err.say("%s. Nothing was changed.", count)
	case len(f.Missing) > 0:
		a.err.say("%s the task cannot be certified:", red("writ:"))
		for _, text := range f.Missing {
			a.err.say("  %s", text)
		}
	default:
		a.err.say("%s %s", red("writ:"), f.Error.Message)
	}
	return exitFor(f.Error.Code)
}

func (a *app) warn(warnings []source.Diagnostic) { a.diagnose(yellow("warning"), warnings) }

func (a *app) diagnose(kind styled, list []source.Diagnostic) {
	for _, d := range list {
		place := fmt.Sprintf("%s:%d", d.File, d.Line)
		if d.File == "" {
			place = fmt.Sprintf("line %d", d.Line)
		}
		a.err.say("%s: %s: %s", bold(place), kind, d.Message)
	}
}
