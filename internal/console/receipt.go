package console

import (
	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

// A proof is what the verifier says of the file that a page offers.
type proof struct {
	vault.Checkpoint
	Key     string
	Failure error
}

func check[R any](v *visit, receipt *R, verify func(data []byte, key string) (*R, vault.Checkpoint, error)) (*proof, error) {
	head, err := v.workspace.Checkpoint(v.ctx, v.caller)
	if err != nil {
		return nil, err
	}
	file, err := api.Encode(receipt)
	p := &proof{Key: head.Key}
	_, p.Checkpoint, p.Failure = verify(file, head.Key)
	return p, err
}

func receipt(v *visit) error {
	r, err := v.workspace.Receipt(v.ctx, v.caller, v.PathValue("id"))
	if err != nil {
		return err
	}
	proof, err := check(v, r, vault.VerifyReceipt)
	if err != nil {
		return err
	}
	d := data{"Title": "Receipt", "Receipt": r, "Proof": proof}
	// A receipt holds no argument, and is whole without the projection.
	if calls, err := v.workspace.Decisions(v.ctx, v.caller, workspace.DecisionFilter{DecisionID: r.DecisionID, Limit: 1}); err != nil {
		d["Unread"] = err.Error()
	} else if len(calls.Decisions) > 0 {
		d["Call"] = calls.Decisions[0]
	}
	return v.show("receipt", d)
}

func receiptFile(v *visit) error {
	r, err := v.workspace.Receipt(v.ctx, v.caller, v.PathValue("id"))
	if err != nil {
		return err
	}
	return v.downloadJSON("receipt-"+r.DecisionID+".json", r)
}
