//go:build stack

package main

import "testing"

func TestAProjectionOnClickHouseVerifiesWhileCallsGoOn(t *testing.T) {
	t.Parallel()
	h := newHost(t, sharedKafka(t), sharedClickHouse(t))
	c := newCrowd(t, h.limit(25))
	c.start(h.serve())
	for range 3 {
		c.more(50)
		h.run("", "verify", "--projection")
	}
	c.finish()
}
