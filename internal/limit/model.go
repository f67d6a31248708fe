package limit

import "time"

// A model's endpoint.
const (
	ModelWait           = 2 * time.Minute // for one reply to author or ask, unless --model-timeout says otherwise
	ModelMaxWait        = time.Hour
	ModelMaxTries       = 3  // of one request that the endpoint puts off
	ModelMaxRequests    = 64 // in flight from one process
	ModelReplyMaxBytes  = 1 * MiB
	ModelReplyMaxLevels = 16
)

// Semantic guards.
const (
	GuardWait         = 3 * time.Second // for all the guards of one call, unless --guard-timeout says otherwise
	GuardMaxWait      = 8 * time.Second // less than the SDKs and the MCP gateway wait for an answer
	GuardSealWait     = time.Second     // what is kept of a caller's own deadline, to seal the decision
	GuardsMaxCount    = 16              // in one mandate
	GuardRuleMaxBytes = 2 * KiB
	GuardCallMaxBytes = 32 * KiB // a larger call is not cut short: its guards are unavailable
	GuardMaxTokens    = 1024
	GuardMaxCalls     = 8 // of one batch, asked about at once; after as many time-outs in a row, the rest are not asked about
	GuardMaxRounds    = 3 // of asking about one call, while new guards keep being ratified
)

// Drafting, and questions in words.
const (
	AuthorSourceMaxBytes = 64 * KiB
	AuthorMaxTries       = 3 // the first reply, and two after hearing what was wrong
	AuthorMaxRules       = 12
	AuthorMaxConditions  = 4 // of one rule
	AuthorMaxTools       = 8
	AuthorMaxFixtures    = 6 // shown for one rule, that it stops; and as many that it lets pass
	AuthorMaxTokens      = 4096
	QuestionMaxBytes     = 2 * KiB
	PromptMaxTools       = 200
	PromptMaxPaths       = 200 // of one tool
)
