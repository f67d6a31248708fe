//go:build race

package vault_test

// Under the race detector a verification takes many times as long, so a sweep tries only some of the bytes.
const sweepStride = 29
