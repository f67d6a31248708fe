package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/writ-ledger/writ/internal/limit"
)

// The name's flag is not --model, by which hook and mcp tell a charter the agent's own model.
var modelFlags = []string{"model-url", "model-name", "model-key", "model-timeout", "guard-timeout"}

func (a *app) addModelFlags(flags *pflag.FlagSet) {
	flags.StringVar(&a.model.URL, "model-url", "", "an OpenAI-compatible `URL` for author, ask and semantic guards (WRIT_MODEL_URL; default none)")
	flags.StringVar(&a.model.Name, "model-name", "", "the `model` to ask there (WRIT_MODEL_NAME)")
	flags.StringVar(&a.model.Key, "model-key", "", "its `key`; other users can see a flag, so prefer WRIT_MODEL_KEY")
	flags.DurationVar(&a.model.Wait, "model-timeout", limit.ModelWait, "how long one reply to author or ask may take (WRIT_MODEL_TIMEOUT)")
	flags.DurationVar(&a.model.GuardWait, "guard-timeout", limit.GuardWait, "how long the semantic guards of one call may take (WRIT_GUARD_TIMEOUT)")
}

// checkModelFlags refuses one that would be ignored. The variables may be meant for a server in the same shell.
func (a *app) checkModelFlags(cmd *cobra.Command) error {
	if a.model.Wait <= 0 || a.model.GuardWait <= 0 {
		return usagef("--model-timeout and --guard-timeout must be more than zero")
	}
	for _, name := range modelFlags {
		if a.server != "" && cmd.Name() != "serve" && cmd.Flags().Changed(name) {
			return usagef("a server asks its own model: give --%s to `writ serve`", name)
		}
	}
	return nil
}
