package events

import stdjson "encoding/json"

// SecondKeySet says whether, from now on, an API key may ratify or retire only what another has proposed.
type SecondKeySet struct {
	Required bool   `json:"required"`
	By       string `json:"by"`
}

// PolicyProposed offers the ratification of a version or, with Retire, its retirement. It takes the place of
// any open proposal for the same policy.
type PolicyProposed struct {
	PolicyID  string             `json:"policy_id"`
	Shadow    bool               `json:"shadow,omitzero"`
	Retire    bool               `json:"retire,omitzero"`
	Version   int                `json:"version"`
	Hash      string             `json:"hash"`
	Source    stdjson.RawMessage `json:"source,omitzero"`
	Schemas   []SchemaRef        `json:"schemas"`
	Scenarios []ScenarioRun      `json:"scenarios,omitempty"`
	Folder    string             `json:"folder,omitempty"` // identifies all the changes of the folder that it is one of
	Proposer  string             `json:"proposer"`
	By        string             `json:"by"`
	Note      string             `json:"note,omitempty"`
}

// A ScenarioRun is a scenario file that a policy has passed.
type ScenarioRun struct {
	Name   string `json:"name"`
	Hash   string `json:"hash"` // "sha256:<hex>" of its text
	Passed int    `json:"passed"`
}

// ProposalWithdrawn closes a proposal that was not taken up.
type ProposalWithdrawn struct {
	ProposalID string `json:"proposal_id"`
	By         string `json:"by"`
}

// A ProposalRef names the proposal that a ratification or a retirement takes up.
type ProposalRef struct {
	ID       string `json:"id"`
	Proposer string `json:"proposer"`
	By       string `json:"by"`
}

// EventType implements Body.
func (*SecondKeySet) EventType() string { return "second_key.set" }

// EventType implements Body.
func (*PolicyProposed) EventType() string { return "policy.proposed" }

// EventType implements Body.
func (*ProposalWithdrawn) EventType() string { return "proposal.withdrawn" }
