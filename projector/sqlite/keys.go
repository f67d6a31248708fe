package sqlite

import (
	"hash/crc32"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

// hashOf stands for a name in an index, in four bytes. A query compares the name too, so a collision costs only time.
func hashOf(name string) int64 { return int64(int32(crc32.ChecksumIEEE([]byte(name)))) }

// findingHash stands for one filter by findings. An empty id picks all.
func findingHash(shadow bool, policyID, ruleID string) int64 {
	if shadow {
		return hashOf("shadow\x00" + policyID + "\x00" + ruleID)
	}
	return hashOf(policyID + "\x00" + ruleID)
}

// findingHashes returns one for each such filter that a call passes.
func findingHashes(r *events.Record) (hashes []int64) {
	add := func(shadow bool, findings []events.Finding) {
		for _, f := range findings {
			hashes = append(hashes, findingHash(shadow, f.PolicyID, ""), findingHash(shadow, "", f.RuleID), findingHash(shadow, f.PolicyID, f.RuleID))
		}
	}
	add(false, r.Findings)
	if add(true, r.Shadow); len(r.Shadow) > 0 {
		hashes = append(hashes, findingHash(true, "", ""))
	}
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

// bitsOf is a Bloom filter, with which the index of agents or of sessions passes over calls that lack a finding.
func bitsOf(hashes ...int64) (bits int64) {
	for _, hash := range hashes {
		bits |= 1 << (hash & 63)
	}
	return bits
}

func findingKeyRows(r *events.Record) (rows [][]any) {
	for _, hash := range findingHashes(r) {
		rows = append(rows, []any{hash, int64(r.Decision), int64(r.Time), r.Seq, hashOf(value.Fold(r.ActionType))})
	}
	return rows
}
