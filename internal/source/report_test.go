package source

import (
	"errors"
	"fmt"
	"testing"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

func TestReportKeepsTheOrderOfLines(t *testing.T) {
	report := Report{File: "f"}
	report.Warnf(&value.Value{}, "doubt", "only a warning")
	if err := report.Err(fault.Invalid); err != nil {
		t.Fatal(err)
	}
	for i, line := range []int{5, 2, 5, 1} {
		report.ErrorAt(line, "code", "e%d", i)
	}
	err := report.Err(fault.Invalid)
	if got := fmt.Sprint(ErrorsIn(err)); !errors.Is(err, fault.Invalid) || got != "[f:1: e3 f:2: e1 f:5: e0 f:5: e2]" {
		t.Errorf("%v: %s", err, got)
	}
	for range limit.DiagnosticsMaxCount {
		report.ErrorAt(9, "code", "more")
	}
	if !report.Full() || len(report.Errors) != limit.DiagnosticsMaxCount {
		t.Errorf("%d errors", len(report.Errors))
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"amount", "id", "beneficiary.iban", "Currency"}
	for word, want := range map[string]string{"amuont": "amount", "CURRENCY": "Currency", "iban": "beneficiary.iban", "x": "", "total": "", "": ""} {
		if want != "" {
			want = fmt.Sprintf("; did you mean %q?", want)
		}
		if got := Suggest(word, known); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

func TestReadersOfNodes(t *testing.T) {
	name := func(r *Report, v *value.Value) any { return r.Name(v, "id") }
	names := func(r *Report, v *value.Value) any { return r.Names(v) }
	choice := func(r *Report, v *value.Value) any { return r.Choice(v, "AND", "OR") }
	whole := func(r *Report, v *value.Value) any { return r.Whole(v, 1, 10) }
	for _, c := range []struct {
		read             func(*Report, *value.Value) any
		text, want, code string
	}{
		{name, "7", "7", ""}, {name, "' '", "", "bad_name"}, {name, "[a]", "", "wrong_type"}, {name, "", "", "wrong_type"},
		{names, "a", "[a]", ""}, {names, "[a, 7]", "[a 7]", ""}, {names, "[a, {}]", "[a]", "wrong_type"},
		{choice, "' or '", "OR", ""}, {choice, "xor", "", "bad_value"},
		{whole, "1e1", "10", ""}, {whole, "11", "0", "bad_value"}, {whole, "0", "0", "bad_value"}, {whole, "1.5", "0", "bad_value"}, {whole, "'1'", "0", "bad_value"},
	} {
		var report Report
		c.read(&report, nil) // a key that was left out is no error
		got, code := fmt.Sprint(c.read(&report, mustParse(t, "", "k: "+c.text).Get("k"))), ""
		for _, d := range report.Errors {
			code += d.Code
		}
		if got != c.want || code != c.code {
			t.Errorf("%q: got %q and %q, want %q and %q", c.text, got, code, c.want, c.code)
		}
	}
}
