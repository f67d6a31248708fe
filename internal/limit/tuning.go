package limit

// SweepMaxValues bounds one sweep, in which each value has counters of its own.
const SweepMaxValues = 32

// PageMaxSamples bounds the changed calls of one agent in a backtest's report.
const PageMaxSamples = 50

// Drafting a mandate from history.
const (
	SuggestMaxTools      = 1000      // that were called
	SuggestMaxGroups     = 1_000_000 // agent sessions and running rates within one day, at once
	SuggestMaxQuantities = 20_000    // arguments, and again rates; any more are not measured
	SuggestMaxRunaways   = 10_000    // sessions that are left out; any more are learnt from
	SuggestMaxWarnings   = 20
	SuggestMaxBytes      = 1 * MiB // of the rules; those with the least evidence give way
	SuggestMaxMargin     = 1000    // per cent
)
