package vault_test

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/writ-ledger/writ/vault"
)

// The files are what `writ vault key` and `writ receipt ID --json` print.
func ExampleVerifyReceipt() {
	key, err := os.ReadFile("../internal/cli/testdata/golden/first.key")
	if err != nil {
		log.Fatal(err)
	}
	data, err := os.ReadFile("../internal/cli/testdata/golden/receipt.json")
	if err != nil {
		log.Fatal(err)
	}
	receipt, _, err := vault.VerifyReceipt(data, strings.TrimSpace(string(key)))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(receipt.AgentID, receipt.ActionType, receipt.Decision)
	// Output: till refund allow
}
