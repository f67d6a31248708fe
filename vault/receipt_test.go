package vault_test

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/vault"
)

// receipt returns the receipt of a call that has a value in every field.
func receipt(t *testing.T) (*ledgertest.Writer, []byte) {
	w := ledgertest.NewWriter(t)
	call := ledgertest.Call(t, `{"agent":"a","tool":"pay","session":"s","arguments":{"card":"4111-secret"}}`, events.Block, events.Finding{PolicyID: "p", RuleID: "r", Reason: "too much"})
	action, decision := call[0].(*events.ActionProposed), call[1].(*events.DecisionMade)
	action.OccurredAt, decision.PolicySet, decision.ToolSchema = &ledgertest.Start, "sha256:01", &events.SchemaRef{Name: "pay", Version: 1, Hash: "sha256:02"}
	decision.Limits = []events.LimitState{{PolicyID: "p", RuleID: "r", Scope: "agent", Group: "a", Members: 1, Count: 3, Limit: value.DecimalOf(2), Window: 60}}
	w.Seal(call...)
	w.Calls(3)
	sealed := w.Events()
	proof := must(w.Signer.Prove(w.Head, &sealed[2], treeOf(sealed)))
	return w, must(json.Marshal(must(vault.NewReceipt(&sealed[1], &sealed[2], proof))))
}

func TestReceiptVerifiesAlone(t *testing.T) {
	w, data := receipt(t)
	if bytes.Contains(data, []byte("secret")) {
		t.Errorf("the receipt quotes an argument: %s", data)
	}
	tree := must(value.Parse(data, 10))
	for name, form := range map[string][]byte{"as written": data, "reordered": tree.Canonical(), "in a reply": append([]byte(`{"ok":true,`), data[1:]...)} {
		r, c, err := vault.VerifyReceipt(form, w.Signer.Key())
		if err != nil || !c.Matches(w.Head) || r.DecisionID != w.Events()[2].ID || !reflect.DeepEqual(must(json.Marshal(r)), data) {
			t.Errorf("%s: %+v, %v", name, r, err)
		}
	}
	if _, _, err := vault.VerifyReceipt(data, ledgertest.NewWriter(t).Signer.Key()); err == nil {
		t.Error("it passed under another key")
	}
}

func TestEveryFieldOfAReceiptMatters(t *testing.T) {
	w, data := receipt(t)
	root := must(value.Parse(data, 10))
	tried := 0
	refuse := func(what, top string) {
		t.Helper()
		tried++
		_, _, err := vault.VerifyReceipt(root.AppendJSON(nil), w.Signer.Key())
		if err == nil || top != "provenance" && !strings.Contains(err.Error(), top) {
			t.Errorf("%s in %s: %v", what, top, err)
		}
	}
	var walk func(v *value.Value, top string)
	walk = func(v *value.Value, top string) {
		items := v.Items
		if v.Is(value.Object | value.List) {
			v.Items = slices.Concat(items, []value.Value{{Kind: value.String, Key: "approved_by"}})
			refuse("an added member", top)
		} else {
			v.Text += "1"
			refuse("a changed "+v.Key, top)
			v.Text = v.Text[:len(v.Text)-1]
		}
		for i := range items {
			within := top
			if v == &root {
				within = items[i].Key
			}
			v.Items = slices.Concat(items[:i], items[i+1:])
			refuse("a dropped "+items[i].Key, within)
			if v.Items = items; items[i].Text != "0" { // 01 is not JSON
				walk(&items[i], within)
			}
		}
		v.Items = items
	}
	walk(&root, "")
	if tried < 70 {
		t.Errorf("only %d changes were tried", tried)
	}
}

func TestADeepRatificationVerifies(t *testing.T) {
	const levels = 60 // it would never end if each level doubled the work
	w := ledgertest.NewWriter(t)
	nested := []byte(strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels))
	w.Seal(&events.PolicyRatified{PolicyID: "p", Source: nested, Diff: []byte("{}"), Impact: []byte("{}")})
	sealed := w.Events()
	proof := must(w.Signer.Prove(w.Head, &sealed[1], treeOf(sealed)))
	if _, _, err := vault.VerifyRatification(must(json.Marshal(must(vault.NewRatificationReceipt(&sealed[1], proof)))), w.Signer.Key()); err != nil {
		t.Error(err)
	}
}

func TestReceiptLinesCannotBeRewrittenToMatch(t *testing.T) {
	w, data := receipt(t)
	for _, c := range []struct{ old, instead, want string }{
		{"block", "allow", "event 2 is not in the log"},
		{`"s\"`, `"t\"`, "event 1, the action, was changed"},
		{`{\"v\":1`, `{\"v\":2`, "unknown to this version"},
		{`{"v":1`, `{"v":1,"v":1`, "is repeated"},
		{`{"v":1`, strings.Repeat(" ", limit.DocumentMaxBytes) + `{"v":1`, "larger than the limit"},
		{string(data), `[]`, "not a receipt"},
	} {
		_, _, err := vault.VerifyReceipt(bytes.ReplaceAll(data, []byte(c.old), []byte(c.instead)), w.Signer.Key())
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%v, want %q", err, c.want)
		}
	}
}
