package author

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/model"
)

var (
	anyText   = model.Text(200)
	anyScalar = model.Either(model.Number, anyText)
	currency  = model.Either(model.Null, model.Text(8))
)

// comparisons are the operators that a draft may use, with the type of argument and the value that each fits.
var comparisons = []struct {
	types     []string // nil for any
	operators []string
	value     model.Schema
}{
	{numeric, []string{">", ">=", "<", "<=", "==", "!="}, model.Number},
	{numeric, []string{"between", "not_between"}, model.List(model.Number, 2, 2)},
	{numeric, []string{"in", "not_in"}, model.List(model.Number, 1, 50)},
	{[]string{"string"}, []string{"==", "!=", "starts_with", "ends_with", "contains", "not_contains", "matches"}, anyText},
	{[]string{"string"}, []string{"in", "not_in"}, model.List(anyText, 1, 50)},
	{[]string{"boolean"}, []string{"==", "!="}, model.Boolean},
	{[]string{"array"}, []string{"contains", "not_contains"}, anyScalar},
	{[]string{"array"}, []string{"contains_any"}, model.List(anyScalar, 1, 50)},
	{[]string{"string", "array"}, []string{"length_gt", "length_lt"}, model.Integer},
	{nil, []string{"exists", "not_exists"}, model.Null},
}

var numeric = []string{"number", "integer"}

// condition returns the schema of one comparison. sent lets an endpoint write only what fits the argument's type.
// checked is looser, since the compiler says far better than a validator what does not fit.
func (f *typedForm) condition() (sent, checked model.Schema) {
	shape := func(fields, operators []string, value, currency model.Schema) model.Schema {
		return model.Object(model.Words(fields...).Named("field"), model.Words(operators...).Named("operator"), value.Named("value"), currency.Named("currency"))
	}
	var shapes []model.Schema
	var operators []string
	for _, c := range comparisons {
		in := model.Null
		if slices.Equal(c.types, numeric) && slices.ContainsFunc(f.fields(nil), func(path string) bool { return strings.HasSuffix("."+path, ".currency") }) {
			in = currency
		}
		if fields := f.fields(c.types); fields != nil {
			shapes = append(shapes, shape(fields, c.operators, c.value, in))
		}
		operators = append(operators, c.operators...)
	}
	value := model.Either(anyScalar, model.Boolean, model.List(anyScalar, 1, 50), model.Null)
	return model.Either(shapes...), shape(f.fields(nil), slices.Compact(slices.Sorted(slices.Values(operators))), value, currency)
}

// fields returns the paths that have one of these types, or with nil all.
func (f *typedForm) fields(types []string) (fields []string) {
	for _, t := range f.tools {
		for _, p := range t.paths {
			if types == nil || slices.ContainsFunc(p.Type, func(name string) bool { return slices.Contains(types, name) }) {
				fields = append(fields, p.Path)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(fields)))
}
