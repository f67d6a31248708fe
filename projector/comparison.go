package projector

// A Comparison is how a store, as it stood, differs from its ledger.
type Comparison struct {
	Events      int64            `json:"events" jsonschema:"How many of the ledger's events the projection claims to show"`
	Rows        map[string]int64 `json:"rows" jsonschema:"The rows that were compared, by view"`
	Total       int64            `json:"total" jsonschema:"The number of differences"`
	Differences []Difference     `json:"differences" jsonschema:"The first of them"`
}

// A Difference is one row that is not as the ledger has it. It never quotes a cell.
type Difference struct {
	View       string   `json:"view" jsonschema:"A public view; or calls, cases, imports, tallies or watermark, which Writ itself reads"`
	Seq        *int64   `json:"seq" jsonschema:"Null for a view as a whole, and for an added row whose seq is no integer"`
	Kind       string   `json:"kind" jsonschema:"changed, added or removed"`
	Columns    []string `json:"columns" jsonschema:"Those that were changed"`
	DecisionID string   `json:"decision_id,omitempty"`
}
