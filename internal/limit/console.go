package limit

import "time"

// The console.
const (
	PassMaxAge     = 12 * time.Hour // of a sign-in
	SignInMaxBytes = 4 * KiB
	FormMaxBytes   = DocumentMaxBytes
	FormMaxRules   = 300  // of a draft in the form; likewise the conditions of one group
	FormMaxFields  = 6000 // with the hidden ones, they stay below the 10,000 that net/url reads
	FormMaxLevels  = 6    // of groups
	FormMaxOptions = 200  // in a list to choose from; with more, the name is typed
	ImpactMaxRows  = 5000
	IndentMaxBytes = 64 * KiB // larger JSON is shown as it is stored

	UnaskedReplayMaxCalls = 200_000 // a longer backtest comes without its sweep, and without that of the version in force
)
