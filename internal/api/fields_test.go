package api

import (
	"reflect"
	"slices"
	"testing"

	"github.com/writ-ledger/writ/events"
)

func TestACallIsDescribedWithEveryCharterField(t *testing.T) {
	for _, name := range events.CharterFields {
		if !slices.ContainsFunc(reflect.VisibleFields(reflect.TypeFor[callBody]()), func(f reflect.StructField) bool { return f.Tag.Get("json") == name+",omitempty" }) {
			t.Errorf("callBody lacks %s", name)
		}
	}
}
