// Package limit names every bound that Writ enforces. Passing one gives a quick refusal that
// names it. docs/limits.md lists them for users.
package limit

import "time"

// Units of size.
const (
	KiB = 1 << 10
	MiB = 1 << 20
	GiB = 1 << 30
)

// Calls.
const (
	CallMaxBytes         = 1 * MiB
	CallMaxLevels        = 64
	NameMaxBytes         = 256
	NumberMaxDigits      = 100
	NumberMaxExponent    = 400
	BatchRequestMaxCalls = 1000
	BatchRequestMaxBytes = 32 * MiB
	RedactMaxSearches    = 64 // removed values that are looked for in a call's other fields; with more, those go unread
)

// The shell commands of coding agents. Past one of these, a command counts as unparsed.
const (
	ShellMaxLevels    = 100     // of blocks, substitutions, wrappers and inner shells
	ShellMaxFrames    = 4000    // on the parser's stack
	ShellMaxSteps     = 1 << 20 // for any call; a step is about one byte read or expanded
	ShellByteMaxSteps = 16      // more, for each byte of its arguments
)

// Policies, schemas and the files that hold them.
const (
	PolicyMaxBytes      = 2 * MiB
	ReasonMaxBytes      = 1 * KiB
	SchemaMaxBytes      = 1 * MiB
	SchemaMaxPaths      = 10_000
	SchemaMaxSteps      = 500_000 // nodes visited while following references
	PathMaxBytes        = 2 * KiB
	RedactMaxPaths      = 256     // of one mandate
	DocumentMaxBytes    = 8 * MiB // a file of tools, a scenario, a receipt
	DocumentMaxLevels   = 128
	YAMLMaxBytes        = 2 * MiB // a larger document must be JSON, which costs far less to read
	YAMLMaxMarks        = 200_000 // commas and opening brackets
	AliasesMaxBytes     = 2 * MiB // what YAML aliases may add to a document
	DiagnosticsMaxCount = 1000
	RequestMaxBytes     = 32 * MiB // any other request body
	ImportMaxBytes      = 16 * GiB
	ImportMaxTitleLines = 20
	ImportMaxErrors     = 20 // reported before the check stops
	ImportMaxColumns    = 16_384
	ImportRowMaxCells   = 1000 // filled cells of the columns arguments.<path>
	BacktestMaxDrafts   = 100
	ScenarioMaxBytes    = 32 * MiB                 // the files that it names, together
	ScenarioMaxCalls    = 1_000_000                // with its repeats
	ScenarioMaxSeconds  = 100 * 365 * 24 * 60 * 60 // from its start to its last step

	FolderMaxFiles   = 1000     // of YAML and JSON, in a folder that is applied
	FolderMaxBytes   = 16 * MiB // those files together
	FolderMaxEntries = 100_000  // of any kind, outside dot-folders
	NoteMaxBytes     = 1 * KiB  // sealed with a ratification
	MarkdownMaxBytes = 60_000   // GitHub takes 65,536 characters in a comment, and a job may add some

	// A file of tools may cost as much to flatten as the full-sized schemas that it has room for.
	ToolFileMaxSteps = DocumentMaxBytes / SchemaMaxBytes * SchemaMaxSteps
)

// Contracts, and what they read.
const (
	ExpressionMaxBytes   = 4 * KiB
	ExpressionMaxLevels  = 100
	ArithmeticMaxBits    = 8192 // of a result's numerator and denominator together; a larger one is unknown
	PolicyMaxConstraints = 10_000
	CaseMaxBytes         = 64 * KiB
	SessionMaxIdle       = 30 * 24 * time.Hour // after which its counts and its case are forgotten
	SessionMaxFiles      = 10_000              // read, and again written; a higher count is unknown
	SessionsMaxCount     = 1_000_000           // with counts, and again with a case
	SessionsMaxBytes     = 256 * MiB           // likewise
)

// Charters.
const (
	BreakGlassMaxWait   = 30 * time.Minute // that a grant may last
	BreakGlassOpenWait  = time.Hour        // for a request to be opened
	BreakGlassMaxCount  = 1000             // requests and grants that have not ended
	RolesHeldMaxCount   = 10_000_000       // of one charter: an actor's role in one session, one task or all
	TaskMaxEvents       = 10_000           // that one certificate can name
	TaskMaxIdle         = 90 * 24 * time.Hour
	TasksMaxCount       = 1_000_000
	TasksMaxBytes       = 256 * MiB
	CertificateMaxBytes = 32 * MiB // it has its line twice, once as a string
	AgentMaxGrants      = 20       // requests and grants of one agent
	ValidationMaxSteps  = 200_000  // of holding a schema against one call's arguments
	AuditMaxCalls       = 10_000
	OutcomeMaxTools     = 100
)

// PermissionsMaxSteps bounds the search of a charter for allow rules that can decide no call.
const PermissionsMaxSteps = 10_000_000

// The ledger and the gate.
const (
	BatchMaxBytes      = 8 * MiB
	QueueMaxCalls      = 10_000
	QueueMaxBytes      = 64 * MiB
	ClockMaxBehind     = 5 * time.Minute
	AppendMaxWait      = 10 * time.Second
	RequestIDMaxAge    = 24 * time.Hour
	RequestIDsMaxCount = 1_000_000
	RotationsMaxCount  = 1000 // of one log's key; every receipt carries them
)

// Evidence.
const (
	ManifestMaxBytes   = 16 * MiB              // also any other file of an export that has no rows
	RowMaxBytes        = 2*BatchMaxBytes + MiB // a line as a string, with its proof
	CheckpointMaxBytes = 16 * KiB
	WatchMaxWait       = ProjectionMaxWait + 30*time.Second // for a checkpoint and its proof
	ReplayMaxListed    = 100                                // mismatches; all are counted
)

// State that callers can grow. At a cap, what is new is refused and nothing is forgotten.
const (
	WindowMaxSeconds    = 90 * 24 * 60 * 60
	CounterMaxCalls     = 10_000_000
	CounterMaxSessions  = 1_000_000
	AgentsMaxCount      = 100_000
	AgentMaxDepartments = 64
	ToolsMaxCount       = 10_000
	ToolMaxVersions     = 1000
	ToolsMaxBytes       = 64 * MiB // the current schemas of one workspace, together
	PoliciesMaxCount    = 10_000
	KeysMaxCount        = 100_000
)

// Escalations, plans and outcomes.
const (
	EscalationResolveWait = time.Hour        // unless a mandate says otherwise
	EscalationUseWait     = 15 * time.Minute // likewise
	EscalationMaxSeconds  = 7 * 24 * 60 * 60 // that a mandate may say
	EscalationsMaxCount   = 10_000           // that are open
	AgentMaxEscalations   = 1000             // likewise
	ClosedMaxAge          = 24 * time.Hour   // for which a closed escalation can be looked up
	ClosedMaxCount        = 100_000
	PageMaxEscalations    = 1000
	StatusMaxWait         = 60 * time.Second
	PlanMaxSteps          = 1000
	PlanMaxSearches       = 200_000  // counted calls that its advice looks at, while other calls wait
	AdviceMaxBytes        = 16 * KiB // of the options for one finding
	OutcomeMaxAge         = RequestIDMaxAge
	SequenceMaxSteps      = 16
)

// Webhooks.
const (
	WebhookMaxWait  = 15 * time.Second // for one answer
	WebhookMaxPause = 5 * time.Minute  // between tries
	WebhookMaxAge   = 24 * time.Hour   // of a notice that is still sent
)

// Traces.
const (
	TraceQueueMaxSpans = 32_768                 // that wait for the collector
	TraceStateMaxBytes = 512                    // of a caller's tracestate
	TraceFlushMaxWait  = 500 * time.Millisecond // for the collector, at the end of a command
	TraceDrainMaxWait  = 5 * time.Second        // likewise, of a server
)

// Kafka, and the other nodes on it.
const (
	BrokerMaxWait  = 5 * time.Second // for one request
	ForwardMaxWait = 2 * time.Second // for the writer's answer, before a follower takes over

	IntakeKeyMaxBytes  = 1 * KiB  // of a record's key, if its answer is to have the same
	DeadLetterMaxBytes = 64 * KiB // of the record that one quotes
)

// Connections to the server.
const (
	HeaderMaxBytes = 64 * KiB
	HeaderMaxWait  = 10 * time.Second
	BodyMaxWait    = 60 * time.Second // for a whole body; for each part of an import or an export
	IdleMaxWait    = 2 * time.Minute
	StopMaxWait    = 20 * time.Second // for requests in flight
)

// The MCP gateway.
const (
	MCPMessageMaxBytes    = 32 * MiB
	MCPSessionsMaxCount   = 64 // of a listener; each may be a process
	MCPSessionMaxIdle     = 30 * time.Minute
	MCPSessionMaxRequests = 1000 // open in each direction; also its unfinished tasks and rounds
	MCPBacklogMaxMessages = 100  // for a client that has no stream open
	MCPListMaxPages       = 1000
	MCPOutcomesMaxCount   = 10_000           // not yet recorded
	MCPAnswerWait         = 5 * time.Minute  // for the server, unless --timeout says otherwise
	MCPPingMaxWait        = 5 * time.Second  // after that, for a sign of life
	MCPRoundMaxWait       = 15 * time.Minute // for the next round of a call
	MCPWritMaxWait        = 15 * time.Second // for one answer
	MCPRetryMaxWait       = 2 * time.Second  // for Writ to come back, while a client waits
	MCPOutcomeMaxWait     = time.Minute      // likewise, for an outcome
	MCPDrainMaxWait       = 5 * time.Second  // at the end: for answers, and again for outcomes
	MCPExitMaxWait        = time.Second      // for the server's process, before each signal
)

// The coding-agent hook.
const (
	HookEventMaxBytes = 128 * MiB        // from the client, with the contents of files
	HookMaxWait       = 5 * time.Second  // for one run
	HookClientMaxWait = 30 * time.Second // after which the client gives up on it
	HookMaxTries      = 3                // of a server
)

// The report in an export. A verifier writes it again and compares the bytes, so a change to one of
// these is a new report.Format.
const (
	ReportMaxBars          = 64
	ReportMaxAgents        = 200     // listed
	ReportMaxRules         = 25      // listed, of those that fired
	ReportMaxUnanswered    = 50      // escalations listed
	ReportMaxRows          = 500     // of any other list
	ReportMaxCounted       = 100_000 // agents told apart; likewise rules, resolvers and policies
	ReportMaxWaiting       = 20_000  // escalations remembered until their answers come
	ReportNameMaxBytes     = 256
	ReportTextMaxBytes     = 1 * KiB
	ReportPolicyMaxBytes   = 64 * KiB // of one version's rules, as HTML
	ReportPoliciesMaxBytes = 2 * MiB  // after which no further version's are shown
	ReportRuleMaxLevels    = 12
	ReportLineMaxLevels    = 10_000
	ReportCellMaxBytes     = 30_000 // in CSV; Excel breaks a row at a cell of over 32,767 characters
)

// Reads.
const (
	ProjectionMaxStall    = 15 * time.Second
	ProjectionMaxWrite    = 60 * time.Second // replaces the stall while a write is under way and none has failed
	ProjectionMaxWait     = 60 * time.Second // of a server; a command waits while the projection advances
	PageMaxDecisions      = 10_000
	ActivityMaxRanked     = 10 // agents, and again rules
	PageMaxCases          = 1000
	PageMaxBytes          = 16 * MiB
	QueryMaxBytes         = 256 * MiB
	SealedImpactMaxAgents = 1000
)

// ComparisonMaxDifferences bounds those that a check of the projection names. It counts them all.
const ComparisonMaxDifferences = 100

// A server's clients.
const (
	ServerMaxConnections = 16_384
	InFlightMaxRequests  = 4096     // of one workspace and kind
	InFlightMaxBytes     = 64 * MiB // in their bodies
)
