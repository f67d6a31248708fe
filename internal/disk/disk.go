// Package disk names the way out when the data folder cannot be written.
package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// The ways out.
var (
	ErrNoSpace  = errors.New("the disk is full, over its quota or failing: free some space, and try again")
	ErrNoAccess = errors.New("even to read, Writ must be able to write to the data folder and every file in it: run it as their owner and make them writable, or work on a copy")
)

// Advise adds one of those to an error of the system's about a file in the data folder, if one fits.
func Advise(err error) error {
	switch {
	case errors.Is(err, ErrNoSpace), errors.Is(err, ErrNoAccess):
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT), errors.Is(err, syscall.EFBIG):
		return fmt.Errorf("%w; %w", err, ErrNoSpace)
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return fmt.Errorf("%w; %w", err, ErrNoAccess)
	}
	return err
}
