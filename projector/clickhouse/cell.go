package clickhouse

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/events"
)

// plainCell returns nil, an int64, a float64 or a string. What no number can hold exactly becomes
// text, and a list, a tuple or a map becomes JSON.
func plainCell(v reflect.Value) any {
	switch {
	case !v.IsValid():
		return nil
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
		return plainCell(v.Elem())
	case v.CanInt():
		return v.Int()
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return int64(v.Uint())
	case v.CanFloat() && math.IsNaN(v.Float()):
		return nil // as in SQLite
	case v.CanFloat() && !math.IsInf(v.Float(), 0):
		return v.Float()
	case v.CanUint() || v.CanFloat():
		return fmt.Sprint(v.Interface())
	}
	addressed := reflect.New(v.Type())
	addressed.Elem().Set(v)
	switch c := addressed.Interface().(type) {
	case *string:
		return strings.ToValidUTF8(*c, "\ufffd")
	case *bool:
		if *c {
			return int64(1)
		}
		return int64(0)
	case *time.Time:
		return events.TimeOf(*c).String()
	case fmt.Stringer:
		return c.String()
	}
	encoded, err := json.Marshal(plainJSON(v), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return strings.ToValidUTF8(fmt.Sprint(v.Interface()), "\ufffd")
	}
	return string(encoded)
}

// plainJSON keeps a list of small numbers from being written as base64.
func plainJSON(v reflect.Value) any {
	bytes, ok := v.Interface().([]uint8)
	if !ok {
		return v.Interface()
	}
	numbers := make([]int, len(bytes))
	for i, b := range bytes {
		numbers[i] = int(b)
	}
	return numbers
}
