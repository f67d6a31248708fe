package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/grammar"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

func (a *app) schemaCommand() *cobra.Command {
	kinds := strings.Join(grammar.Kinds(), ", ")
	cmd := command("schema KIND", "Print the JSON Schema of a kind of file, for editors: "+kinds, func(args []string) error {
		schema, known := grammar.Schema(args[0])
		if !known {
			return usagef("there is no schema %s, only %s%s", value.Quote(args[0]), kinds, source.Suggest(args[0], grammar.Kinds()))
		}
		_, _ = a.out.Write(append(schema, '\n')) // Write keeps the error
		return nil
	})
	cmd.ValidArgs = grammar.Kinds()
	return cmd
}
