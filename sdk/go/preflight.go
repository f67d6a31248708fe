package writ

import (
	"context"
	"encoding/json"
)

// A Plan is how some calls would go now.
type Plan struct {
	Decision string `json:"decision"` // the strictest of the steps'
	Steps    []Step `json:"steps"`
}

// A Step is how one call would go, after those before it.
type Step struct {
	Decision  string    `json:"decision"`
	Reasoning string    `json:"reasoning"`
	Findings  []Finding `json:"policies_triggered"`
	Limits    []Limit   `json:"collective_limits"`
	Advice    []Advice  `json:"what_it_would_take"`
}

// Advice says what it would take to clear a finding.
type Advice struct {
	PolicyID string          `json:"policy_id"`
	RuleID   string          `json:"rule_id"`
	Text     string          `json:"advice"`
	Options  json.RawMessage `json:"options"` // as the API gives them
}

// Preflight shows how a plan would go. It writes and reserves nothing.
func (c *Client) Preflight(ctx context.Context, calls ...Call) (Plan, error) {
	body, err := encode(map[string]any{"steps": append([]Call{}, calls...)})
	if err != nil {
		return Plan{}, err
	}
	var plan Plan
	if err := c.exchange(ctx, request{path: "preflight", body: body}, &plan); err != nil {
		return Plan{}, err
	}
	if !isVerdict(plan.Decision) || len(plan.Steps) != len(calls) {
		return Plan{}, badReply("it does not answer this plan")
	}
	return plan, nil
}
