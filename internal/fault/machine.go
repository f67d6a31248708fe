package fault

import (
	"errors"
	"fmt"
	"io/fs"
	"syscall"
)

// The ways out when the data folder cannot be written.
var (
	ErrNoSpace  = errors.New("the disk is full, over its quota or failing: free some space, and try again")
	ErrNoAccess = errors.New("Writ must be able to write to the data folder, even to read it: run it as the folder's owner, on a disk that is not read-only, or on a copy")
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
