package limit

import (
	"strings"
	"unicode/utf8"

	"github.com/writ-ledger/writ/internal/fault"
)

// CheckName refuses an id or a name that is blank, too long or not text. what says which it is.
func CheckName(what, name string) error {
	switch {
	case strings.TrimSpace(name) == "":
		return fault.Malformed.Errorf("%s is empty", what)
	case len(name) > NameMaxBytes:
		return fault.Malformed.Errorf("%s is %d bytes long; the limit is %d", what, len(name), NameMaxBytes)
	case !utf8.ValidString(name):
		return fault.Malformed.Errorf("%s is not valid UTF-8", what)
	}
	return nil
}
