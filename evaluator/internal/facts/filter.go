package facts

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/shell"
)

// A filter is a program that reads the files among its operands.
type filter struct {
	valued   words // options that take a value, besides the next two
	script   words // those that give its pattern or script; without one, the first operand does
	output   words // those whose value is written
	inPlace  words // those with which it writes its files
	searches bool  // it may descend into folders
}

func filterOf(program string) (filter, bool) {
	const search = "-A -B -C -m --after-context --before-context --context --max-count"
	switch program {
	case "cat", "tac", "nl", "less", "more", "bat", "wc", "strings", "xxd", "od", "hexdump", "rev", "paste", "comm", "cmp",
		"uniq", "zcat", "column", "fold", "get-content":
		return filter{}, true
	case "head", "tail":
		return filter{valued: "-n -c --lines --bytes"}, true
	case "cut":
		return filter{valued: "-d -f -c -b"}, true
	case "base64", "base32":
		return filter{valued: "-w -b", output: "-o"}, true
	case "sort":
		return filter{valued: "-k -t -S -T", output: "-o --output"}, true
	case "diff":
		return filter{valued: "-x -U -I --exclude --label"}, true
	case "grep", "egrep", "fgrep", "zgrep":
		return filter{valued: search + " -d --include --exclude --exclude-dir", script: "-e -f --regexp --file"}, true
	case "rg", "ag", "ack":
		return filter{valued: search + " -M -g -t -T -r -j --glob --iglob --type --type-not --replace --ignore --max-depth --color --sort",
			script: "-e -f --regexp --file", searches: true}, true
	case "sed", "gsed":
		return filter{script: "-e -f --expression --file", inPlace: "-i -I --in-place"}, true
	case "awk", "gawk", "mawk":
		return filter{valued: "-F -v -i", script: "-f", inPlace: "-i"}, true
	case "jq", "yq":
		return filter{valued: "--arg --argjson --indent -o", script: "-f --from-file", inPlace: "-i --inplace"}, true
	}
	return filter{}, false
}

func (r *reader) filter(program string, f filter, args []string, input string) string {
	if f.inPlace != "" {
		args = withoutSuffix(args)
	}
	a := shell.Split(args, f.valued+" "+f.script+" "+f.output)
	if program == "rg" && a.Has("--files") {
		return shell.Unknown
	}
	if program == "yq" && words("e eval ea eval-all").Has(a.Operand(0)) {
		a.Operands = a.From(1)
	}
	names := a.Operands
	if _, ok := a.Value(f.script); f.script != "" && !ok {
		names = a.From(1)
	}
	for _, o := range a.Options {
		switch {
		case f.output.Has(o.Name):
			r.write(o.Value)
		case f.script.Has(o.Name) && words("-f --file --from-file").Has(o.Name):
			r.read(o.Value)
		case words("--include -g --glob --iglob").Has(o.Name):
			r.include(o.Value)
		case (o.Name == "--arg" || o.Name == "--argjson") && len(names) > 0:
			names = names[1:] // it takes two values
		}
	}
	switch {
	case program == "wc": // it shows nothing of them
		before := r.Flags
		each(names, r.read)
		r.Flags = before
	case a.Has(f.inPlace):
		each(names, r.write)
	case f.searches || (program == "diff" || strings.HasSuffix(program, "grep")) && a.Has("-r -R --recursive"):
		each(names, r.readTree)
	default:
		each(names, r.read)
	}
	if len(names) == 1 {
		input = shell.Content(names[0], input)
	}
	if program == "cat" && len(names) <= 1 {
		return input
	}
	return shell.Blur(input)
}

// withoutSuffix drops the suffix of backups that sed's -i may have, joined to it or as the next word.
func withoutSuffix(args []string) []string {
	args = slices.Clone(args)
	for i, arg := range args {
		if strings.HasPrefix(arg, "-i.") || i > 0 && args[i-1] == "-i" && (arg == "" || words(".bak .orig").Has(arg)) {
			args[i] = "--in-place"
		}
	}
	return args
}
