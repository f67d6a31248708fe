package events

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"
)

// fill sets about half the exported fields, whichever a struct may come to have.
func fill(v reflect.Value, random *rand.Rand) {
	if !v.CanSet() || v.Kind() != reflect.Struct && random.IntN(2) == 0 {
		return
	}
	switch v.Kind() {
	case reflect.String:
		v.SetString([]string{"plain", "é \"<&>\\\n\u2028"}[random.IntN(2)])
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(random.Int64N(1<<40) - 5)
	case reflect.Uint8:
		v.SetUint(random.Uint64N(3))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fallthrough
	case reflect.Array:
		fill(v.Index(0), random)
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), random)
		}
	default:
		panic("fill knows no " + v.Kind().String())
	}
}

func TestTheEncoderWritesWhatMarshalWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		for _, body := range []Body{new(ActionProposed), new(DecisionMade)} {
			fill(reflect.ValueOf(body).Elem(), random)
			var w encoder
			w.body(body)
			if want, err := json.Marshal(body); err != nil || w.err != nil || string(w.out) != string(want) {
				t.Fatalf("got  %s, %v\nwant %s, %v", w.out, w.err, want, err)
			}
		}
	}
	var w encoder
	if w.body(&DecisionMade{Reasoning: "\xff"}); w.err == nil {
		t.Error("broken text was sealed")
	}
}
