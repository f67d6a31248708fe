package scenario

import (
	"slices"
	"strings"
	"testing"
)

func TestRepeatAndReset(t *testing.T) {
	const pay = "agent: a, tool: pay, arguments: {amount: 1}"
	result, err := Run("s.yaml", []byte(setUp+`steps:
  - {`+pay+`, repeat: 3, every: 60, expect: allow}
  - {`+pay+`, fired: [burst]}
  - {`+pay+`, reset: true, at: 1, expect: allow}
  - {`+pay+`, departments: [d], fired: [burst]}
  - {agent: b, departments: [d], tool: pay, arguments: {amount: 1}, fired: [burst]}
  - {`+pay+`, reset: true, repeat: 3, every: 59, expect: allow}
`), files)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range result.Steps {
		got = append(got, s.Failure)
	}
	if want := []string{"", "", "", "", "", "expected allow, got escalate, at call 2 of 3"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestTimesThatCannotBe(t *testing.T) {
	for steps, want := range map[string]string{
		"{%, repeat: 0}":                           "repeat",
		"{%, every: 1}":                            "this step has none",
		"{%, reset: 1}":                            "reset",
		"{%, repeat: 2, every: 10}, {%, at: 9}":    "goes back in time",
		"{%, repeat: 1000000, every: 3000000000}":  "would end more than",
		"{%, repeat: 600000}, {%, repeat: 400001}": "limit of 1000000 calls",
	} {
		_, err := Run("s.yaml", []byte(setUp+"steps: ["+strings.ReplaceAll(steps, "%", "agent: a, tool: x, expect: allow")+"]"), files)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", steps, err)
		}
	}
}
