package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/webhook"
	"github.com/writ-ledger/writ/internal/workspace"
)

// webhooks are the addresses that serve was given.
type webhooks struct{ all, escalations, blocks string }

func (w *webhooks) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&w.all, "webhook", "", "announce escalations and blocks at this `URL` (WRIT_WEBHOOK), signed with WRIT_WEBHOOK_SECRET")
	cmd.Flags().StringVar(&w.escalations, "escalation-webhook", "", "announce only escalations at this `URL` (WRIT_ESCALATION_WEBHOOK)")
	cmd.Flags().StringVar(&w.blocks, "block-webhook", "", "announce only blocks at this `URL` (WRIT_BLOCK_WEBHOOK)")
}

func (w *webhooks) endpoints(secret string) (endpoints []*webhook.Endpoint, err error) {
	for topic, own := range map[workspace.Topic]string{workspace.EscalationTopic: w.escalations, workspace.BlockTopic: w.blocks} {
		for _, address := range slices.Compact([]string{w.all, own}) {
			if address == "" {
				continue
			}
			endpoint, err := webhook.NewEndpoint(topic, address, secret)
			if err != nil {
				return nil, err
			}
			endpoints = append(endpoints, endpoint)
		}
	}
	return endpoints, nil
}
