package authzen

import (
	"fmt"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/value"
)

func FuzzRequest(f *testing.F) {
	const parties = `"subject":{"type":"agent","id":"till"},"resource":{"type":"tool","id":"refund","properties":{"arguments":{"amount":1e2}}}`
	for _, seed := range []string{
		`{` + parties + `,"action":{"name":"tools/call"},"context":{"session_id":"s","task_id":"t","time":1}}`,
		`{` + parties + `,"action":{"name":"pay","properties":{"amount":5}}}`,
		`{` + parties + `,"options":{"evaluations_semantic":"deny_on_first_deny"},"evaluations":[{"action":{"name":"a"}},{"subject":null}]}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		check := func(call *events.Call, err error) {
			if err != nil {
				if code := fault.Of(err); code != fault.Malformed && code != fault.TooLarge {
					t.Fatalf("the caller's mistake has the code %s: %v", code, err)
				}
			} else if tree, err := call.Tree(); err != nil || value.Arguments(tree) != tree.Get("metadata").Get("arguments") {
				t.Fatalf("the arguments are not in their place: %v", err)
			}
		}
		if batch, err := ReadMany(body); err != nil {
			check(nil, err)
		} else {
			for _, item := range batch.Items {
				check(item.Call, item.Err)
			}
		}
		one, err := ReadOne(body)
		if check(one, err); err != nil {
			return
		}
		batch, err := ReadMany(fmt.Appendf(nil, `{"evaluations":[%s]}`, body))
		if err != nil || len(batch.Items) != 1 || batch.Items[0].Err != nil {
			t.Fatalf("in a list it gives %+v, %v", batch, err)
		}
		alone, _ := one.Tree()
		if listed, _ := batch.Items[0].Call.Tree(); listed.Fingerprint() != alone.Fingerprint() {
			t.Fatalf("alone it is %s, and in a list %s", alone.Canonical(), listed.Canonical())
		}
	})
}
