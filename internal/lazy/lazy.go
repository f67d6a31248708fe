// Package lazy puts off work that most runs of the binary never need. A coding agent starts it for each tool call.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a constant pattern when it is first asked for.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
