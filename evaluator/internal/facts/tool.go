package facts

import (
	"path"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/shell"
	"github.com/writ-ledger/writ/internal/value"
)

func (r *reader) call(name string, families Families, call *value.Value) {
	metadata, args := call.Get("metadata"), value.Arguments(call)
	r.sh = shell.New(r, text(metadata.Get("cwd")), text(metadata.Get("home")), size(metadata))
	r.project = r.sh.Resolve(".")
	for _, p := range append(texts(metadata.Get("writ_paths")), r.sh.Home()+"/.writ") {
		if p != "" {
			r.guarded = append(r.guarded, strings.ToLower(r.sh.Resolve(p)))
		}
	}
	if args != metadata {
		for _, dir := range arguments(args, folderKeys) {
			r.sh.Chdir(r.expand(dir))
		}
	}
	if families&Command != 0 {
		r.commands(args)
	}
	if families&Read != 0 {
		r.readTool(name, args)
	}
	if families&Write != 0 {
		r.writeTool(name, args)
	}
	if families&(Egress|Browser) != 0 {
		r.webTool(args, families&Egress == 0 && onlyLooks(name))
	}
}

func (r *reader) commands(args *value.Value) {
	for i := range args.Items {
		arg := &args.Items[i]
		if !hasKey(arg, commandKeys) || arg.Is(value.Null) {
			continue
		}
		command := arg.Text
		r.sh.Subshell(func() {
			switch argv := texts(arg); {
			case len(argv) < len(arg.Items) || !arg.Is(value.String|value.List):
				r.Flags |= IsUnparsed
				r.sh.Exec(argv, shell.Unknown)
			case len(argv) == 1:
				command = argv[0]
				r.sh.Script(command, shell.Unknown)
			default:
				command = shell.Join(argv)
				r.sh.Exec(argv, shell.Unknown)
			}
		})
		if r.Command == "" {
			r.Command = command
		}
	}
}

func (r *reader) readTool(tool string, args *value.Value) {
	verb := tool[strings.LastIndex(tool, "__")+1:]
	searches := strings.Contains(verb, "grep")
	lists := words("glob ls find").Has(tool) || strings.Contains(verb, "list") || strings.Contains(verb, "directory")
	for _, name := range arguments(args, pathKeys) {
		switch name = r.named(name); {
		case searches:
			r.readTree(name)
		case !lists:
			r.read(name)
		}
	}
	if searches {
		for _, glob := range arguments(args, globKeys) {
			r.include(glob)
		}
	}
}

func (r *reader) writeTool(tool string, args *value.Value) {
	r.Flags |= WritesFile
	for i := range args.Items {
		arg := &args.Items[i]
		isPath := hasKey(arg, pathKeys)
		for _, name := range texts(arg) {
			switch {
			case name == "":
			case !isPath:
				if tool == "apply_patch" || hasKey(arg, patchKeys) {
					r.patch(name, r.named)
				}
			case hasKey(arg, sourceKeys) && strings.Contains(tool, "copy"):
				r.readTree(r.named(name))
			case hasKey(arg, sourceKeys):
				r.move(r.named(name))
			case strings.Contains(tool, "delete") || strings.Contains(tool, "remove"):
				r.remove(r.named(name), true)
			default:
				r.write(r.named(name))
			}
		}
	}
}

// patch reads the headers of Codex's patch format, and passes each path through note.
func (r *reader) patch(text string, note func(string) string) {
	for line := range strings.Lines(text) {
		header, name, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch header {
		case "*** Add File", "*** Update File", "*** Delete File", "*** Move to":
			r.write(note(strings.TrimSpace(name)))
		}
	}
}

// onlyLooks reports whether a browser's tool gives the page nothing.
func onlyLooks(tool string) bool {
	return hasWord(tool[strings.LastIndex(tool, "__")+1:], "snapshot screenshot console requests close wait resize")
}

func (r *reader) webTool(args *value.Value, looks bool) {
	urls := arguments(args, urlKeys)
	for _, url := range urls {
		if url != "about:blank" {
			r.request(url)
		}
	}
	if len(urls) == 0 && !looks {
		r.sendTo("")
	}
	for _, name := range arguments(args, pathKeys) { // an upload
		r.touch(r.expand(name))
	}
}

// named adds a path to those that the tool names, and returns it expanded.
func (r *reader) named(name string) string {
	name = r.expand(name)
	r.Paths = r.list(r.Paths, r.sh.Resolve(name))
	return name
}

// expand reads ~ and $HOME in a path that no shell has seen.
func (r *reader) expand(name string) string {
	if first, rest, _ := strings.Cut(name, "/"); words("~ $HOME ${HOME}").Has(first) && r.sh.Spend(len(r.sh.Home())) {
		return path.Join(r.sh.Home(), rest)
	}
	return name
}
