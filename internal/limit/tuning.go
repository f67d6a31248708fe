package limit

// SweepMaxValues bounds one sweep, in which each value has counters of its own.
const SweepMaxValues = 32
