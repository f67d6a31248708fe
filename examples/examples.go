// Package examples holds files for users to start from. `writ demo` runs on them.
package examples

import "embed"

// Files holds each example in a folder of its own.
//
//go:embed airport
var Files embed.FS
