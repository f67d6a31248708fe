package cli

import (
	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) outcomeCommand() *cobra.Command {
	var report workspace.Report
	var duration int64
	var cmd *cobra.Command
	cmd = command("outcome ID", "Seal what the tool did with a call that went ahead", func(args []string) error {
		if cmd.Flags().Changed("duration-ms") {
			report.DurationMS = &duration
		}
		return post(a, "decisions/"+client.Segment(args[0])+"/outcome", report, func(r *workspace.Reported) {
			if r.Recorded {
				a.out.say("Sealed the outcome of %s.", r.DecisionID)
			} else {
				a.out.say("%s has an outcome already, which stands: this one was not sealed.", r.DecisionID)
			}
		})
	})
	cmd.Flags().StringVar(&report.Status, "status", "", "ok, error, cancelled or unknown")
	cmd.Flags().Int64Var(&duration, "duration-ms", 0, "how long it took")
	cmd.Flags().StringVar(&report.ResultHash, "result-hash", "", "the hex SHA-256 of a random salt and then the result")
	cmd.Flags().StringVar(&report.ResultSalt, "result-salt", "", "that salt, in hex")
	cmd.Flags().StringArrayVar(&report.Tools, "tool", nil, "under a charter, another `tool` that the evidence is to name, such as one inside an adapter")
	offer(cmd, "status", "ok", "error", "cancelled", "unknown")
	_ = cmd.MarkFlagRequired("status") // it has just been defined
	return cmd
}
