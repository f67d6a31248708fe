package limit

import "time"

// Ratification.
const (
	ProposalMaxAge     = 7 * 24 * time.Hour
	RatifyMaxScenarios = 20
)

// The study of a draft: its generated tests, its probes and its difference. Past one of these, the result
// says what was left untried.
const (
	StudyMaxWork     = 2_000_000 // for each of the three; a unit is about one rule, run on one call
	StudyMaxFill     = 100_000   // calls that are made to reach one limit
	StudyMaxLength   = 5000      // of a made-up text or list
	StudyMaxSteps    = 20_000    // in a generated scenario
	StudyMaxBytes    = 4 * MiB   // of its calls
	StudyMaxGaps     = 1000
	ExampleMaxBytes  = 4 * KiB // of the calls that show one change or gap
	StudyMaxExamples = 200     // changes, and gaps, that come with calls
	DiffMaxSettings  = 50      // changes outside rules that are tried one by one; the rest are tried together
)
