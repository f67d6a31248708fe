package cli

import (
	"fmt"
	"os"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) compileCommand() *cobra.Command {
	var tools, out string
	cmd := command("compile FILE", "Write a policy in its normal form: JSON, with its contracts written in", func(args []string) error {
		a.standAlone(tools != "")
		drafts, toolFile, err := a.drafts(args, tools)
		if err != nil {
			return err
		}
		if err := a.checkOut(out, args[0], tools); err != nil {
			return err
		}
		raw, compiled, err := fetchPost[workspace.Compilation](a, "compile", workspace.ValidateRequest{Draft: drafts[0], Tools: toolFile})
		if err != nil {
			return err
		}
		text := jsontext.Value(compiled.Policy)
		_ = text.Indent(jsontext.WithIndent("  ")) // it has just been read as JSON
		if text = append(text, '\n'); out != "" {
			if err := os.WriteFile(a.path(out), text, 0o666); err != nil {
				return fmt.Errorf("writing the compiled policy: %w", err)
			}
		}
		a.show(raw, func() {
			if a.warn(compiled.Warnings); out == "" {
				_, _ = a.out.Write(text) // Write keeps the error
			} else {
				a.out.say("Compiled %s to %s.\n%s", bold(compiled.PolicyID), out, dim(compiled.Hash))
			}
		})
		return nil
	})
	cmd.Flags().StringVar(&out, "out", "", "the `file` to write, in place of standard output")
	addToolsFlag(cmd, &tools)
	return cmd
}
