// Package charter reads the Charter DSL, and judges calls by it.
package charter

import (
	stdjson "encoding/json"
)

// A Form is a charter's normal form. It loses nothing but the status and the ratification, and its
// canonical JSON is what is hashed and sealed. Every list is sorted: by id, or else by all its members.
type Form struct {
	CharterID     string `json:"charter_id"`
	DSL           string `json:"charter_dsl"`
	Kind          string `json:"kind"`
	Version       string `json:"version"`
	PolicyRelease string `json:"policy_release"`
	AuthoredBy    string `json:"authored_by"`
	ImplementedBy string `json:"implemented_by"`

	Agents      []Agent     `json:"agents"`
	Registry    []Entry     `json:"registry_entries"`
	Bindings    []Binding   `json:"gate_bindings"`
	Duties      Duties      `json:"sod_policy"`
	Permissions Permissions `json:"permission_policy"`
	BreakGlass  *BreakGlass `json:"break_glass"`
	Evidence    []string    `json:"evidence_requirements"`
	Trace       []Traced    `json:"trace_requirements"`
}

// An Agent is one that the charter governs.
type Agent struct {
	ID          string   `json:"agent_id"`
	ActorSource string   `json:"actor_id_source"`
	Role        string   `json:"role"`
	Models      []string `json:"allowed_models"`
	Tools       []string `json:"allowed_tools"`
	Operations  []string `json:"allowed_operations"`
}

// An Entry of the registry. Its scope is global, tenant, session, role or agent.
type Entry struct {
	Category     string   `json:"category"`
	Value        string   `json:"value"`
	Scope        string   `json:"scope"`
	ScopeID      string   `json:"scope_id"`
	Reason       string   `json:"reason"`
	EvidenceRefs []string `json:"evidence_refs"`
}

// A Binding is a constraint: a gate or a hook, and what it is attached to.
type Binding struct {
	ID          string             `json:"constraint_id"`
	Description string             `json:"description"`
	Gate        string             `json:"gate_id,omitempty"`
	Hook        string             `json:"hook_name,omitempty"`
	Phase       string             `json:"hook_phase,omitempty"`
	Contract    stdjson.RawMessage `json:"contract,omitzero"` // the hook's, in its normal form
	Surface     string             `json:"manager_surface"`
	Enforcement string             `json:"enforcement"`
	Attach      Attach             `json:"attach"`
	Evidence    []string           `json:"required_evidence"`
}

// Attach selects calls: by their tool's class, or by their operation and, if any are listed, their tools.
type Attach struct {
	Level  string   `json:"level"`
	Class  string   `json:"tool_class,omitempty"`
	Action string   `json:"action,omitempty"`
	Tools  []string `json:"tools,omitempty"`
}

// Duties are kept apart by these rules.
type Duties struct {
	Active bool   `json:"active"`
	Rules  []Pair `json:"rules"`
}

// A Pair is two roles that no actor may both hold within a scope: session, task or global.
type Pair struct {
	ID      string   `json:"rule_id"`
	Type    string   `json:"conflict_type"`
	Roles   []string `json:"roles"`
	Scope   string   `json:"scope"`
	Because string   `json:"because"`
}

// Permissions deny all that they do not allow.
type Permissions struct {
	Default    string       `json:"default"`
	Resolution Resolution   `json:"resolution"`
	Allow      []Permission `json:"allow"`
	Deny       []Permission `json:"deny"`
}

// Resolution has only one valid value. Its order is not sorted.
type Resolution struct {
	Order []string `json:"specificity_order"`
	Tie   string   `json:"tie"`
}

// A Permission applies when its action matches, and each of its lists that is not empty. A resource that
// begins and ends with a slash stands for that folder and all below it.
type Permission struct {
	ID        string   `json:"rule_id"`
	Scope     string   `json:"scope"`
	Roles     []string `json:"roles"`
	Action    string   `json:"action"`
	Tools     []string `json:"tools"`
	Resources []string `json:"resources"`
	Evidence  []string `json:"requires_evidence"`
	Because   string   `json:"because"`
}

// BreakGlass is how an emergency is handled.
type BreakGlass struct {
	Enabled        bool           `json:"enabled"`
	Seconds        int64          `json:"expires_after_seconds"`
	ApproverRole   string         `json:"approver_role"`
	RequiresReason bool           `json:"requires_reason"`
	Tools          []string       `json:"temporary_grants"`
	Notifications  []Notification `json:"notifications"`
	Evidence       []string       `json:"required_evidence"`
}

// A Notification names who is to hear of some of: request, open, expire, close.
type Notification struct {
	Target string   `json:"target"`
	Events []string `json:"on_events"`
}

// Traced is one attribute to be stamped, or one span to be emitted.
type Traced struct {
	Stamp string `json:"stamp,omitempty"`
	Span  string `json:"span,omitempty"`
}

// The operations that Writ knows. The last two are its own.
const (
	ToolCall = "tool_call"
	Delegate = "delegate"
	Mint     = "certificate_mint"
	Emit     = "evidence_emit"
)

// The gates.
const (
	InRegistry   = "verify_in_registry"
	UnderPrefix  = "enforce_path_prefix"
	Independent  = "assert_sod_independence"
	NoDirectTool = "deny_direct_tool_call_for_role"
	ValidInput   = "validate_adapter_input"
	BoundaryOnly = "assert_boundary_only_evidence"
)

// The classes of tools.
const (
	ExternalEffect = "external_effect"
	ReadOnly       = "read_only"
)

// OwnPrefix begins the id of each finding that no rule of the author's makes.
const OwnPrefix = "charter/"
