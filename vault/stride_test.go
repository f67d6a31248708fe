//go:build !race

package vault_test

const sweepStride = 1
