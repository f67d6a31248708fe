package cli

import "github.com/spf13/cobra"

func (a *app) tuningCommands() []*cobra.Command { return nil }
