package console

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/workspace"
)

func exports(v *visit) error { return showExports(v, data{}) }

func showExports(v *visit, d data) error {
	head, err := v.workspace.Checkpoint(v.ctx, v.caller)
	if err != nil {
		return err
	}
	d["Title"], d["Head"], d["Form"] = "Exports", head, v.Form
	d["Fields"] = v.fields(
		form.Control{Name: "from", Label: "From", Hint: timeHint}, form.Control{Name: "to", Label: "Before", Hint: timeHint},
		form.Control{Name: "agent", Label: "Only this agent"},
	)
	return v.show("exports", d)
}

func export(v *visit) error {
	window, err := v.times()
	if err != nil {
		return err
	} else if v.faults != nil {
		return exports(v)
	}
	r := workspace.ExportRequest{Window: window, AgentID: v.typed("agent"), NoPayloads: !v.has("payloads"), CSV: v.has("csv"), OCSF: v.has("ocsf")}
	switch v.replied, err = api.SendExport(v.ctx, v.w, "", v.workspace, v.caller, r); {
	case err == nil:
		return nil
	case !v.replied:
		return v.refuse(noField, err, exports)
	case v.ctx.Err() == nil:
		v.logger.Error("an export broke off", "workspace", v.workspace.Name, "error", err)
	}
	panic(http.ErrAbortHandler) // a browser reads no trailer, and would save half an archive as if it were whole
}

func checkpointFile(v *visit) error {
	head, err := v.workspace.Checkpoint(v.ctx, v.caller)
	if err != nil {
		return err
	}
	return v.download(fmt.Sprintf("checkpoint-%d.txt", head.Size), "text/plain; charset=utf-8", []byte(head.Checkpoint))
}

func verify(v *visit) error {
	verified, err := v.workspace.Verify(v.ctx, v.caller, workspace.VerifyRequest{Replay: v.has("replay"), Projection: v.has("projection")})
	if errors.Is(err, fault.BrokenEvidence) {
		return showExports(v, data{"Broken": err.Error()})
	} else if err != nil {
		return v.refuse(noField, err, exports)
	}
	return showExports(v, data{"Verified": verified})
}
