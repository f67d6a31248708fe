package source

import (
	"testing"

	"github.com/writ-ledger/writ/internal/value"
)

func TestWhatFlowWritesIsReadTheSame(t *testing.T) {
	const text = `{"plain":["a-b.c/d","No","null","1e3","0x10","",">"," a","a: b","a #b","a, b","*a","<<","é😀","\"\\\n\t\u0000\u0007\u001b\u007f\u0085\u00a0\u2028\ufeff\udb40\udc01"],` +
		`"numbers":[9007199254740993,0.10,-1e400],"<<":{"a":1},"true":{"":null,"b":[true,[],{}]}}`
	want, err := value.Parse([]byte(text), 8)
	if err != nil {
		t.Fatal(err)
	}
	var report Report
	if got := Parse("a.yaml", []byte("key: "+Flow(&want)), &report).Get("key"); got == nil || got.Fingerprint() != want.Fingerprint() {
		t.Errorf("%s was read as %v: %v", Flow(&want), got, report.Errors)
	}
}
