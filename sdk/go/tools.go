package writ

import (
	"context"
	"encoding/json"
	"strconv"
	"time"
)

// A Registration is the current version of a tool, and whether registering made it.
type Registration struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
	Changed bool   `json:"changed"`
}

// A Tool is a version of a tool's schema. Only [Client.GetTool] fills History and Paths.
type Tool struct {
	Name    string          `json:"name"`
	Version int             `json:"version"`
	Schema  json.RawMessage `json:"schema"`
	History []ToolVersion   `json:"history"`
	Paths   json.RawMessage `json:"paths"` // as the API gives them
}

// A ToolVersion says who registered a version, and when.
type ToolVersion struct {
	Version      int       `json:"version"`
	RegisteredAt time.Time `json:"registered_at"`
	By           string    `json:"by"`
}

// RegisterTool registers the JSON Schema of a tool's arguments, such as a json.RawMessage or a map.
// The same schema again changes nothing; another is the next version.
func (c *Client) RegisterTool(ctx context.Context, name string, schema any) (Registration, error) {
	body, err := encode(map[string]any{"name": name, "schema": schema})
	if err != nil {
		return Registration{}, err
	}
	var reply struct {
		Tools [1]Registration `json:"tools"`
	}
	if err := c.exchange(ctx, request{path: "tools", body: body}, &reply); err != nil {
		return Registration{}, err
	}
	if reply.Tools[0].Version == 0 {
		return Registration{}, badReply("no tool")
	}
	return reply.Tools[0], nil
}

// ListTools returns the current schema of every tool.
func (c *Client) ListTools(ctx context.Context) ([]Tool, error) {
	var reply struct {
		Tools []Tool `json:"tools"`
	}
	if err := c.exchange(ctx, request{path: "tools"}, &reply); err != nil {
		return nil, err
	}
	return reply.Tools, nil
}

// GetTool returns a version of a tool. Version 0 is the current one.
func (c *Client) GetTool(ctx context.Context, name string, version int) (Tool, error) {
	var tool Tool
	if err := c.exchange(ctx, request{path: "tools/" + segment(name) + "?version=" + strconv.Itoa(version)}, &tool); err != nil {
		return Tool{}, err
	}
	return tool, nil
}
