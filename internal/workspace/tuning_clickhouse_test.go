//go:build stack

package workspace

import "testing"

func TestASweepThroughTheSieveEqualsBacktestsOnSQLite(t *testing.T) {
	s := newSite(t)
	embedded := s.start()
	s.eventful(embedded, 1)
	shared := s.open(onClickHouse(t))
	sweepsEqualBacktests(t, shared, embedded, 1)

	// Here the sieve settles most calls, and a wider window needs earlier ones.
	narrow := BacktestRequest{Window: Window{From: "2026-03-02T09:20:00Z"}}
	narrow.Draft = draftOf(`{id: few, agents: [a0], rules: [{id: few, type: sequence, decision: block,
  conditions: {mode: velocity, match_action_types: [look_up], max_count: 1, window_seconds: 5, scope: workspace}}]}`)
	r := SweepRequest{BacktestRequest: narrow, Vary: "few.window_seconds"}
	r.Values = append(r.Values, []byte("1"), []byte("3000"), []byte("60"))
	same(t, "a sweep of a window", must(shared.Sweep(shared.ctx, owner, r)), must(embedded.Sweep(embedded.ctx, owner, r)))
}

func TestASuggestionIsTheSameOnClickHouse(t *testing.T) {
	s := newSite(t)
	embedded := s.start()
	s.eventful(embedded, 2)
	shared := s.open(onClickHouse(t))
	for _, r := range []SuggestRequest{{}, {Departments: []string{"front"}, Window: Window{From: "2026-03-02T09:20:00Z"}}} {
		same(t, "a suggestion", must(shared.Suggest(shared.ctx, owner, r)), must(embedded.Suggest(embedded.ctx, owner, r)))
	}
}
