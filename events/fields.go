package events

import (
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// CharterFields are the fields of a call that only charters read. Each is text, and all are optional.
var CharterFields = []string{"operation", "resource", "model", "task_id", "branch_id", "actor_id", "flow_id", "tenant", "url", "mcp_endpoint", "adapter_mode"}

// checkCharterFields holds those that may be sealed in the clear to the rules for names.
func checkCharterFields(call *value.Value) error {
	for i := range call.Items {
		switch member := &call.Items[i]; member.Key {
		case "operation", "model", "task_id", "branch_id", "actor_id", "flow_id", "tenant", "adapter_mode":
			if err := limit.CheckName(member.Key, member.Text); err != nil {
				return err
			}
			// A charter would take it for another actor or task, and so keep no duties apart.
			if strings.HasSuffix(member.Key, "_id") && member.Text != strings.TrimSpace(member.Text) {
				return fault.Malformed.Errorf("%s has a space at one end", member.Key)
			}
		}
	}
	return nil
}
