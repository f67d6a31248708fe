package limit

import (
	"errors"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/fault"
)

func TestCheckName(t *testing.T) {
	for name, want := range map[string]error{
		"bot 1": nil, strings.Repeat("é", NameMaxBytes/2): nil,
		"": fault.Malformed, " \t": fault.Malformed, "\xff": fault.Malformed, strings.Repeat("a", NameMaxBytes+1): fault.Malformed,
	} {
		if err := CheckName("agent_id", name); !errors.Is(err, want) || err != nil && !strings.HasPrefix(err.Error(), "agent_id ") {
			t.Errorf("%q: got %v, want %v", name, err, want)
		}
	}
}
