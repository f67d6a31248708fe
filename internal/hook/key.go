package hook

import (
	"context"
	"fmt"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/workspace"
)

// rehearse asks how a call of the agent's would go. It writes nothing, and an agent's key may ask it.
func rehearse(ctx context.Context, c *client.Client, agent string) (*workspace.Preflight, error) {
	plan := new(workspace.Preflight)
	_, err := c.Post(ctx, "preflight", map[string][]map[string]string{"steps": {{"agent_id": agent, "action_type": "Read"}}}, plan)
	return plan, err
}

// HasAgentKey reports whether c's key can do no more than an agent's. It fails for one that cannot
// act as this agent.
func HasAgentKey(ctx context.Context, c *client.Client, agent string) (bool, error) {
	if _, err := rehearse(ctx, c, agent); err != nil {
		return false, err
	}
	_, err := c.Get(ctx, "keys", nil, nil)
	if codeOf(err) == fault.Forbidden {
		return true, nil
	}
	return false, err
}

// Enrol gives an installation a key for its agent alone: that of an earlier one if it still works,
// or else a new one, whose id it returns. So the admin's key is never stored.
func (in *Installation) Enrol(ctx context.Context, admin *client.Client, earlier []Installation) (madeID string, err error) {
	for _, old := range earlier {
		if old.Server != in.Server || old.Workspace != in.Workspace || old.Agent != in.Agent {
			continue
		}
		c, err := client.New(old.Server, old.APIKey, old.Workspace)
		if err == nil {
			_, err = rehearse(ctx, c, in.Agent)
		}
		if err == nil {
			in.APIKey = old.APIKey
			return "", nil
		} else if codeOf(err) != fault.Unauthenticated {
			return "", err
		}
	}
	var key workspace.NewKey
	if _, err := admin.Post(ctx, "keys", workspace.KeyRequest{Role: workspace.Agent, AgentID: in.Agent, Name: "hook"}, &key); err != nil {
		return "", fmt.Errorf("making the agent's key: %w", err)
	}
	in.APIKey = key.Secret
	return key.ID, nil
}
