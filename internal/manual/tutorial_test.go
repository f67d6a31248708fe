//go:build tutorial

package manual

import "testing"

// It needs curl.
func TestTheTutorialIsTrue(t *testing.T) { replay(t, "../../docs/tutorial.md") }
