package threshold

import (
	"fmt"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/fault"
)

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"cap=100,250,500", " a=b = -0.5, 1e3 ", "cap=1,000", "cap=1,1.0", "cap="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, values, err := Split(text)
		if err != nil {
			if code := fault.Of(err); code != fault.Malformed && code != fault.TooLarge {
				t.Fatalf("the refusal has the code %s", code)
			}
			return
		}
		var written []string
		for _, v := range values {
			written = append(written, v.String())
		}
		if _, again, err := Split("cap=" + strings.Join(written, ",")); err != nil || fmt.Sprint(again) != fmt.Sprint(values) {
			t.Fatalf("%v reads back as %v, %v", values, again, err)
		}
	})
}
