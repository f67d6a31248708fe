// An agent with one guarded tool. docs/sdk.md says how to run it.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"

	writ "github.com/writ-ledger/writ/sdk/go"
)

type refundArguments struct {
	Order    string      `json:"order"`
	Amount   json.Number `json:"amount"`
	Currency string      `json:"currency"`
}

func refund(_ context.Context, a refundArguments) (string, error) {
	return fmt.Sprintf("Refunded %s %s for %s.", a.Amount, a.Currency, a.Order), nil
}

func main() {
	client, err := writ.New("", "") // WRIT_SERVER and WRIT_API_KEY
	if err != nil {
		log.Fatal(err)
	}
	guarded := writ.Guard(client, writ.Spec{Agent: "support", Tool: "refund"}, refund)

	for _, arguments := range []refundArguments{{"A-1", "19.90", "USD"}, {"A-2", "800", "USD"}, {"A-3", "9000", "USD"}} {
		result, err := guarded(context.Background(), arguments)
		if refusal, ok := errors.AsType[*writ.Refusal](err); ok {
			result = refusal.Error() // a real agent gives this to its model as the tool's result
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Println(result)
	}
}
