package importer

import (
	"strings"
	"testing"
)

func oneCell(separator, path, cell string) string {
	return strings.ReplaceAll(head+",arguments."+path+"\n"+goodRow+",", ",", separator) + `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
}

func argumentsOf(t *testing.T, text string, o Options) string {
	t.Helper()
	_, rows := mustCheck(t, text, o)
	arguments, err := rows[0].Call.Arguments()
	if err != nil {
		t.Fatal(err)
	}
	return string(arguments)
}

func TestCellsTakeTheSchemasTypes(t *testing.T) {
	for _, c := range [][3]string{
		{"amount", " 9007199254740993 ", `{"amount":9007199254740993}`},
		{"amount", "null", `{"amount":null}`},
		{"amount", " ", `{}`},
		{"count", "1.5", `{"count":1.5}`},
		{"urgent", "TRUE", `{"urgent":true}`},
		{"urgent", "No", `{"urgent":false}`},
		{"urgent", "1", `{"urgent":true}`},
		{"note", " 007", `{"note":" 007"}`},
		{"note", "null", `{"note":"null"}`},
		{"tags", `["a", 1]`, `{"tags":["a",1]}`},
		{"either", "7", `{"either":7}`},
		{"either", "007", `{"either":"007"}`},
		{"either", "true", `{"either":"true"}`},
		{"Payee.iban", "12", `{"payee":{"IBAN":"12"}}`},
		{`new\.key.x`, "12", `{"new.key":{"x":"12"}}`},
	} {
		if got := argumentsOf(t, oneCell(",", c[0], c[1]), options(t)); got != c[2] {
			t.Errorf("%s %q: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
	both := head + ",arguments.payee.iban,arguments\n" + goodRow + `,x,"{""payee"":{""id"":1}}"`
	if got := argumentsOf(t, both, options(t)); got != `{"payee":{"id":1,"IBAN":"x"}}` {
		t.Error(got)
	}
}

func TestNumbers(t *testing.T) {
	for _, c := range []struct {
		separator  string
		mark       DecimalMark
		cell, want string
	}{
		{",", "", "0.10", "0.10"}, {",", "", "+007", "7"}, {",", "", ".5", "0.5"}, {",", "", "1.5E+3", "1.5E+3"},
		{",", "", "1,234.5", "1234.5"}, {",", "", "1.234,5", "1234.5"}, {",", "", "1 234,5", "1234.5"}, {",", "", "1'234.5", "1234.5"},
		{",", "", "12,34,567", "1234567"}, {",", "", "0,123", "0.123"}, {",", "", "1.234", "1.234"}, {";", "", "1.25", "1.25"},
		{",", "", "−5", "-5"}, {",", "", "(1,234.50)", "-1234.50"}, {";", "", "5,5-", "-5.5"},
		{",", Point, "1,234", "1234"}, {",", Comma, "1,234", "1.234"}, {";", Point, "1.234", "1.234"}, {",", Comma, "1.234", "1234"},
		{",", "", "1,234", "may be 1234 or 1.234"}, {";", "", "1.234", "may be 1.234 or 1234"},
		{",", Point, "1,5", "wants a number"}, {",", "", "1,2,3", "wants a number"}, {",", "", "5 EUR", "wants a number"},
		{",", "", "-", "wants a number"}, {",", "", "(-5)", "wants a number"}, {",", "", "NaN", "wants a number"}, {",", "", "5%", "wants a number"},
	} {
		o, text := options(t), oneCell(c.separator, "amount", c.cell)
		if o.Decimal = c.mark; strings.Contains(c.want, " ") {
			if got := refusals(t, text, o); got[0].Line != 2 || !strings.Contains(got[0].Message, c.want) {
				t.Errorf("%+v: got %v", c, got)
			}
		} else if got := argumentsOf(t, text, o); got != `{"amount":`+c.want+`}` {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
