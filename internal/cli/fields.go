package cli

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

// fieldFlags are the flags that give every call its charter fields, by field.
type fieldFlags map[string]*pflag.Flag

// addFieldFlags comes after a command's own flags. If one of those has a field's name, the field's begins with call-.
func addFieldFlags(flags *pflag.FlagSet) fieldFlags {
	added := fieldFlags{}
	for _, field := range events.CharterFields {
		name := strings.ReplaceAll(field, "_", "-")
		if flags.Lookup(name) != nil {
			name = "call-" + name
		}
		flags.String(name, "", "the "+field+" of every call, for charters")
		added[field] = flags.Lookup(name)
	}
	return added
}

// given returns the fields whose flags were given, or nil. It refuses now what would have every call refused.
func (f fieldFlags) given() (fields map[string]string, err error) {
	for _, field := range events.CharterFields {
		flag := f[field]
		if !flag.Changed {
			continue
		}
		call := value.Value{Kind: value.Object}
		call.Set("agent_id", value.Text("-"))
		call.Set("action_type", value.Text("-"))
		call.Set(field, value.Text(flag.Value.String()))
		if _, err := events.ParseCall(call.AppendJSON(nil)); err != nil {
			return nil, usagef("--%s: %w", flag.Name, err)
		} else if fields == nil {
			fields = map[string]string{}
		}
		fields[field] = flag.Value.String()
	}
	return fields, nil
}
