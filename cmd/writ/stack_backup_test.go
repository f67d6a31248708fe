//go:build stack

package main

import (
	"path/filepath"
	"slices"
	"testing"
)

func TestABackupPullsALedgerFromKafkaWhileItGrows(t *testing.T) {
	t.Parallel()
	const most = 25
	embedded := newHost(t)
	live := embedded.another().with(sharedKafka(t), sharedClickHouse(t))
	c := newCrowd(t, live.limit(most))
	node := live.serve()
	c.start(node)
	c.more(2 * most)
	before := live.export().lines()

	embedded.data = live.data
	embedded.refuses("give --kafka", "backup", "--out", filepath.Join(t.TempDir(), "none"))
	for _, from := range []host{live, live.another()} {
		embedded.data = filepath.Join(t.TempDir(), "backup")
		from.run("", "backup", "--out", embedded.data)
		embedded.run("", "verify")
		if got := embedded.export().lines(); len(got) < len(before) || !slices.Equal(got[:len(before)], before) {
			t.Errorf("the backup's %d events do not begin with the %d from before it", len(got), len(before))
		}
	}
	c.finish()
	c.expectLedger(live, most)
}
