package author

import (
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/modeltest"
)

func question(text string) Question {
	return Question{Text: text, Agents: []string{"bot", "treasury-bot"}, Actions: []string{"wipe"}, Tools: registry()}
}

func TestAQuestionBecomesACall(t *testing.T) {
	m, e := scripted(t, modeltest.Says(`{"tool":"send_payment"}`), modeltest.Says(`{"amount":70000,"currency":"SAR","payee.iban":null,"tags[]":"urgent"}`))
	call, notes, err := Call(t.Context(), m, question("may treasury-bot pay 70,000 SAR?"))
	if err != nil || len(notes) != 2 {
		t.Fatal(notes, err)
	}
	holds(t, string(call.Payload), `{"agent_id":"treasury-bot","action_type":"send_payment","metadata":{"arguments":{"amount":70000,"currency":"SAR","tags":["urgent"]}}}`)
	holds(t, notes, "has no payee.iban", `"urgent" does not stand in the question`)
	holds(t, e.Heard()[0].Body, `"enum":["send_payment","wipe",""]`)
}

func TestAQuestionAboutAToolWithNoSchema(t *testing.T) {
	m, e := scripted(t, modeltest.Says(`{"agent":"bot","tool":"wipe"}`), modeltest.Says(`{"agent":"newbot","tool":"wipe"}`), modeltest.Says(`{"arguments":[{"name":"disk.id","value":2}]}`))
	call, notes, err := Call(t.Context(), m, question("can newbot wipe disk 2?"))
	holds(t, string(must(call, err).Payload), `"agent_id":"newbot"`, `{"disk":{"id":2}}`)
	holds(t, notes, "knows no agent", "is not registered")
	holds(t, e.Heard()[1].Last(), `the agent "bot" does not stand in the question`)
}

func TestAQuestionThatGivesNoCall(t *testing.T) {
	for want, c := range map[string]struct{ text, reply string }{
		"is empty":                {" ", "{}"},
		"longer than the limit":   {strings.Repeat("x", limit.QuestionMaxBytes+1), "{}"},
		"finds no known tool":     {"may bot fly?", `{"tool":""}`},
		"finds no agent":          {"may one pay?", `{"agent":"","tool":"send_payment"}`},
		"does not fit its schema": {"may bot pay?", `{"tool":"send_payment","decision":"allow"}`},
	} {
		m, _ := scripted(t, modeltest.Says(c.reply))
		_, _, err := Call(t.Context(), m, question(c.text))
		holds(t, err, want)
	}
}

func TestANameDoesNotStandInALongerOne(t *testing.T) {
	for text, want := range map[string]bool{
		"may 7 pay?": true, "7": true, "ask 7.": true, "77, or 7": true,
		"may 77 pay?": false, "may bot-7 pay?": false, "may 7.eu pay?": false, "may eu.7 pay?": false,
	} {
		if stands(text, "7") != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
