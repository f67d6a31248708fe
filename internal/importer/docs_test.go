package importer

import (
	"os"
	"regexp"
	"testing"

	"github.com/writ-ledger/writ/schemas"
)

func TestTheManualsFilesHoldTheSameCalls(t *testing.T) {
	page, err := os.ReadFile("../../docs/import.md")
	if err != nil {
		t.Fatal(err)
	}
	tools, _, err := schemas.Read("", []byte(`properties: {amount: {type: number}, customer: {properties: {email: {type: string}}}}`), "refund")
	if err != nil {
		t.Fatal(err)
	}
	o := Options{Tools: schemas.Registry{"refund": tools[0]}}
	examples := regexp.MustCompile("(?s)```(?:jsonl|csv)(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(examples) != 3 {
		t.Fatalf("%d examples", len(examples))
	}
	want := describe(t, examples[0][1], o)
	for _, m := range examples[1:] {
		if got := describe(t, m[1], o); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
